//! Launches with a global offset.

use ucl::{ErrorKind, Kernel, Shape, Source};

use super::common::launch;
use crate::{Context, Outcome, assert_fails};

cases![
    ids_start_at_the_offset,
    offset_need_not_be_whole_blocks,
    offset_passes_32_bits_or_is_refused,
    graph_follows_a_new_offset,
    saved_program_takes_an_offset,
    finding_names_the_global_id,
];

const SOURCE: &str = include_str!("kernels/offsets.cl");

fn kernel(cx: &Context, name: &str) -> Outcome<Kernel> {
    Ok(cx.build(SOURCE)?.kernel(name)?)
}

fn ids_start_at_the_offset(cx: &Context) -> Outcome {
    let (ids, mut out) = (kernel(cx, "ids")?, cx.queue().zeros::<u64>(10 * 8 * 4 * 3)?);
    for offset @ [a, b, c] in [[5, 70_000, 1], [0, 0, 0], [0, 3, 0]] {
        launch!(
            cx.queue(),
            ids,
            Shape::exact([8, 4, 3]).block([4, 2]).offset(offset),
            (&mut out,)
        )?;
        let wanted = (0..96).map(|i| [i % 8, i / 8 % 4, i / 32]);
        let wanted =
            wanted.flat_map(|[x, y, z]| [a + x, b + y, c + z, a, b, c, x / 4, y / 2, z, 3]);
        assert_eq!(cx.queue().download(&out)?, Vec::from_iter(wanted.map(|it| it as u64)));
    }
    launch!(cx.queue(), ids, Shape::exact(4).block(4).offset([1, 2]), (&mut out,))?;
    assert_eq!(cx.queue().download(&out)?[..10], [1, 2, 0, 1, 2, 0, 0, 0, 0, 2]);
    Ok(())
}

fn offset_need_not_be_whole_blocks(cx: &Context) -> Outcome {
    let (queue, mut x) = (cx.queue(), cx.queue().zeros::<i32>(200)?);
    launch!(queue, kernel(cx, "add")?, Shape::covering(150).block(64).offset(37), (&mut x, 187))?;
    let mut wanted = Vec::from_iter((0..200).map(|i| if (37..187).contains(&i) { i } else { 0 }));
    assert_eq!(queue.download(&x)?, wanted);
    launch!(queue, kernel(cx, "reverse")?, Shape::grid(2).block(4).offset(41), (&mut x,))?;
    wanted[41..49].chunks_mut(4).for_each(<[i32]>::reverse);
    assert_eq!(queue.download(&x)?, wanted);
    Ok(())
}

fn offset_passes_32_bits_or_is_refused(cx: &Context) -> Outcome {
    let (narrowed, mut out) = (kernel(cx, "narrowed")?, cx.queue().zeros::<i64>(8)?);
    let mut run = |first| {
        launch!(cx.queue(), narrowed, Shape::exact(8).block(8).offset(first), (&mut out,))?;
        cx.queue().download(&out)
    };
    assert_fails(run(usize::MAX - 3), ErrorKind::Shape, &["offset", "`size_t`"]);
    for first in [(1 << 31) - 8, (1 << 31) - 3, (5 << 32) + 1] {
        if cx.is_on("opencl") && cx.info().vendor.contains("NVIDIA") && first + 8 > 1 << 31 {
            assert_fails(run(first), ErrorKind::Shape, &["2^31"]);
        } else {
            assert_eq!(
                run(first)?,
                Vec::from_iter((first..first + 8).map(|id| i64::from(id as i32)))
            );
        }
    }
    Ok(())
}

fn graph_follows_a_new_offset(cx: &Context) -> Outcome {
    let (mut graph, mut x) = (cx.device().graph(), cx.queue().zeros::<i32>(8)?);
    let pair = Shape::exact(2).block(2);
    // SAFETY: the kernel guards its tail.
    unsafe {
        let node = graph.launch(&kernel(cx, "add")?, pair, (&mut x, 8))?;
        for first in [0, 2, 6, 0] {
            graph.set_shape(node, pair.offset(first))?;
            cx.queue().replay(&graph)?;
        }
    }
    assert_eq!(cx.queue().download(&x)?, [0, 2, 2, 3, 0, 0, 6, 7]);
    Ok(())
}

fn saved_program_takes_an_offset(cx: &Context) -> Outcome {
    let bytes = cx.build(SOURCE)?.save().to_bytes()?;
    // SAFETY: ucl has just made these bytes.
    let add = unsafe { cx.device().program_from_binary(&bytes) }?.kernel("add")?;
    let mut x = cx.queue().zeros::<i32>(4)?;
    launch!(cx.queue(), add, Shape::exact(2).block(2).offset(2), (&mut x, 4))?;
    assert_eq!(cx.queue().download(&x)?, [0, 0, 2, 3]);
    Ok(())
}

fn finding_names_the_global_id(cx: &Context) -> Outcome {
    let source =
        Source::from_text("__kernel void set(__global int *x) { x[get_global_id(0)] = 1; }");
    let (set, mut x) =
        (cx.build_source(&source.checked())?.kernel("set")?, cx.queue().zeros::<i32>(8)?);
    let launched = launch!(cx.queue(), set, Shape::exact([4, 2]).offset([6, 20]), (&mut x,));
    let phrase = "work-item (8, 20, 0) of set wrote x[8]";
    assert_fails(launched.and_then(|()| cx.queue().finish()), ErrorKind::Check, &[phrase]);
    Ok(())
}
