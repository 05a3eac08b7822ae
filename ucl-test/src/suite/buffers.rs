//! Buffers and their views: making, copying, filling, resizing and printing them.

use std::fmt::Debug;

use ucl::vector::{Double16, Float4};
use ucl::{Access, ErrorKind, Pod, Shape};

use super::common::{self, count, launch, noise};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    new_buffer_is_zero_even_in_reused_memory,
    empty_buffers_and_copies_do_nothing,
    slice_is_free_when_a_write_returns,
    lengths_that_differ_are_refused,
    ranges_outside_a_buffer_are_refused,
    views_work_at_any_offset_in_copies,
    views_work_at_any_offset_as_arguments,
    split_parts_are_written_by_different_queues,
    cast_view_shares_the_bytes,
    fill_repeats_elements_of_any_size,
    resizing_keeps_the_contents,
    bound_kernel_is_stale_after_a_resize,
    access_hints_are_enforced_for_kernels_alone,
    buffers_print_their_elements,
    copies_cross_devices_and_backends,
];

fn new_buffer_is_zero_even_in_reused_memory(cx: &Context) -> Outcome {
    for len in [1, 129, 200_001] {
        drop(cx.queue().upload(&vec![-1; len])?);
        assert_same(&cx.queue().download(&cx.queue().zeros::<i32>(len)?)?, &vec![0; len]);
        cx.queue().pinned::<i32>(len)?.host_mut()?.fill(-1);
        assert_same(&cx.queue().pinned::<i32>(len)?.host()?, &vec![0; len]);
    }
    Ok(())
}

fn empty_buffers_and_copies_do_nothing(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (mut empty, mut full) = (queue.upload::<i32>(&[])?, queue.upload(&[1, 2])?);
    assert!(empty.is_empty() && queue.download(&empty)?.is_empty());
    queue.fill(&mut empty, 9)?;
    queue.fill(&mut full.slice_mut(1..1)?, 9)?;
    queue.copy(&empty, &mut full.slice_mut(2..)?)?;
    queue.copy(&queue.pinned::<i32>(0)?, &mut empty)?;
    queue.copy(&queue.matrix::<i32>(0, 5)?, &mut queue.matrix::<i32>(5, 0)?)?;
    assert!(
        queue.pinned::<i32>(0)?.host()?.is_empty() && queue.mirrored::<f64, f32>(0)?.is_empty()
    );
    assert_eq!(queue.download(&full)?, [1, 2]);
    Ok(())
}

fn slice_is_free_when_a_write_returns(cx: &Context) -> Outcome {
    let (queue, mut values) = (cx.queue(), vec![1, 2, 3]);
    let mut buffer = queue.upload(&values)?;
    let hold = cx.hold(queue)?;
    values[0] = 4;
    queue.write(&values, &mut buffer)?;
    values.fill(0);
    drop(hold);
    assert_eq!(queue.download(&buffer)?, [4, 2, 3]);
    Ok(())
}

fn lengths_that_differ_are_refused(cx: &Context) -> Outcome {
    let (queue, mut three) = (cx.queue(), cx.queue().upload(&[1, 2, 3])?);
    assert_fails(queue.write(&[0; 4], &mut three), ErrorKind::Invalid, &["has 4", "has 3"]);
    assert_fails(queue.read(&three, &mut [0; 2]), ErrorKind::Invalid, &["has 2", "has 3"]);
    assert_fails(queue.copy(&queue.zeros(5)?, &mut three), ErrorKind::Invalid, &["5", "into 3"]);
    assert_eq!(queue.download(&three)?, [1, 2, 3]);
    Ok(())
}

fn ranges_outside_a_buffer_are_refused(cx: &Context) -> Outcome {
    let mut buffer = cx.queue().zeros::<i32>(5)?;
    for (start, end) in [(0, 6), (6, 6), (3, 2), (usize::MAX, 1)] {
        assert_fails(buffer.slice(start..end), ErrorKind::Invalid, &["5 elements"]);
    }
    assert_fails(buffer.slice(..=usize::MAX), ErrorKind::Invalid, &["5 elements"]);
    assert_fails(buffer.slice(1..3)?.slice(..3), ErrorKind::Invalid, &["2 elements"]);
    assert_fails(buffer.view_mut().split_at(6), ErrorKind::Invalid, &["5 elements"]);
    assert_fails(buffer.view_mut().chunks(0), ErrorKind::Invalid, &["chunk"]);
    assert_fails(buffer.view().reshape(2, 3), ErrorKind::Invalid, &["2 x 3"]);
    Ok(())
}

fn views_work_at_any_offset_in_copies(cx: &Context) -> Outcome {
    let (queue, bytes) = (cx.queue(), noise(1200));
    let (source, mut target) = (queue.upload(&bytes)?, queue.zeros::<u8>(1200)?);
    let mut expected = vec![0; 1200];
    for (from, to, len) in [(1, 0, 1), (0, 1, 7), (3, 130, 513), (511, 1023, 177), (1199, 9, 1)] {
        queue.copy(&source.slice(from..from + len)?, &mut target.slice_mut(to..to + len)?)?;
        expected[to..to + len].copy_from_slice(&bytes[from..from + len]);
        assert_same(&queue.download(&source.slice(from..from + len)?)?, &bytes[from..from + len]);
    }
    queue.write(&[7, 8, 9], &mut target.slice_mut(701..704)?)?;
    expected[701..704].copy_from_slice(&[7, 8, 9]);
    let (front, mut back) = target.view_mut().split_at(801)?;
    queue.copy(&front.view().slice(131..150)?, &mut back.slice_mut(2..21)?)?;
    expected.copy_within(131..150, 803);
    assert_same(&queue.download(&target)?, &expected);
    Ok(())
}

fn views_work_at_any_offset_as_arguments(cx: &Context) -> Outcome {
    let (queue, add) = (cx.queue(), common::kernel(cx, "add")?);
    let (from, mut to) = (queue.upload(&count(300))?, queue.zeros::<i32>(300)?);
    let mut expected = vec![0; 300];
    for (a, b) in [(1, 0), (0, 1), (3, 127), (128, 256), (297, 297), (0, 0)] {
        launch!(queue, add, Shape::exact(3), (from.slice(a..)?, to.slice_mut(b..)?))?;
        (0..3).for_each(|i| expected[b + i] += (a + i) as i32);
    }
    assert_same(&queue.download(&to)?, &expected);
    Ok(())
}

fn split_parts_are_written_by_different_queues(cx: &Context) -> Outcome {
    let (append, mut buffer) = (common::kernel(cx, "append")?, cx.queue().zeros::<i32>(11)?);
    let queues = [cx.device().queue()?, cx.device().queue()?];
    for round in 0..2 {
        for (index, part) in buffer.view_mut().chunks(3)?.enumerate() {
            let (queue, shape) = (&queues[(index + round) % 2], Shape::exact(part.len()));
            launch!(queue, append, shape, (index as i32 + 1, part))?;
        }
    }
    assert_eq!(cx.queue().download(&buffer)?, [11, 11, 11, 22, 22, 22, 33, 33, 33, 44, 44]);
    Ok(())
}

fn cast_view_shares_the_bytes(cx: &Context) -> Outcome {
    let (queue, mut floats) = (cx.queue(), cx.queue().upload(&[1.0_f32; 8])?);
    assert_eq!(queue.download(&floats.slice(7..)?.cast::<u32>()?)?, [0x3f80_0000]);
    queue.fill(&mut floats.slice_mut(4..)?.cast::<Float4>()?, [2.0, 3.0, 4.0, 5.0].into())?;
    let bits = (floats.slice_mut(1..)?.cast::<i32>()?, 1_i64, 0x4100_0000);
    launch!(queue, common::kernel(cx, "poke")?, Shape::exact(1), bits)?;
    assert_eq!(queue.download(&floats)?, [1.0, 1.0, 8.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_fails(floats.slice(..3)?.cast::<f64>(), ErrorKind::Invalid, &["12 bytes", "`f64`"]);
    assert_fails(
        floats.slice(1..3)?.cast::<f64>(),
        ErrorKind::Invalid,
        &["aligned to 4", "needs 8"],
    );
    Ok(())
}

fn fill_repeats_elements_of_any_size(cx: &Context) -> Outcome {
    fn check<T: Pod + PartialEq + Debug>(cx: &Context) -> Outcome {
        let (queue, bytes) = (cx.queue(), noise(size_of::<T>() + 9));
        let value = bytemuck::pod_read_unaligned::<T>(&bytes[9..]);
        for (start, len) in [(0, 1), (1, 2), (3, 1001)] {
            let mut expected = vec![T::zeroed(); start + len + 2];
            let (mut buffer, mut pinned) =
                (queue.upload(&expected)?, queue.pinned(expected.len())?);
            queue.fill(&mut buffer.slice_mut(start..start + len)?, value)?;
            queue.fill(&mut pinned.slice_mut(start..start + len)?, value)?;
            expected[start..start + len].fill(value);
            assert_same(&queue.download(&buffer)?, &expected);
            assert_same(&pinned.host()?, &expected);
        }
        Ok(())
    }
    let numbers = [check::<u8>, check::<u16>, check::<u32>, check::<u64>, check::<[u64; 2]>];
    let odd = [check::<[u8; 3]>, check::<[u16; 3]>, check::<[u32; 3]>, check::<[u8; 37]>];
    numbers.iter().chain(&odd).try_for_each(|check| check(cx))?;

    let (mut wide, value) =
        (cx.queue().zeros(5)?, Double16::from(std::array::from_fn(|i| i as f64)));
    cx.queue().fill(&mut wide, value)?;
    assert_eq!(cx.queue().download(&wide)?, [value; 5]);
    let mut skewed = cx.queue().zeros::<u8>(18)?;
    cx.queue().fill(&mut skewed.slice_mut(1..17)?.cast::<[u8; 8]>()?, [1, 2, 3, 4, 1, 2, 3, 4])?;
    assert_eq!(
        cx.queue().download(&skewed)?,
        [0, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 0]
    );
    Ok(())
}

fn resizing_keeps_the_contents(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (mut buffer, mut pinned) = (queue.upload(&[1, 2, 3])?, queue.pinned::<i32>(3)?);
    queue.copy(&buffer, &mut pinned)?;
    for expected in [&[1, 2, 3, 0, 0][..], &[1, 2], &[1, 2, 0], &[], &[0]] {
        buffer.resize(queue, expected.len())?;
        pinned.resize(queue, expected.len())?;
        assert_eq!((&queue.download(&buffer)?[..], &pinned.host()?[..]), (expected, expected));
    }
    queue.fill(&mut buffer, 5)?;
    let too_many = cx.info().total_memory as usize;
    assert_fails(buffer.resize(queue, too_many), ErrorKind::OutOfMemory, &[]);
    assert_eq!(queue.download(&buffer)?, [5]);
    Ok(())
}

fn bound_kernel_is_stale_after_a_resize(cx: &Context) -> Outcome {
    let (queue, mut bound) = (cx.queue(), common::kernel(cx, "append")?.bind());
    let mut buffer = queue.upload(&[1])?;
    // SAFETY: the one item has its element.
    let run = |bound: &ucl::BoundKernel| unsafe { bound.run(queue) };
    bound.add_arg(2)?.add_arg(&mut buffer)?.set_shape(Shape::exact(1));
    buffer.resize(queue, 1)?;
    run(&bound)?;
    buffer.resize(queue, 2)?;
    assert_fails(run(&bound), ErrorKind::Stale, &["`append`", "`numbers`", "resized"]);
    run(bound.set_arg(1, &mut buffer)?)?;
    assert_eq!(queue.download(&buffer)?, [122, 0]);
    Ok(())
}

fn access_hints_are_enforced_for_kernels_alone(cx: &Context) -> Outcome {
    let (queue, add, one) = (cx.queue(), common::kernel(cx, "add")?, Shape::exact(1));
    let mut input = queue.memory_builder().access(Access::ReadOnly).upload(&[0, 0])?;
    let mut output = queue.memory_builder().access(Access::WriteOnly).zeros::<i32>(2)?;
    let mut plain = queue.zeros::<i32>(1)?;
    queue.write(&[4, 5], &mut input)?;
    launch!(queue, add, one, (input.slice(1..)?, &mut plain))?;
    launch!(queue, common::kernel(cx, "poke")?, one, (&mut output, 1_i64, 6))?;
    assert_eq!((queue.download(&plain)?, queue.download(&output)?), (vec![5], vec![0, 6]));
    let read = launch!(queue, add, one, (&output, &mut plain));
    assert_fails(read, ErrorKind::Argument, &["`from`", "write-only"]);
    input.resize(queue, 3)?;
    let written = launch!(queue, add, one, (&plain, &mut input));
    assert_fails(written, ErrorKind::Argument, &["`to`", "read-only"]);

    let read_only = queue.memory_builder().access(Access::ReadOnly);
    let (mut matrix, mut mirrored) = (read_only.matrix(2, 2)?, read_only.mirrored::<i32, i32>(1)?);
    matrix.resize(queue, 3, 3)?;
    mirrored.resize(queue, 2)?;
    mirrored.host_mut()?[1] = 30;
    mirrored.update_device(queue, ..)?;
    launch!(queue, add, one, (mirrored.slice(1..)?, &mut plain))?;
    assert_eq!(queue.download(&plain)?, [35]);
    for written in [matrix.row_mut(1)?, mirrored.slice_mut(1..)?] {
        assert_fails(
            launch!(queue, add, one, (&plain, written)),
            ErrorKind::Argument,
            &["read-only"],
        );
    }
    Ok(())
}

fn buffers_print_their_elements(cx: &Context) -> Outcome {
    let (queue, long) = (cx.queue(), cx.queue().upload(&count(100))?);
    assert_eq!(long.to_string(), "[0, 1, 2, 3, ..., 96, 97, 98, 99]");
    assert_eq!(format!("{long:#}"), format!("{:?}", count(100)));
    assert_eq!(long.slice(5..11)?.reshape(2, 3)?.to_string(), "[[5, 6, 7],\n [8, 9, 10]]");
    assert_eq!(format!("{:.2}", queue.upload(&[0.5, 1.0 / 3.0])?), "[0.50, 0.33]");
    assert_eq!(queue.zeros::<f32>(0)?.to_string(), "[]");
    assert!(format!("{long:?}").starts_with("Buffer(100 of i32"), "{long:?}");
    Ok(())
}

fn copies_cross_devices_and_backends(cx: &Context) -> Outcome {
    let (queue, values) = (cx.queue(), count(35));
    let mut others = vec![cx.open(cx.settings())];
    for info in ucl::devices().iter().filter(|info| info.id != cx.id()) {
        others.push(ucl::open(&info.id)?);
    }
    for other in others {
        let far = other.queue()?;
        let (mut there, mut pinned) = (far.matrix::<i32>(5, 7)?, far.pinned::<i32>(35)?);
        let (mut back, mut doubles) = (queue.zeros::<i32>(36)?, far.zeros::<f64>(2)?);
        queue.copy(&queue.upload(&values)?, &mut there)?;
        assert_eq!(far.download(&there)?, values, "{other}");
        far.copy(&there, &mut back.slice_mut(1..)?)?;
        queue.copy(&back.slice(1..)?, &mut pinned)?;
        assert_eq!(*pinned.host()?, values, "{other}");
        queue.copy(&pinned.slice(33..)?, &mut back.slice_mut(..2)?)?;
        queue.copy_cast(&back.slice(..2)?, &mut doubles)?;
        assert_eq!(far.download(&doubles)?, [33.0, 34.0], "{other}");
        assert_fails(queue.copy(&there, &mut pinned), ErrorKind::Invalid, &["another device"]);
    }
    Ok(())
}
