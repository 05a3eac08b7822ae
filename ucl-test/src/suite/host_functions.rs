//! The user's functions in queue order, and what happens when they fail.

use std::sync::mpsc;

use ucl::{Error, ErrorKind, Shape};

use super::common::{self, launch, warm_kernels};
use crate::{Context, Outcome, assert_fails};

cases![
    functions_run_in_order_off_the_callers_thread,
    function_changes_pinned_memory_between_copies,
    panic_is_reported_once_and_later_work_runs,
    call_that_would_wait_for_itself_is_an_error,
];

fn functions_run_in_order_off_the_callers_thread(cx: &Context) -> Outcome {
    let (sender, calls) = mpsc::channel();
    for n in 0..100 {
        let sender = sender.clone();
        cx.queue()
            .call(move || sender.send((n, std::thread::current().id())).map_err(Error::user))?;
    }
    cx.queue().finish()?;
    let (order, threads): (Vec<_>, Vec<_>) = calls.try_iter().unzip();
    assert_eq!(order, common::count(100));
    assert!(!threads.contains(&std::thread::current().id()));
    Ok(())
}

fn function_changes_pinned_memory_between_copies(cx: &Context) -> Outcome {
    let ([append, _], queue, other) = (warm_kernels(cx)?, cx.queue(), cx.device().queue()?);
    let (mut x, mut pinned) = (queue.zeros::<i32>(1)?, queue.pinned::<i32>(1)?);
    for caller in [queue, &other, queue] {
        launch!(queue, append, Shape::exact(1), (1, &mut x))?;
        queue.copy(&x, &mut pinned)?;
        caller.call_with(&mut pinned, |values| {
            values[0] = values[0] * 10 + 2;
            Ok(())
        })?;
        queue.copy(&pinned, &mut x)?;
    }
    assert_eq!((pinned.host()?[0], queue.download(&x)?[0]), (121_212, 121_212));
    Ok(())
}

fn panic_is_reported_once_and_later_work_runs(cx: &Context) -> Outcome {
    let (queue, mut x) = (cx.queue(), cx.queue().zeros::<i32>(1)?);
    queue.call(|| panic!("step {} diverged", 3))?;
    queue.fill(&mut x, 5)?;
    assert_fails(queue.finish(), ErrorKind::Panic, &["host function", "step 3 diverged"]);
    assert_eq!(queue.download(&x)?, [5]);
    queue.call(|| std::panic::panic_any(3))?;
    assert_fails(cx.device().finish(), ErrorKind::Panic, &["host function"]);
    Ok(queue.finish()?)
}

fn call_that_would_wait_for_itself_is_an_error(cx: &Context) -> Outcome {
    let (queue, (sender, results)) = (cx.queue().clone(), mpsc::channel());
    let (x, pinned, event) = (queue.upload(&[1])?, queue.pinned::<i32>(1)?, queue.record()?);
    cx.queue().call(move || {
        let device = queue.device();
        let attempts = [
            queue.finish(),
            device.finish(),
            event.wait(),
            queue.download(&x).map(drop),
            pinned.host().map(drop),
            queue.zeros::<i32>(1).map(drop),
            device.pool().trim(),
            device.program(&common::source()).build().map(drop),
        ];
        sender.send(attempts).map_err(Error::user)
    })?;
    cx.queue().finish()?;
    for result in results.recv()? {
        assert_fails(result, ErrorKind::Deadlock, &["host function"]);
    }
    Ok(())
}
