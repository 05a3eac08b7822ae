//! The checking mode, and faults of kernels.

use ucl::{DeviceKind, ErrorKind, Kernel, Queue, Shape, Source};

use super::common::{self, check_saxpy, count, launch};
use crate::{Context, Outcome, Subprocess, assert_fails};

cases![
    correct_work_passes_unchanged,
    uninitialised_memory_is_poisoned,
    write_outside_a_buffer_is_found_faults_on_purpose,
    write_outside_other_containers_is_found_faults_on_purpose,
    write_through_a_read_only_argument_is_found,
    environment_turns_checking_on_faults_on_purpose,
    early_return_before_a_barrier_is_no_fault,
    different_barriers_are_an_error_and_no_hang,
    kernel_that_assumes_an_order_is_reported,
    wild_write_is_reported_by_the_next_wait_faults_on_purpose,
];

fn checking(cx: &Context) -> Outcome<Queue> {
    Ok(cx.open(cx.settings().checking(true)).queue()?)
}

fn ordinary(queue: &Queue, name: &str) -> Outcome<Kernel> {
    Ok(queue.device().program(&common::source()).build()?.kernel(name)?)
}

fn buggy(cx: &Context, queue: &Queue, name: &str) -> Outcome<Kernel> {
    let source = Source::from_file("bugs.cl").embed("bugs.cl", include_str!("kernels/bugs.cl"));
    cx.build_source(&source)?;
    Ok(queue.device().program(&source).build()?.kernel(name)?)
}

fn one() -> Shape {
    Shape::exact(1)
}

fn correct_work_passes_unchanged(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    assert!(queue.device().is_checking() && !cx.device().is_checking());
    check_saxpy(&ordinary(&queue, "saxpy")?)?;
    let (mut x, add) = (queue.upload(&count(4))?, ordinary(&queue, "add")?);
    launch!(queue, add, Shape::exact(4), (&x, &x))?;
    let (front, back) = x.view_mut().split_at(2)?;
    launch!(queue, add, Shape::exact(2), (&front, back))?;
    x.resize(&queue, 5)?;
    assert_eq!(queue.download(&x)?, [0, 2, 4, 8, 0]);
    Ok(())
}

fn uninitialised_memory_is_poisoned(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    drop(queue.zeros::<f32>(3)?);
    // SAFETY: the checking mode writes it.
    let fresh = unsafe { queue.uninit::<f32>(3)? };
    assert!(queue.download(&fresh)?.iter().all(|value| value.is_nan()));
    Ok(())
}

fn write_outside_a_buffer_is_found_faults_on_purpose(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    let (poke, mut x) = (ordinary(&queue, "poke")?, queue.zeros::<i32>(5)?);
    for at in [5_i64, -1, 1000] {
        let found = format!("of poke wrote x[{at}], which has 5 elements");
        assert_fails(launch!(queue, poke, one(), (&mut x, at, 0)), ErrorKind::Check, &[&found]);
        launch!(queue, poke, one(), (&mut x, 4_i64, 7))?;
    }
    let graph = queue.device().graph();
    launch!(graph, poke, one(), (x.slice_mut(3..)?, 2_i64, 0))?;
    assert_fails(queue.replay(&graph), ErrorKind::Check, &["poke wrote x[2], which has 2"]);
    assert_fails(queue.download(&x.slice(..1)?), ErrorKind::Check, &["failed work wrote"]);
    queue.zero(&mut x)?;
    launch!(queue, poke, one(), (&mut x, 4_i64, 7))?;
    assert_eq!(queue.download(&x)?, [0, 0, 0, 0, 7]);
    Ok(())
}

fn write_outside_other_containers_is_found_faults_on_purpose(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    let (poke, mut matrix) = (ordinary(&queue, "poke")?, queue.matrix::<i32>(2, 5)?);
    let (below, mut mirrored) = (2 * matrix.pitch() as i64, queue.mirrored::<i32, i32>(5)?);
    for result in [
        launch!(queue, poke, one(), (&mut matrix, below, 0)),
        launch!(queue, poke, one(), (&mut mirrored, 5_i64, 0)),
        launch!(queue, poke, one(), (&mut queue.zeros::<i32>(0)?, 0_i64, 0)),
    ] {
        assert_fails(result, ErrorKind::Check, &["poke wrote x["]);
    }
    Ok(())
}

fn write_through_a_read_only_argument_is_found(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    let x = queue.zeros::<i32>(5)?;
    let cast = launch!(queue, buggy(cx, &queue, "write_const")?, one(), (x.slice(1..)?, 2));
    assert_fails(cast, ErrorKind::Check, &["`write_const`", "`x` at offset 2", "read-only"]);
    let shared = launch!(queue, ordinary(&queue, "poke")?, one(), (&x, 4_i64, 1));
    assert_fails(shared, ErrorKind::Check, &["`poke`", "`x` at offset 4", "&mut"]);
    Ok(())
}

fn environment_turns_checking_on_faults_on_purpose(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        return cx.subprocess("checking").env("UCL_CHECK", "1").run().map(drop);
    }
    let queue = ucl::open(cx.id())?.queue()?;
    let arguments = (&mut queue.zeros::<i32>(1)?, 1_i64, 0);
    let result = launch!(queue, ordinary(&queue, "poke")?, one(), arguments);
    assert_fails(result, ErrorKind::Check, &["x[1], which has 1 element"]);
    Ok(())
}

fn early_return_before_a_barrier_is_no_fault(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    let run = |queue: &Queue| -> Outcome<_> {
        let (kernel, mut out) = (buggy(cx, queue, "skip_barrier")?, queue.zeros::<i32>(4)?);
        let launched = launch!(queue, kernel, Shape::grid(1).block(4), (&mut out,));
        Ok(launched.and_then(|()| queue.download(&out)))
    };
    assert_eq!(run(cx.queue())??, [1, 1, 0, 1]);
    assert_eq!(run(&checking(cx)?)??, [1, 1, 0, 1]);
    Ok(())
}

fn different_barriers_are_an_error_and_no_hang(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    let (queue, mut out) = (cx.queue(), cx.queue().zeros::<i32>(4)?);
    launch!(queue, buggy(cx, queue, "split_barrier")?, Shape::grid(1).block(4), (&mut out,))?;
    let phrases = ["`split_barrier`", "bugs.cl:15", "bugs.cl:19", "still usable"];
    assert_fails(queue.finish(), ErrorKind::Fault, &phrases);
    check_saxpy(&ordinary(queue, "saxpy")?)
}

fn kernel_that_assumes_an_order_is_reported(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    let queue = checking(cx)?;
    let (kernel, mut x) = (buggy(cx, &queue, "assume_order")?, queue.zeros::<i32>(8)?);
    let launched = launch!(queue, kernel, Shape::grid(1).block(8), (&mut x,));
    assert_fails(launched, ErrorKind::Check, &["(1, 0, 0) of assume_order read x[0]", "a race"]);
    Ok(())
}

fn wild_write_is_reported_by_the_next_wait_faults_on_purpose(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().kind == DeviceKind::Gpu, "on a CPU it ends the process")?;
    if cx.role().is_none() {
        let output = cx.subprocess("faulting").command().current_dir(cx.folder()).output()?;
        return Subprocess::judge(output).map(drop);
    }
    let (queue, poke, graph) = (cx.queue(), common::kernel(cx, "poke")?, cx.device().graph());
    let (mut x, mut pinned) = (queue.upload(&[1])?, queue.pinned::<i32>(1)?);
    graph.fill(&mut x, 2)?;
    queue.replay(&graph)?;
    // No memory lies at the null pointer.
    launch!(queue, poke, one(), (ucl::Null, 0_i64, 1))?;
    let error = queue.finish().expect_err("the kernel faulted");
    let outlook = if error.kind() == ErrorKind::Fault { "still usable" } else { "not usable" };
    assert!([ErrorKind::Fault, ErrorKind::DeviceLost].contains(&error.kind()), "{error:?}");
    for phrase in [cx.id(), "in flight: `poke`", outlook] {
        assert!(error.to_string().contains(phrase), "{phrase:?} is not in: {error}");
    }
    let later = queue.copy(&x, &mut pinned).and_then(|()| queue.call(|| Ok(())));
    let later = later.and_then(|()| queue.finish());
    match error.kind() {
        ErrorKind::Fault => assert_eq!(later.and_then(|()| Ok(pinned.host()?[0]))?, 2),
        _ => drop(assert_fails(later, ErrorKind::DeviceLost, &[])),
    }
    Ok(())
}
