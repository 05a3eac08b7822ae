//! Safe code at its worst: values that are forgotten, callbacks that panic, extreme sizes and races.

use std::cell::RefCell;
use std::mem::forget;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use bytemuck::{Pod, Zeroable};
use ucl::ErrorKind::{Busy, Deadlock, DeviceLost, Invalid, OutOfMemory, Panic};
use ucl::flow::Pipeline;
use ucl::{Access, CastTo, Queue};

use super::common::{Bomb, count, releasing};
use super::rules::rig::bare;
use crate::wrap::{Call, Failing};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    forgotten_read_guard_refuses_every_writer,
    forgotten_guard_of_a_mirrored_array_does_no_harm,
    forgotten_queue_and_graph_still_order_their_work,
    pinned_vector_outlives_the_host_function_that_has_it,
    guard_never_sees_a_replay_of_another_thread,
    panic_in_a_conversion_leaves_the_queue_usable,
    conversion_that_uses_its_own_queue_gets_an_error,
    panic_while_lending_leaves_the_memory_usable,
    function_of_a_lost_device_may_panic_as_it_drops,
    function_of_a_lost_device_may_hold_the_last_handle,
    sizes_that_overflow_are_refused,
    empty_matrix_of_any_extent_is_harmless,
    element_with_no_size_or_too_much_alignment_is_refused,
    texture_over_memory_that_kernels_only_write_is_refused;
    once:
    result_that_panics_as_it_drops_leaves_no_stale_items,
];

fn panics(job: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(job)).is_err()
}

fn forgotten_read_guard_refuses_every_writer(cx: &Context) -> Outcome {
    let (queue, graph) = (cx.queue(), cx.device().graph());
    let (mut buffer, mut pinned) = (queue.upload(&[7])?, queue.pinned::<i32>(1)?);
    graph.copy(&buffer, &mut pinned)?;
    forget(pinned.host()?);
    assert_fails(queue.copy(&buffer, &mut pinned), Busy, &["guard"]);
    assert_fails(queue.replay(&graph), Busy, &["guard"]);
    assert_fails(queue.call_with(&mut pinned, |_| panic!("it must not run")), Busy, &["guard"]);
    pinned.host_mut()?[0] = 8;
    queue.copy(&pinned, &mut buffer)?;
    assert_eq!(queue.download(&buffer)?, [8]);
    Ok(())
}

fn forgotten_guard_of_a_mirrored_array_does_no_harm(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let mut x = queue.memory_builder().shared_sides().mirrored::<i32, i32>(2)?;
    forget(x.host_mut()?);
    let used = if x.is_shared() { queue.fill(&mut x, 1) } else { x.update_device(queue, ..) };
    assert_fails(used, Busy, &["guard"]);
    drop(x);
    let mut next = queue.memory_builder().shared_sides().mirrored::<i32, i32>(2)?;
    queue.fill(&mut next, 3)?;
    next.update_host(queue, ..)?;
    assert_eq!(*next.host()?, [3, 3]);
    Ok(())
}

fn forgotten_queue_and_graph_still_order_their_work(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        // The device stays open for as long as the process.
        return cx.subprocess("forget").run().map(drop);
    }
    let (queue, graph) = (cx.device().queue()?, cx.device().graph());
    let (buffer, mut pinned) = (queue.upload(&[7])?, queue.pinned::<i32>(1)?);
    graph.copy(&buffer, &mut pinned)?;
    queue.replay(&graph)?;
    queue.fill(&mut pinned, 0)?;
    let hold = cx.hold(&queue)?;
    queue.replay(&graph)?;
    forget((queue, graph, buffer));
    assert_eq!(releasing(hold, || pinned.host().map(|values| values[0]))?, 7);
    Ok(())
}

fn pinned_vector_outlives_the_host_function_that_has_it(cx: &Context) -> Outcome {
    let (queue, (sender, seen)) = (cx.queue(), mpsc::channel());
    let mut pinned = cx.device().pin(count(50_000))?;
    let hold = cx.hold(queue)?;
    queue.call_with(&mut pinned, move |values| {
        sender.send(values.to_vec()).expect("the case listens");
        Ok(())
    })?;
    drop(pinned);
    let _likely_in_its_place = std::hint::black_box(vec![-1; 50_000]);
    drop(hold);
    assert_same(&seen.recv()?, &count(50_000));
    Ok(queue.finish()?)
}

fn guard_never_sees_a_replay_of_another_thread(cx: &Context) -> Outcome {
    const LEN: usize = 4096;
    let (queue, graph) = (cx.queue(), cx.device().graph());
    let (mut buffer, mut pinned) = (queue.zeros::<i32>(LEN)?, queue.pinned::<i32>(LEN)?);
    graph.copy(&buffer, &mut pinned)?;
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| -> ucl::Result<()> {
            for round in 1..200 {
                queue.fill(&mut buffer, round)?;
                queue.replay(&graph).unwrap_or_else(|error| assert_eq!(error.kind(), Busy));
            }
            Ok(())
        });
        while !writer.is_finished() {
            let mut values = pinned.host_mut()?;
            assert_same(&values, &[values[0]; LEN]);
            values.fill(-1);
            std::thread::yield_now();
            assert_same(&values, &[-1; LEN]);
            drop(values);
            std::thread::yield_now();
        }
        Ok(writer.join().expect("it does not panic")?)
    })
}

/// It converts to and from `i32`, and panics at a negative number.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
struct Natural(i32);

impl CastTo<i32> for Natural {
    fn cast(self) -> i32 {
        assert!(self.0 >= 0, "a negative number");
        self.0
    }
}

impl CastTo<Natural> for i32 {
    fn cast(self) -> Natural {
        Natural(Natural(self).cast())
    }
}

fn panic_in_a_conversion_leaves_the_queue_usable(cx: &Context) -> Outcome {
    // The larger is shared among threads, and a few of its pieces are in flight at the panic.
    for len in [3, 600_000] {
        let (queue, good) = (cx.queue(), count(len));
        let mut bad = good.clone();
        bad[len / 2] = -1;
        let (mut buffer, mut pinned) = (queue.zeros::<i32>(len)?, queue.pinned::<i32>(len)?);
        let naturals: &[Natural] = bytemuck::cast_slice(&bad);
        assert_fails(queue.write_cast(naturals, &mut buffer), Panic, &["a negative number"]);
        assert_fails(queue.write_cast(naturals, &mut pinned), Panic, &["a negative number"]);
        assert_fails(pinned.host(), Panic, &["failed work wrote this data"]);
        queue.write(&bad, &mut buffer)?;
        assert_fails(
            queue.read_cast(&buffer, &mut vec![Natural(0); len]),
            Panic,
            &["a negative number"],
        );

        queue.write(&good, &mut pinned)?;
        queue.copy(&pinned, &mut buffer)?;
        assert_same(&queue.download(&buffer)?, &good);
    }
    Ok(())
}

fn conversion_that_uses_its_own_queue_gets_an_error(cx: &Context) -> Outcome {
    thread_local!(static QUEUE: RefCell<Option<Queue>> = const { RefCell::new(None) });

    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(transparent)]
    struct Meddler(i32);

    impl CastTo<i32> for Meddler {
        fn cast(self) -> i32 {
            let queue = QUEUE.take().expect("it converts one element");
            assert_fails(queue.upload(&[1]), Deadlock, &["conversion"]);
            self.0
        }
    }

    let (queue, mut buffer) = (cx.queue(), cx.queue().zeros::<i32>(1)?);
    QUEUE.set(Some(queue.clone()));
    queue.write_cast(&[Meddler(4)], &mut buffer)?;
    assert_eq!(queue.download(&buffer)?, [4]);
    Ok(())
}

fn panic_while_lending_leaves_the_memory_usable(cx: &Context) -> Outcome {
    let (queue, mut buffer) = (cx.queue(), cx.queue().upload(&[7])?);
    assert!(panics(|| {
        _ = queue.lend::<()>(|lender| panic!("{:?} is lent", lender.write(&mut buffer)?));
    }));
    assert_eq!(cx.device().queue()?.download(&buffer)?, [7]);
    Ok(())
}

/// A queue of a device that the library takes for lost, though its work still runs.
fn lost_queue(cx: &Context) -> Outcome<Queue> {
    let failing = Failing::new(&bare(cx));
    let queue = failing.bare().device(cx.settings()).queue()?;
    failing.fail_only(Call::Finish, 0, DeviceLost);
    assert_fails(queue.finish(), DeviceLost, &[]);
    failing.disarm();
    Ok(queue)
}

fn function_of_a_lost_device_may_panic_as_it_drops(cx: &Context) -> Outcome {
    let (queue, bomb) = (lost_queue(cx)?, Bomb);
    queue.call(move || {
        forget(bomb);
        Ok(())
    })?;
    assert_fails(queue.finish(), Panic, &["while dropping"]);
    queue.call(|| panic!("it must not run"))?;
    Ok(queue.finish()?)
}

fn function_of_a_lost_device_may_hold_the_last_handle(cx: &Context) -> Outcome {
    /// Waits for its signal as it drops, so that what follows it is dropped last.
    struct Late(mpsc::Receiver<()>);

    impl Drop for Late {
        fn drop(&mut self) {
            _ = self.0.recv();
        }
    }

    let (queue, (signal, late)) = (lost_queue(cx)?, mpsc::channel());
    let (alive, dropped) = mpsc::channel::<()>();
    let held = (Late(late), queue.clone(), alive);
    queue.call(move || {
        forget(held);
        Ok(())
    })?;
    drop((queue, signal));
    assert!(dropped.recv().is_err());
    Ok(())
}

fn sizes_that_overflow_are_refused(cx: &Context) -> Outcome {
    let (queue, mut x) = (cx.queue(), cx.queue().upload(&[1, 2])?);
    // Each of these wraps around to a small number of bytes somewhere, if nothing checks.
    for huge in [usize::MAX, usize::MAX / 2 + 2, usize::MAX / 4 + 2, usize::MAX / 128 + 2] {
        assert_fails(queue.zeros::<i32>(huge), OutOfMemory, &[]);
        assert_fails(queue.pinned::<i32>(huge), OutOfMemory, &[]);
        assert_fails(queue.matrix::<i32>(huge, 1), OutOfMemory, &[]);
        assert_fails(queue.matrix::<i32>(2, huge), OutOfMemory, &[]);
        assert_fails(queue.mirrored_matrix::<f64, f32>(huge, huge), OutOfMemory, &[]);
        assert_fails(x.resize(queue, huge), OutOfMemory, &[]);
        assert_fails(x.slice(1..=huge), Invalid, &["not within"]);
        assert_fails(x.view().reshape(huge, 2), Invalid, &["are not"]);
        assert_fails(x.view().reshape(1, 2)?.row(huge), Invalid, &["not within"]);
    }
    assert_eq!(queue.download(&x)?, [1, 2]);
    Ok(())
}

fn empty_matrix_of_any_extent_is_harmless(cx: &Context) -> Outcome {
    let (queue, graph) = (cx.queue(), cx.device().graph());
    let (mut tall, mut empty) = (queue.matrix::<u8>(usize::MAX, 0)?, queue.zeros::<u8>(0)?);
    let mut wide = empty.view_mut().reshape(0, usize::MAX)?;
    queue.copy(&tall.block(usize::MAX.., ..)?, &mut wide.block_mut(.., usize::MAX..)?)?;
    queue.fill(&mut wide, 1)?;
    graph.copy(&wide, &mut tall)?;
    queue.replay(&graph)?;
    assert_eq!((queue.download(&tall)?, queue.download(&wide)?), (vec![], vec![]));
    tall.resize(queue, 1, 2)?;
    assert_eq!(queue.download(&tall)?, [0, 0]);
    Ok(())
}

fn element_with_no_size_or_too_much_alignment_is_refused(cx: &Context) -> Outcome {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C, align(256))]
    struct Aligned([u8; 256]);

    fn check<T: Pod + Send + Sync>(queue: &Queue) -> Outcome {
        let phrase = &["cannot be an element"];
        assert_fails(queue.upload(&[T::zeroed()]), Invalid, phrase);
        assert_fails(queue.zeros::<T>(1), Invalid, phrase);
        assert_fails(queue.pinned::<T>(1), Invalid, phrase);
        assert_fails(queue.matrix::<T>(2, 2), Invalid, phrase);
        assert_fails(queue.mirrored::<T, T>(1), Invalid, phrase);
        assert_fails(queue.device().pin(vec![T::zeroed()]), Invalid, phrase);
        assert_fails(queue.zeros::<u8>(256)?.view().cast::<T>(), Invalid, phrase);
        Ok(())
    }
    check::<()>(cx.queue()).and_then(|()| check::<Aligned>(cx.queue()))
}

fn texture_over_memory_that_kernels_only_write_is_refused(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().capabilities.images, "the device has no images")?;
    let buffer = cx.queue().memory_builder().access(Access::WriteOnly).zeros::<f32>(4)?;
    assert_fails(buffer.texture(), Invalid, &["texture", "`WriteOnly`"]);
    Ok(())
}

fn result_that_panics_as_it_drops_leaves_no_stale_items(_: &Context) -> Outcome {
    let (sender, made) = mpsc::channel();
    let (open, gate) = mpsc::channel::<()>();
    let mut pipeline = Pipeline::new().in_flight(3).then("arm", move |number: i32| {
        _ = gate.recv();
        sender.send(())?;
        Ok((number, (number == 1).then(|| Bomb)))
    });
    // The first result has to wait until all three are in.
    let mut open = Some(open);
    let mut stream = pipeline.stream((0..3).inspect(|&number| _ = open.take_if(|_| number == 2)));
    assert_eq!(stream.next().expect("three items")?.0, 0);
    assert_eq!(made.iter().take(3).count(), 3);
    drop(stream);
    assert_eq!(pipeline.run(10)?.0, 10);
    Ok(())
}
