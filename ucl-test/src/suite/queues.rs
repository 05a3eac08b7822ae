//! The order of work within and between queues, events, the null queue and timers.
//!
//! A held queue makes the order certain: whatever has to wait for it cannot have run.

use std::time::Duration;

use ucl::{ErrorKind, Shape, Status};

use super::common::{assert_waits, launch, releasing, warm_kernels};
use crate::{Context, Outcome, assert_fails};

cases![
    queue_runs_in_order,
    default_queue_is_always_the_same,
    read_waits_for_a_write_on_another_queue,
    write_waits_for_reads_on_other_queues,
    write_waits_for_a_write_on_another_queue,
    unrelated_work_passes_a_held_queue,
    disjoint_parts_do_not_wait_for_each_other,
    event_orders_queues_that_opted_out,
    event_orders_queues_of_different_devices,
    status_goes_from_waiting_to_finished,
    device_finish_waits_for_every_queue,
    dropped_queue_finishes_its_work,
    null_queue_waits_for_earlier_work,
    later_work_waits_for_the_null_queue,
    non_blocking_queue_ignores_the_null_queue,
    measuring_time_needs_a_timed_queue,
    events_measure_the_time_between_them,
    timer_adds_up_without_waiting,
];

fn one() -> Shape {
    Shape::exact(1)
}

fn skip_unless_kernels_overtake(cx: &Context) -> Outcome {
    let takes_turns = cx.is_under_tool() && cx.is_on("cuda");
    cx.skip_unless(!takes_turns, "under compute-sanitizer, a kernel waits for one on a held queue")
}

fn queue_runs_in_order(cx: &Context) -> Outcome {
    let ([append, _], queue) = (warm_kernels(cx)?, cx.queue());
    let (mut x, mut saved) = (queue.zeros::<i32>(1)?, queue.zeros::<i32>(500)?);
    for round in 0..500 {
        queue.write(&[round as i32], &mut x)?;
        launch!(queue, append, one(), (7, &mut x))?;
        queue.copy(&x, &mut saved.slice_mut(round..=round)?)?;
        queue.fill(&mut x, -1)?;
    }
    assert_eq!(queue.download(&saved)?, (0..500).map(|n| 10 * n + 7).collect::<Vec<_>>());
    Ok(())
}

fn default_queue_is_always_the_same(cx: &Context) -> Outcome {
    let _hold = cx.hold(&cx.device().default_queue()?)?;
    assert_waits(&cx.device().default_queue()?)
}

fn read_waits_for_a_write_on_another_queue(cx: &Context) -> Outcome {
    let ([append, add], writer, reader) = (warm_kernels(cx)?, cx.queue(), cx.device().queue()?);
    let (mut x, mut y) = (writer.upload(&[1])?, reader.upload(&[100])?);
    let hold = cx.hold(writer)?;
    launch!(writer, append, one(), (2, &mut x))?;
    launch!(reader, add, one(), (&x, &mut y))?;
    assert_waits(&reader)?;
    assert_eq!(releasing(hold, || reader.download(&y))?, [112]);
    Ok(())
}

fn write_waits_for_reads_on_other_queues(cx: &Context) -> Outcome {
    let ([_, add], writer) = (warm_kernels(cx)?, cx.queue());
    let (first, second) = (cx.device().queue()?, cx.device().queue()?);
    let (mut x, mut y, mut z) = (writer.upload(&[5])?, first.upload(&[10])?, second.zeros(1)?);
    cx.device().finish()?;
    let hold = cx.hold(&first)?;
    launch!(first, add, one(), (&x, &mut y))?;
    second.copy(&x, &mut z)?;
    writer.fill(&mut x, 0)?;
    assert_waits(writer)?;
    drop(hold);
    assert_eq!(
        [writer.download(&x)?, writer.download(&y)?, writer.download(&z)?],
        [[0], [15], [5]]
    );
    Ok(())
}

fn write_waits_for_a_write_on_another_queue(cx: &Context) -> Outcome {
    let ([append, _], mut x) = (warm_kernels(cx)?, cx.queue().zeros::<i32>(1)?);
    let queues = [cx.device().queue()?, cx.device().queue()?, cx.device().queue()?];
    let hold = cx.hold(&queues[0])?;
    for digit in 1..=4 {
        launch!(queues[(digit - 1) % 3], append, one(), (digit as i32, &mut x))?;
        // A pointer that is not `const` counts as written, however it is passed.
        launch!(queues[digit % 3], append, one(), (0, &x))?;
    }
    assert_waits(&queues[2])?;
    drop(hold);
    assert_eq!(cx.queue().download(&x)?, [10_203_040]);
    Ok(())
}

fn unrelated_work_passes_a_held_queue(cx: &Context) -> Outcome {
    skip_unless_kernels_overtake(cx)?;
    let ([_, add], free, held) = (warm_kernels(cx)?, cx.queue(), cx.device().queue()?);
    let (shared, mut a, mut b) = (free.upload(&[5])?, free.upload(&[10])?, free.upload(&[20])?);
    free.finish()?;
    let hold = cx.hold(&held)?;
    launch!(held, add, one(), (&shared, &mut a))?;
    launch!(free, add, one(), (&shared, &mut b))?;
    assert_eq!(free.download(&b)?, [25]);
    drop(hold);
    assert_eq!(free.download(&a)?, [15]);
    Ok(())
}

fn disjoint_parts_do_not_wait_for_each_other(cx: &Context) -> Outcome {
    skip_unless_kernels_overtake(cx)?;
    cx.skip_unless(cx.info().capabilities.concurrent_parts, "its queues take turns on a buffer")?;
    let ([append, _], free, held) = (warm_kernels(cx)?, cx.queue(), cx.device().queue()?);
    let mut x = free.upload(&[1, 2])?;
    free.finish()?;
    let (hold, (front, mut back)) = (cx.hold(&held)?, x.view_mut().split_at(1)?);
    launch!(held, append, one(), (3, front))?;
    launch!(free, append, one(), (4, &mut back))?;
    assert_eq!(free.download(&back)?, [24]);
    assert_eq!(releasing(hold, || free.download(&x))?, [13, 24]);
    Ok(())
}

fn event_orders_queues_that_opted_out(cx: &Context) -> Outcome {
    let ([append, _], mut x) = (warm_kernels(cx)?, cx.queue().upload(&[1])?);
    // SAFETY: the wait below and the event order all work on `x`.
    let manual = || unsafe { cx.device().queue_builder().manual_ordering().build() };
    let (first, second) = (manual()?, manual()?);
    cx.device().finish()?;
    let hold = cx.hold(&first)?;
    launch!(first, append, one(), (2, &mut x))?;
    let event = first.record()?;
    second.wait_for(&event)?;
    launch!(second, append, one(), (3, &mut x))?;
    assert_waits(&second)?;
    assert!(!event.is_done()?);
    releasing(hold, || event.wait())?;
    assert!(event.is_done()?);
    assert_eq!(second.download(&x)?, [123]);
    Ok(())
}

fn event_orders_queues_of_different_devices(cx: &Context) -> Outcome {
    let mut others = vec![cx.open(cx.settings())];
    for info in ucl::devices() {
        others.push(ucl::open_with(&info.id, cx.settings())?);
    }
    for other in &others {
        let (source, waiter) = (other.queue()?, cx.queue());
        let mut x = waiter.upload(&[1])?;
        let hold = cx.hold(&source)?;
        waiter.wait_for(&source.record()?)?;
        waiter.fill(&mut x, 2)?;
        assert_waits(waiter)?;
        assert_eq!(releasing(hold, || waiter.download(&x))?, [2], "{other}");
    }
    Ok(())
}

fn status_goes_from_waiting_to_finished(cx: &Context) -> Outcome {
    let (queue, mut inner) = (cx.queue(), None);
    let outer = cx.hold(queue)?;
    let before = queue.record()?;
    let progress = queue.track(|queue| {
        inner = Some(cx.hold(queue));
        Ok(())
    })?;
    let inner = inner.transpose()?;
    assert_eq!(progress.status()?, Status::Waiting);
    drop(outer);
    before.wait()?;
    while progress.status()? == Status::Waiting {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(progress.status()?, Status::Running);
    drop(inner);
    progress.end().wait()?;
    assert_eq!(progress.status()?, Status::Finished);
    Ok(())
}

fn device_finish_waits_for_every_queue(cx: &Context) -> Outcome {
    let queues = [cx.device().queue()?, cx.device().queue_builder().non_blocking().build()?];
    for queue in &queues {
        let (hold, event) = (cx.hold(queue)?, queue.record()?);
        releasing(hold, || cx.device().finish().and_then(|()| event.is_done()))
            .map(|done| assert!(done))?;
    }
    Ok(())
}

fn dropped_queue_finishes_its_work(cx: &Context) -> Outcome {
    let ([append, _], mut x) = (warm_kernels(cx)?, cx.queue().upload(&[1])?);
    let brief = cx.device().queue()?;
    let hold = cx.hold(&brief)?;
    launch!(brief, append, one(), (2, &mut x))?;
    let event = brief.record()?;
    drop(brief);
    let next = cx.device().queue()?;
    launch!(next, append, one(), (3, &mut x))?;
    assert_waits(&next)?;
    releasing(hold, || event.wait())?;
    assert_eq!(cx.queue().download(&x)?, [123]);
    Ok(())
}

fn null_queue_waits_for_earlier_work(cx: &Context) -> Outcome {
    let hold = cx.hold(cx.queue())?;
    let (event, null) = (cx.queue().record()?, cx.device().null_queue()?);
    assert_waits(&null)?;
    assert!(releasing(hold, || null.finish().and_then(|()| event.is_done()))?);
    Ok(())
}

fn later_work_waits_for_the_null_queue(cx: &Context) -> Outcome {
    let earlier = cx.queue();
    let _hold = cx.hold(&cx.device().null_queue()?)?;
    assert_waits(earlier)?;
    assert_waits(&cx.device().queue()?)
}

fn non_blocking_queue_ignores_the_null_queue(cx: &Context) -> Outcome {
    let (null, apart) =
        (cx.device().null_queue()?, cx.device().queue_builder().non_blocking().build()?);
    let mut x = apart.upload(&[0])?;
    for (value, held, free) in [(1, &null, &apart), (2, &apart, &null)] {
        let _hold = cx.hold(held)?;
        free.fill(&mut x, value)?;
        assert_eq!(free.download(&x)?, [value]);
    }
    Ok(())
}

fn measuring_time_needs_a_timed_queue(cx: &Context) -> Outcome {
    assert_fails(cx.queue().timer(), ErrorKind::Invalid, &["timed()"]);
    assert_fails(cx.queue().track(|_| Ok(()))?.elapsed(), ErrorKind::Invalid, &["timed()"]);
    let timed = |device: &ucl::Device| device.queue_builder().timed().build()?.record();
    let across = timed(cx.device())?.elapsed_since(&timed(&cx.open(cx.settings()))?);
    assert_fails(across, ErrorKind::Invalid, &["another device"]);
    Ok(())
}

fn events_measure_the_time_between_them(cx: &Context) -> Outcome {
    let queue = cx.device().queue_builder().timed().build()?;
    let mut large = queue.zeros::<i32>(1 << 20)?;
    let first = queue.record()?;
    let progress = queue.track(|queue| queue.fill(&mut large, 1))?;
    queue.fill(&mut large, 2)?;
    let last = queue.record()?;
    let (part, whole) = (progress.elapsed()?, last.elapsed_since(&first)?);
    assert!(Duration::ZERO < part && part < whole, "{part:?} of {whole:?}");
    assert_eq!(last.elapsed_since(&last)?, Duration::ZERO);
    assert_fails(first.elapsed_since(&last), ErrorKind::Invalid, &["ends before it starts"]);
    Ok(())
}

fn timer_adds_up_without_waiting(cx: &Context) -> Outcome {
    let queue = cx.device().queue_builder().timed().build()?;
    let (mut timer, mut large) = (queue.timer()?, queue.zeros::<i32>(1 << 18)?);
    assert_eq!(timer.total()?, Duration::ZERO);
    assert_fails(timer.stop(), ErrorKind::Invalid, &["not started"]);
    let (first, hold) = (queue.record()?, cx.hold(&queue)?);
    for _ in 0..40 {
        timer.start()?;
        assert_fails(timer.start(), ErrorKind::Invalid, &["already running"]);
        queue.zero(&mut large)?;
        timer.stop()?;
    }
    assert_eq!(timer.so_far()?, Duration::ZERO);
    let total = releasing(hold, || timer.total())?;
    assert!(Duration::ZERO < total && total < queue.record()?.elapsed_since(&first)?);
    assert_eq!(timer.so_far()?, total);
    timer.reset();
    assert_eq!(timer.total()?, Duration::ZERO);
    Ok(())
}
