//! Data that failed work wrote, or that was computed from it, never reads as good.

use std::sync::mpsc;

use ucl::{Buffer, Error, ErrorKind, Queue, Result, Settings, Shape, Submit};

use super::blame::SPLIT;
use super::common::{self, count, launch};
use super::rules::rig::bare;
use crate::wrap::{Call, Failing};
use crate::{Context, Outcome, assert_fails};

cases![
    every_kind_of_read_fails_until_the_data_is_replaced,
    failure_follows_kernels_copies_and_graphs_that_were_already_submitted,
    data_that_owes_nothing_to_the_failure_stays_good,
    only_the_replaced_part_is_good_again,
    padded_matrix_is_good_once_each_row_is_replaced,
    kernel_replaces_spoiled_data_only_if_it_is_said_to,
    refused_launch_replaces_no_spoiled_data,
    host_function_is_not_called_on_spoiled_data,
    next_owner_of_spoiled_memory_starts_afresh,
    each_replay_has_a_flag_of_its_own,
    flag_is_one_element_of_the_device,
    one_failure_among_thousands_in_flight_is_found,
    fault_that_names_no_work_spoils_all_that_was_in_flight,
    failure_is_printed_at_exit_if_nothing_waited,
    exit_does_not_wait_for_work_that_never_ends,
    gpu_fault_is_printed_at_exit_and_spoils_its_downloads_faults_on_purpose,
];

const SPOILED: &[&str] = &["failed work wrote this data", "replace it"];

/// Submits work that writes the two elements of a buffer, and fails.
type Spoil<'a> = &'a dyn Fn(&Queue, &mut Buffer<i32>) -> Result<()>;

fn flagged(queue: &Queue, x: &mut impl ucl::MemoryMut) -> Result<()> {
    queue.fail_if_set(&queue.upload(&[1_u32])?, x, Error::user("it diverged"))
}

/// Runs `check` for each way in which work can fail and leave this device usable.
fn for_each_failure(cx: &Context, check: impl Fn(Spoil<'_>, ErrorKind) -> Outcome) -> Outcome {
    check(&|queue, x| flagged(queue, x), ErrorKind::User)?;
    cx.device().finish()?;
    let by_host_function = |queue: &Queue, x: &mut Buffer<i32>| {
        let mut pinned = queue.pinned::<i32>(2)?;
        queue.call_with(&mut pinned, |_| Err(Error::new(ErrorKind::Io, "the file is short")))?;
        queue.copy(&pinned, x)
    };
    check(&by_host_function, ErrorKind::Io)?;
    if cx.is_on("host") {
        let split = cx.build(SPLIT)?.kernel("split")?;
        check(&|queue, x| launch!(queue, split, Shape::exact(2).block(2), (x,)), ErrorKind::Fault)?;
    }
    Ok(cx.device().finish()?)
}

fn every_kind_of_read_fails_until_the_data_is_replaced(cx: &Context) -> Outcome {
    for_each_failure(cx, |spoil, kind| {
        let (queue, other) = (cx.queue(), cx.device().queue()?);
        let (mut x, mut pinned) = (queue.zeros::<i32>(2)?, queue.pinned::<i32>(2)?);
        let elsewhere = cx.open(cx.settings()).queue()?;
        spoil(queue, &mut x)?;
        assert_fails(queue.finish(), kind, &[]);
        queue.finish()?;
        queue.copy(&x, &mut pinned)?;
        for _ in 0..2 {
            assert_fails(queue.download(&x), kind, SPOILED);
            assert_fails(other.download(&x.slice(1..)?), kind, SPOILED);
            assert_fails(queue.read_cast(&x, &mut [0.0_f64; 2]), kind, SPOILED);
            assert_fails(pinned.host(), kind, SPOILED);
            assert_fails(pinned.host_mut(), kind, SPOILED);
            assert_fails(queue.download(&pinned), kind, SPOILED);
            assert_fails(queue.copy(&x, &mut elsewhere.zeros(2)?), kind, SPOILED);
            assert_fails(queue.lend(|lender| lender.read(&x)), kind, SPOILED);
            assert_fails(ucl::algo::max(queue, &x), kind, SPOILED);
            assert!(x.to_string().contains(SPOILED[0]), "{x}");
        }
        queue.write(&[4, 5], &mut x)?;
        assert_eq!((queue.download(&x)?, ucl::algo::max(queue, &x)?), (vec![4, 5], 5));
        queue.fill(&mut pinned, 6)?;
        assert_eq!(*pinned.host()?, [6, 6]);
        Ok(())
    })
}

fn failure_follows_kernels_copies_and_graphs_that_were_already_submitted(cx: &Context) -> Outcome {
    let [_, add] = common::warm_kernels(cx)?;
    for_each_failure(cx, |spoil, kind| {
        let (queue, other, graph) = (cx.queue(), cx.device().queue()?, cx.device().graph());
        let [mut x, mut sum, mut copy, mut last] = [(); 4].map(|()| queue.zeros::<i32>(2).unwrap());
        launch!(graph, add, Shape::exact(2), (&copy, &mut last))?;
        spoil(queue, &mut x)?;
        launch!(other, add, Shape::exact(2), (&x, &mut sum))?;
        other.copy(&sum, &mut copy)?;
        queue.replay(&graph)?;
        // What came from `x` stays spoiled when `x` itself is replaced.
        queue.zero(&mut x)?;
        assert_fails(cx.device().finish(), kind, &[]);
        for derived in [&sum, &copy, &last] {
            assert_fails(queue.download(derived), kind, SPOILED);
        }
        assert_eq!(queue.download(&x)?, [0, 0]);
        Ok(())
    })
}

fn data_that_owes_nothing_to_the_failure_stays_good(cx: &Context) -> Outcome {
    let [_, add] = common::warm_kernels(cx)?;
    for_each_failure(cx, |spoil, kind| {
        let queue = cx.queue();
        let (ones, mut x) = (queue.upload(&[1, 1])?, queue.upload(&[10, 20])?);
        let (mut apart, mut before) = (queue.upload(&[1, 2])?, queue.zeros::<i32>(2)?);
        queue.copy(&x, &mut before)?;
        launch!(queue, add, Shape::exact(2), (&ones, &mut apart))?;
        spoil(queue, &mut x)?;
        launch!(queue, add, Shape::exact(2), (&ones, &mut x))?;
        launch!(queue, add, Shape::exact(2), (&ones, &mut apart))?;
        assert_fails(queue.finish(), kind, &[]);
        let good = [&ones, &before, &apart].map(|good| queue.download(good).unwrap());
        assert_eq!(good, [[1, 1], [10, 20], [3, 4]]);
        Ok(())
    })
}

fn only_the_replaced_part_is_good_again(cx: &Context) -> Outcome {
    let (queue, mut x) = (cx.queue(), cx.queue().upload(&count(6))?);
    flagged(queue, &mut x.slice_mut(1..5)?)?;
    assert_fails(queue.finish(), ErrorKind::User, &["it diverged"]);
    assert_eq!(queue.download(&x.slice(5..)?)?, [5]);
    queue.fill(&mut x.slice_mut(..3)?, 9)?;
    assert_eq!(queue.download(&x.slice(..3)?)?, [9, 9, 9]);
    assert_fails(queue.download(&x.slice(..4)?), ErrorKind::User, &["it diverged"]);
    queue.write(&[7, 8], &mut x.slice_mut(3..5)?)?;
    assert_eq!(queue.download(&x)?, [9, 9, 9, 7, 8, 5]);
    Ok(())
}

fn padded_matrix_is_good_once_each_row_is_replaced(cx: &Context) -> Outcome {
    let (queue, [append, add]) = (cx.queue(), common::warm_kernels(cx)?);
    let mut matrix = queue.memory_builder().padded_rows().matrix::<i32>(3, 2)?;
    let mut bad = queue.zeros::<i32>(1)?;
    flagged(queue, &mut bad)?;
    launch!(queue, add, Shape::exact(1), (&bad, &mut matrix))?;
    assert_fails(queue.finish(), ErrorKind::User, &[]);
    queue.fill(&mut matrix.block_mut(..2, ..)?, 1)?;
    assert_eq!(queue.download(&matrix.block(..2, ..)?)?, [1; 4]);
    assert_fails(queue.download(&matrix), ErrorKind::User, SPOILED);
    queue.zero(&mut matrix.row_mut(2)?)?;
    launch!(queue, append, Shape::exact(1), (5, &mut matrix))?;
    assert_eq!(queue.download(&matrix)?, [15, 1, 1, 1, 0, 0]);
    Ok(())
}

fn kernel_replaces_spoiled_data_only_if_it_is_said_to(cx: &Context) -> Outcome {
    let (queue, poke, graph) = (cx.queue(), common::kernel(cx, "poke")?, cx.device().graph());
    let mut x = queue.zeros::<i32>(1)?;
    graph.will_overwrite(&mut x)?;
    launch!(graph, poke, Shape::exact(1), (&mut x, 0_i64, 8))?;
    for in_graph in [false, true] {
        flagged(queue, &mut x)?;
        assert_fails(queue.finish(), ErrorKind::User, &[]);
        launch!(queue, poke, Shape::exact(1), (&mut x, 0_i64, 7))?;
        assert_fails(queue.download(&x), ErrorKind::User, SPOILED);
        if in_graph {
            queue.replay(&graph)?;
        } else {
            queue.will_overwrite(&mut x)?;
            launch!(queue, poke, Shape::exact(1), (&mut x, 0_i64, 8))?;
        }
        assert_eq!(queue.download(&x)?, [8]);
    }
    Ok(())
}

fn refused_launch_replaces_no_spoiled_data(cx: &Context) -> Outcome {
    let (queue, poke) = (cx.queue(), common::kernel(cx, "poke")?);
    let mut x = queue.zeros::<i32>(1)?;
    flagged(queue, &mut x)?;
    assert_fails(queue.finish(), ErrorKind::User, &[]);
    queue.will_overwrite(&mut x)?;
    assert_fails(queue.download(&x), ErrorKind::User, SPOILED);
    let refused = launch!(queue, poke, Shape::exact(1), (&mut x, 0_i64, 0.5));
    assert_fails(refused, ErrorKind::Argument, &[]);
    launch!(queue, poke, Shape::exact(1), (&mut x, 0_i64, 7))?;
    assert_fails(queue.download(&x), ErrorKind::User, SPOILED);

    let graph = cx.device().graph();
    graph.will_overwrite(&mut x)?;
    let refused = launch!(graph, poke, Shape::exact(1), (&mut x, 0_i64, 0.5));
    assert_fails(refused, ErrorKind::Argument, &[]);
    launch!(graph, poke, Shape::exact(1), (&mut x, 0_i64, 7))?;
    queue.replay(&graph)?;
    assert_fails(queue.download(&x), ErrorKind::User, SPOILED);
    Ok(())
}

fn host_function_is_not_called_on_spoiled_data(cx: &Context) -> Outcome {
    for_each_failure(cx, |spoil, kind| {
        let (queue, (sender, seen)) = (cx.queue(), mpsc::channel());
        let (mut x, mut pinned) = (queue.zeros::<i32>(2)?, queue.pinned::<i32>(2)?);
        spoil(queue, &mut x)?;
        queue.copy(&x, &mut pinned)?;
        queue.call_with(&mut pinned, move |values| sender.send(values[0]).map_err(Error::user))?;
        assert_fails(queue.finish(), kind, &[]);
        assert_eq!(seen.try_recv(), Err(mpsc::TryRecvError::Disconnected));
        queue.call_with(&mut pinned, |_| panic!("it must not run"))?;
        assert_fails(queue.finish(), kind, &["did not run", SPOILED[0]]);
        Ok(())
    })
}

fn next_owner_of_spoiled_memory_starts_afresh(cx: &Context) -> Outcome {
    let (queue, poke) = (cx.queue(), common::kernel(cx, "poke")?);
    let mut x = queue.zeros::<i32>(1)?;
    flagged(queue, &mut x)?;
    assert_fails(queue.finish(), ErrorKind::User, &[]);
    drop(x);
    // SAFETY: the kernel sets the one element.
    for mut next in [(); 2].map(|()| unsafe { queue.uninit::<i32>(1) }.unwrap()) {
        launch!(queue, poke, Shape::exact(1), (&mut next, 0_i64, 3))?;
        assert_eq!(queue.download(&next)?, [3]);
    }
    Ok(())
}

fn each_replay_has_a_flag_of_its_own(cx: &Context) -> Outcome {
    let checking = cx.open(cx.settings().checking(true)).queue()?;
    for queue in [cx.queue(), &checking] {
        let (graph, mut flag) = (queue.device().graph(), queue.zeros::<u32>(1)?);
        let (mut x, mut copy) = (queue.zeros::<i32>(1)?, queue.zeros::<i32>(1)?);
        graph.fill(&mut x, 4)?;
        graph.fail_if_set(&flag, &mut x, Error::user("it diverged"))?;
        graph.copy(&x, &mut copy)?;
        let replay = |set: u32| {
            let mut kept = queue.zeros::<i32>(1)?;
            queue.fill(&mut flag, set)?;
            queue.replay(&graph)?;
            queue.copy(&copy, &mut kept).map(|()| kept)
        };
        let kept = [0, u32::MAX, 0].map(replay).map(Result::unwrap);
        assert_fails(queue.finish(), ErrorKind::User, &["it diverged"]);
        assert_eq!([queue.download(&kept[0])?, queue.download(&kept[2])?], [[4], [4]]);
        assert_fails(queue.download(&kept[1]), ErrorKind::User, SPOILED);
    }
    Ok(())
}

fn flag_is_one_element_of_the_device(cx: &Context) -> Outcome {
    let (queue, mut x) = (cx.queue(), cx.queue().zeros::<i32>(1)?);
    let error = || Error::user("unused");
    let two = queue.fail_if_set(&queue.zeros(2)?, &mut x, error());
    let pinned = cx.device().graph().fail_if_set(&queue.pinned(1)?, &mut x, error());
    for refused in [two, pinned] {
        assert_fails(refused, ErrorKind::Invalid, &["one element"]);
    }
    Ok(())
}

fn one_failure_among_thousands_in_flight_is_found(cx: &Context) -> Outcome {
    let (queue, [_, add]) = (cx.queue(), common::warm_kernels(cx)?);
    let flags = queue.upload(&[0_u32, 1])?;
    let [mut term, mut total, mut early] = [(); 3].map(|()| queue.zeros::<i32>(1).unwrap());
    for step in 0..3000 {
        queue.fill(&mut term, 1)?;
        let flag = flags.slice(usize::from(step == 2000)..)?.slice(..1)?;
        queue.fail_if_set(&flag, &mut term, Error::user(format!("step {step} diverged")))?;
        launch!(queue, add, Shape::exact(1), (&term, &mut total))?;
        if step == 1999 {
            queue.copy(&total, &mut early)?;
        }
    }
    assert_fails(queue.finish(), ErrorKind::User, &["step 2000"]);
    assert_fails(queue.download(&total), ErrorKind::User, &["step 2000", SPOILED[0]]);
    assert_eq!([queue.download(&early)?, queue.download(&term)?], [[2000], [1]]);
    Ok(())
}

fn fault_that_names_no_work_spoils_all_that_was_in_flight(cx: &Context) -> Outcome {
    for kind in [ErrorKind::Fault, ErrorKind::DeviceLost] {
        let failing = Failing::new(&bare(cx));
        let queue = failing.bare().device(Settings::plain()).queue()?;
        let (done, mut x) = (queue.upload(&[1])?, queue.zeros::<i32>(1)?);
        let (mut arrived, mut arriving) = (queue.pinned::<i32>(1)?, queue.pinned::<i32>(1)?);
        queue.copy(&done, &mut arrived)?;
        queue.finish()?;
        queue.fill(&mut x, 2)?;
        queue.copy(&x, &mut arriving)?;
        failing.fail_only(Call::Finish, 0, kind);
        assert_fails(queue.finish(), kind, &["on purpose"]);
        assert_eq!(*arrived.host()?, [1]);
        assert_fails(arriving.host(), kind, SPOILED);
        if kind == ErrorKind::Fault {
            assert_eq!(queue.download(&done)?, [1]);
            assert_fails(queue.download(&x), kind, SPOILED);
            queue.fill(&mut x, 3)?;
            assert_eq!(queue.download(&x)?, [3]);
        }
    }
    Ok(())
}

const UNREPORTED: &str = "ucl: work that nothing waited for failed";

fn failure_is_printed_at_exit_if_nothing_waited(cx: &Context) -> Outcome {
    let Some(role) = cx.role() else {
        let kernel = cx.is_on("host").then_some(("kernel", "same barrier"));
        for (role, cause) in
            [("call", "disk is full"), ("flag", "diverged")].into_iter().chain(kernel)
        {
            let text = cx.subprocess(role).run()?;
            assert!(text.contains(UNREPORTED) && text.contains(cause), "{role}: {text}");
        }
        assert!(!cx.subprocess("waited").run()?.contains(UNREPORTED));
        return Ok(());
    };
    let (queue, mut x) = (cx.queue(), cx.queue().zeros::<i32>(2)?);
    match role {
        "call" => queue.call(|| {
            std::thread::sleep(std::time::Duration::from_millis(30));
            Err(Error::user("the disk is full"))
        })?,
        "kernel" => {
            let split = cx.build(SPLIT)?.kernel("split")?;
            launch!(queue, split, Shape::exact(2).block(2), (&mut x,))?;
        }
        _ => flagged(queue, &mut x)?,
    }
    if role == "waited" {
        assert_fails(queue.finish(), ErrorKind::User, &[]);
    }
    // As a return from `main` does. On Windows, Rust's own `exit` runs no handlers.
    unsafe extern "C" {
        safe fn exit(status: std::ffi::c_int) -> !;
    }
    exit(0)
}

fn exit_does_not_wait_for_work_that_never_ends(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        assert!(!cx.subprocess("held").run()?.contains(UNREPORTED));
        return Ok(());
    }
    let _hold = cx.hold(cx.queue())?;
    std::process::exit(0)
}

fn gpu_fault_is_printed_at_exit_and_spoils_its_downloads_faults_on_purpose(
    cx: &Context,
) -> Outcome {
    cx.skip_unless(
        cx.info().kind == ucl::DeviceKind::Gpu,
        "on a CPU a wild write ends the process",
    )?;
    let Some(role) = cx.role() else {
        for (role, is_printed) in [("exit", true), ("drop", true), ("wait", false)] {
            let text = cx.subprocess(role).current_dir(cx.folder()).run()?;
            assert_eq!(text.matches(UNREPORTED).count(), usize::from(is_printed), "{role}: {text}");
        }
        return Ok(());
    };
    let (queue, poke) = (cx.queue(), common::kernel(cx, "poke")?);
    let (x, mut pinned) = (queue.upload(&[1])?, queue.pinned::<i32>(1)?);
    launch!(queue, poke, Shape::exact(1), (&x, 0_i64, 1))?;
    // The hold keeps the fault from showing before all is submitted.
    let hold = cx.hold(queue)?;
    launch!(queue, poke, Shape::exact(1), (ucl::Null, 0_i64, 1))?;
    queue.copy(&x, &mut pinned)?;
    drop(hold);
    match role {
        "exit" => std::process::exit(0),
        "wait" => {
            let kind = queue.finish().expect_err("the kernel faulted").kind();
            assert_fails(pinned.host(), kind, SPOILED);
        }
        _ => {}
    }
    Ok(())
}
