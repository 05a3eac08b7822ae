//! Memory and algorithms whose types are known only at run time, and whose handles may alias.

use std::sync::Arc;

use ucl::ErrorKind::{Argument, Busy, Invalid, Overflow};
use ucl::algo::dynamic::{self, Op, Operator, Reduce, Scan};
use ucl::algo::{Compact, Map};
use ucl::{
    Access, Addressing, DynArg, DynBuffer, DynImage, DynType, MemoryKind, Pod, Sampler, Scalar,
    Shape, Source, Zeroable,
};

use super::common::launch;
use crate::{Context, Outcome, assert_fails};

cases![
    views_share_their_memory_and_stay_within_it,
    copies_refuse_other_types_and_overlaps,
    host_uses_of_one_memory_exclude_each_other,
    foreign_memory_keeps_its_owner_until_its_work_is_done,
    shared_memory_is_not_used_again,
    pending_events_are_those_that_a_wait_would_need,
    launches_and_graphs_check_types_and_fields,
    image_takes_texels_of_its_type,
    built_in_algorithms_take_their_types_from_the_buffers,
    expressions_run_on_any_type,
    algorithms_refuse_an_output_that_overlaps,
];

const INT: DynType = DynType::scalar(Scalar::I32);

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Step {
    dt: f32,
    n: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Swapped {
    n: u32,
    dt: f32,
}

const STEP: &str = "typedef struct { float dt; uint n; } Step;\n";

/// As another language would have it: with no trace of the Rust type.
fn upload<T: Pod>(cx: &Context, values: &[T]) -> ucl::Result<DynBuffer> {
    DynBuffer::from(cx.queue().upload(values)?).cast(DynType::new(ucl::type_layout::<T>())?)
}

fn download<T: Pod>(cx: &Context, buffer: &DynBuffer) -> ucl::Result<Vec<T>> {
    Ok(bytemuck::pod_collect_to_vec(&cx.queue().download(buffer)?))
}

fn views_share_their_memory_and_stay_within_it(cx: &Context) -> Outcome {
    for kind in [MemoryKind::Device, MemoryKind::Pinned] {
        let x = DynBuffer::zeros(cx.queue(), kind, INT, 8)?;
        x.slice(1..)?.strided(3, 1, 3)?.fill(cx.queue(), &5_i32.to_ne_bytes())?;
        assert_eq!(download::<i32>(cx, &x)?, [0, 5, 0, 0, 5, 0, 0, 5]);
        assert_fails(x.slice(..9), Invalid, &["0..9", "8 elements"]);
        assert_fails(x.strided(3, 3, 3), Invalid, &["do not fit into 8"]);
        assert_fails(x.strided(2, 3, 2), Invalid, &["do not fit"]);
        assert_fails(x.strided(usize::MAX, 1, 2), Invalid, &["do not fit"]);
        assert_fails(x.cast(DynType::bytes(12)?), Invalid, &["32 bytes"]);
        assert_fails(x.fill(cx.queue(), &[1]), Invalid, &["not one `i32`"]);
    }
    Ok(())
}

fn copies_refuse_other_types_and_overlaps(cx: &Context) -> Outcome {
    let (queue, x) = (cx.queue(), upload(cx, &[0, 1, 2, 3, 4, 5, 6, 7])?);
    let block = |first: usize| x.slice(first..)?.strided(2, 2, 4);
    block(0)?.copy_to(queue, &block(2)?)?;
    assert_eq!(download::<i32>(cx, &x)?, [0, 1, 0, 1, 4, 5, 4, 5]);
    assert_fails(block(0)?.copy_to(queue, &block(1)?), Invalid, &["overlap"]);
    assert_fails(queue.copy(&block(1)?, &mut x.slice(3..7)?), Invalid, &["overlap"]);
    assert_fails(x.copy_to(queue, &x.slice(1..)?), Invalid, &["8 elements into 7"]);
    assert_fails(x.copy_to(queue, &upload(cx, &[0.0_f32; 8])?), Invalid, &["`i32` into `f32`"]);
    let (steps, swapped) = (upload(cx, &[Step::zeroed()])?, upload(cx, &[Swapped::zeroed()])?);
    assert_fails(steps.copy_to(queue, &swapped), Invalid, &["fields differ"]);
    Ok(steps.copy_to(queue, &swapped.cast(DynType::bytes(8)?)?)?)
}

fn host_uses_of_one_memory_exclude_each_other(cx: &Context) -> Outcome {
    let (queue, x) = (cx.queue(), DynBuffer::zeros(cx.queue(), MemoryKind::Pinned, INT, 2)?);
    let guard = x.slice(..1)?.hold(true)?;
    // SAFETY: the guard holds the element.
    unsafe { guard.as_ptr().cast::<i32>().write(3) };
    assert_fails(x.hold(false), Busy, &["guard"]);
    assert_fails(queue.download(&x), Busy, &["guard"]);
    x.slice(1..)?.fill(queue, &4_i32.to_ne_bytes())?;
    drop(guard);
    let _readers = [x.hold(false)?, x.hold(false)?];
    assert_eq!(download::<i32>(cx, &x)?, [3, 4]);
    assert_fails(upload(cx, &[0])?.hold(false), Invalid, &["pinned and managed"]);
    Ok(())
}

fn foreign_memory_keeps_its_owner_until_its_work_is_done(cx: &Context) -> Outcome {
    // It is too large to be a part of one of the driver's buffers.
    let (queue, mut memory) = (cx.queue(), cx.queue().zeros::<i32>(1 << 20)?);
    let (handle, owner) = (queue.lend(|lender| lender.write(&mut memory))?.handle, Arc::new(()));
    // SAFETY: `memory` outlives the work, which is all on one queue.
    let x = unsafe {
        DynBuffer::foreign(cx.device(), handle, INT, 1, Access::ReadWrite, owner.clone())?
    };
    let hold = cx.hold(queue)?;
    x.fill(queue, &7_i32.to_ne_bytes())?;
    drop(x);
    assert_eq!(Arc::strong_count(&owner), 2);
    drop(hold);
    assert_eq!(queue.download(&memory.slice(..2)?)?, [7, 0]);
    cx.device().pool().trim()?;
    assert_eq!(Arc::strong_count(&owner), 1);
    Ok(())
}

fn shared_memory_is_not_used_again(cx: &Context) -> Outcome {
    let device = cx.open(cx.settings());
    let x = DynBuffer::zeros(&device.queue()?, MemoryKind::Device, INT, 1 << 20)?;
    x.slice(1..)?.share();
    assert!(x.is_shared());
    device.finish()?;
    drop(x);
    let usage = device.pool().usage();
    assert_eq!((usage.in_use, usage.cached), (0, 0));
    Ok(())
}

fn pending_events_are_those_that_a_wait_would_need(cx: &Context) -> Outcome {
    let [x, y] = [(); 2].map(|()| DynBuffer::zeros(cx.queue(), MemoryKind::Device, INT, 1));
    let (queue, x, y) = (cx.queue(), x?, y?);
    queue.finish()?;
    let hold = cx.hold(queue)?;
    x.copy_to(queue, &y)?;
    assert!(x.pending(false)?.is_empty());
    let events = [x.pending(true)?, y.pending(false)?, queue.pending()?, cx.device().pending()?];
    assert!(events.iter().all(|all| all.iter().any(|event| matches!(event.is_done(), Ok(false)))));
    drop(hold);
    queue.finish()?;
    assert!(y.pending(true)?.is_empty() && queue.pending()?.is_empty());
    Ok(())
}

fn launches_and_graphs_check_types_and_fields(cx: &Context) -> Outcome {
    let code = "__kernel void age(Step step, __global float *t) { *t += step.n * step.dt; }";
    let (age, t) = (cx.build(&[STEP, code].concat())?.kernel("age")?, upload(cx, &[1.0_f32])?);
    let step =
        |layout| DynArg::typed(bytemuck::bytes_of(&Step { dt: 0.5, n: 6 }), DynType::new(layout)?);
    let (right, wrong) = (step(ucl::type_layout::<Step>())?, step(ucl::type_layout::<Swapped>())?);
    let run = |args: &[DynArg<'_>]| launch!(cx.queue(), age, Shape::exact(1), args);
    run(&[right, t.arg_for(age.signature().parameters.get(1))])?;
    assert_fails(run(&[wrong, t.arg()]), Argument, &["`dt` is at byte 4"]);
    assert_fails(run(&[right, t.cast(INT)?.arg()]), Argument, &["a buffer of `i32`"]);
    assert_eq!(download::<f32>(cx, &t)?, [4.0]);

    let graph = cx.device().graph();
    t.fill(&graph, &10.0_f32.to_ne_bytes())?;
    launch!(graph, age, Shape::exact(1), (right, t.arg_mut()))?;
    cx.queue().replay(&graph)?;
    assert_eq!(download::<f32>(cx, &t)?, [13.0]);
    Ok(())
}

fn image_takes_texels_of_its_type(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().capabilities.images, "the device has no images")?;
    let sample = cx.build(include_str!("kernels/images.cl"))?.kernel("sample")?;
    let image = DynImage::new(cx.queue(), &[2, 1], DynType::scalar(Scalar::F32), &[0; 8])?;
    assert_fails(image.copy_from(cx.queue(), &upload(cx, &[1, 2])?), Invalid, &["`i32` into"]);
    image.copy_from(cx.queue(), &upload(cx, &[1.0_f32, 2.0])?)?;
    let (at, out) = (upload(cx, &[1.5_f32, 0.5])?, upload(cx, &[0.0_f32; 4])?);
    let args = [image.arg(), Sampler::nearest(Addressing::Border).into(), at.arg(), out.arg_mut()];
    launch!(cx.queue(), sample, Shape::exact(1), &args[..])?;
    assert_eq!(download::<f32>(cx, &out)?[0], 2.0);
    Ok(())
}

fn built_in_algorithms_take_their_types_from_the_buffers(cx: &Context) -> Outcome {
    let (queue, x, mut byte) = (cx.queue(), upload(cx, &[200_u8, 0, 100])?, [0]);
    assert_fails(dynamic::reduce(queue, Op::Sum, &x, &mut byte), Overflow, &["`u8`"]);
    assert_fails(dynamic::reduce(queue, Op::Norm, &x, &mut byte), Argument, &["not `u8`"]);
    assert_fails(dynamic::reduce(queue, Op::ArgMin, &x, &mut byte), Invalid, &["the result"]);
    dynamic::dot(queue, true, &x, &x, &mut byte)?;
    assert_eq!(byte, [(50_000 % 256) as u8]);
    let index = upload(cx, &[0_usize])?;
    dynamic::reduce_into(queue, Op::ArgMin, &x, &index)?;
    assert_eq!(download::<usize>(cx, &index)?, [1]);
    assert_fails(dynamic::reduce_into(queue, Op::Min, &x, &index), Argument, &["`uchar`"]);

    let steps = [1, 2, 3].map(|n| Step { dt: 0.5, n });
    let kept = upload(cx, &[Step::zeroed(); 2])?;
    assert_eq!(dynamic::compact(queue, &upload(cx, &steps)?, &x, &kept)?, 2);
    assert_eq!(download::<Step>(cx, &kept)?, [steps[0], steps[2]]);
    dynamic::running_sum(queue, true, false, &x, &x)?;
    assert_eq!(download::<u8>(cx, &x)?, [200, 200, 44]);
    Ok(())
}

fn expressions_run_on_any_type(cx: &Context) -> Outcome {
    let (queue, helpers) = (cx.queue(), Source::from_text(STEP));
    let steps = upload(cx, &[2, 7, 3].map(|n| Step { dt: n as f32, n }))?;
    let longest =
        Operator::new("Step a, Step b", "b.n > a.n ? b : a", "(Step){0, 0}", steps.element());
    let (mut most, indices) = (Step::zeroed(), upload(cx, &[0; 3])?);
    // SAFETY: the expressions touch only their own elements.
    unsafe {
        let reduce = Reduce::new("Step s", "s", longest).with(helpers.clone());
        reduce.run(queue, (steps.arg(),), bytemuck::bytes_of_mut(&mut most))?;
        let odd = Compact::new("Step s", "s.n % 2").keeping("i").with(helpers);
        assert_eq!(odd.run_dyn(queue, (steps.arg(),), &indices)?, 2);
        let sums = Scan::new("x", "x", Operator::built_in(Op::Sum, INT)?);
        sums.run(queue, (indices.arg_mut(),), true)?;
    }
    assert_eq!((most, download::<i32>(cx, &indices)?), (Step { dt: 7.0, n: 7 }, vec![0, 1, 3]));
    Ok(())
}

fn algorithms_refuse_an_output_that_overlaps(cx: &Context) -> Outcome {
    let (queue, x) = (cx.queue(), upload(cx, &[1, 2, 3])?);
    let (front, back) = (x.slice(..2)?, x.slice(1..)?);
    // SAFETY: the code touches only its own elements.
    let shifted = unsafe { Map::new("x, y", "y = x").run(queue, (front.arg(), back.arg_mut())) };
    assert_fails(shifted, Argument, &["`y` is written, and overlaps `x`"]);
    assert_fails(dynamic::running_sum(queue, false, false, &front, &back), Argument, &["overlaps"]);
    assert_fails(dynamic::compact(queue, &x, &x, &x), Argument, &["overlaps"]);
    assert_fails(dynamic::reduce_into(queue, Op::Sum, &x, &x.slice(2..)?), Argument, &["overlaps"]);
    assert_eq!(download::<i32>(cx, &x)?, [1, 2, 3]);
    Ok(())
}
