//! Tasks that fail, inputs that never come, and tasks that are refused.

use std::sync::Arc;

use ucl::ErrorKind::{Argument, Deadlock, Fault, Invalid, OutOfMemory, Panic, User};
use ucl::flow::Tasks;
use ucl::{Shape, Source};

use super::{Rig, ramp};
use crate::suite::blame::SPLIT;
use crate::suite::common::Bomb;
use crate::{Context, Outcome, assert_fails};

cases![
    failure_reaches_its_dependents_and_the_rest_finish,
    refused_launch_fails_its_task,
    kernel_that_faults_on_purpose_fails_only_its_dependents,
    misdirected_task_is_refused;
    once:
    panic_fails_its_task_with_the_message,
    panic_in_a_destructor_spares_the_worker,
    failed_index_fails_the_iterated_task,
    failure_passes_down_a_long_chain,
    input_that_nobody_produces_is_an_error,
    dropped_producer_ends_the_wait,
    circle_of_inputs_is_an_error,
    shutdown_fails_the_tasks_that_cannot_start,
    waiting_inside_a_task_is_an_error,
    wrong_data_or_settings_are_refused,
    failure_that_nothing_reported_is_printed,
];

fn failure_reaches_its_dependents_and_the_rest_finish(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let Rig { tasks, kernels } = &rig;
    let (input, lost, derived) = (tasks.data(ramp(3))?, tasks.zeros(3)?, tasks.zeros(3)?);
    let failed = tasks.task().name("parse").run((input.read(), lost.write()), |_, (_, lost)| {
        lost[0] = "twelve".parse()?;
        Ok(())
    })?;
    let dependent = kernels.combine(tasks.task(), [&input, &lost, &derived], 0)?;
    rig.affine(&input, 2, 0)?;

    assert_fails(failed.wait(), User, &["task `parse`", "failures.rs:", "invalid digit"]);
    assert_fails(dependent.wait(), User, &["depends on a failed task", "`parse`", "invalid digit"]);
    assert_fails(tasks.get(&derived), User, &["`parse`"]);
    assert_eq!(tasks.get(&input)?, [0, 2, 4]);
    assert_fails(tasks.wait(), User, &["`parse`"]);

    kernels.combine(tasks.task(), [&input, &input, &lost], 0)?;
    assert_eq!(tasks.get(&lost)?, [0, 8, 16]);
    Ok(tasks.wait()?)
}

fn refused_launch_fails_its_task(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let (affine, floats) = (rig.kernels.0.kernel("affine")?, rig.tasks.data(vec![1.0_f32])?);
    let x = rig.tasks.data(ramp(4))?;
    // SAFETY: neither passes the checks.
    let (mistyped, short) = unsafe {
        (
            rig.tasks.task().launch(&affine, Shape::exact(1), (floats.write(), 1_u32, 1_u32))?,
            rig.tasks.task().launch(&affine, Shape::exact(4), (x.write(), 1_u32))?,
        )
    };
    assert_fails(mistyped.wait(), Argument, &["kernel `affine`", "`x`", "f32"]);
    assert_fails(short.wait(), Argument, &["takes 3 arguments"]);
    assert_fails(rig.affine(&x, 1, 1)?.wait(), Argument, &["depends on a failed task"]);
    assert_fails(rig.tasks.shut_down(), Argument, &["the first of 2 failures"]);
    Ok(())
}

fn kernel_that_faults_on_purpose_fails_only_its_dependents(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    let rig = Rig::new(cx)?;
    let Rig { tasks, kernels } = &rig;
    let split = tasks.program(&Source::from_text(SPLIT.replace("int", "uint")))?.kernel("split")?;
    let (start, lost, derived) = (tasks.expect(2)?, tasks.zeros(2)?, tasks.zeros(2)?);
    kernels.combine(tasks.task(), [&start, &start, &lost], 0)?;
    // SAFETY: the host reports a barrier that only part of a block reaches.
    unsafe {
        tasks.task().name("split").launch(&split, Shape::exact(2).block(2), (lost.write(),))?
    };
    let kernel = kernels.combine(tasks.task(), [&start, &lost, &derived], 0)?;
    let closure = tasks.task().run(derived.read(), |_, _| panic!("it must not run"))?;
    rig.affine(&start, 1, 1)?;
    kernels.combine(tasks.task(), [&start, &start, &lost], 0)?;
    tasks.set(&start, vec![1, 2])?;

    assert_fails(kernel.wait(), Fault, &["depends on a failed task", "task `split`", "barrier"]);
    assert_fails(closure.wait(), Fault, &["task `split`"]);
    assert_eq!(tasks.get(&lost)?, [8, 12]);
    assert!(!assert_fails(tasks.wait(), Fault, &[]).to_string().contains("the first of"));
    Ok(())
}

fn misdirected_task_is_refused(cx: &Context) -> Outcome {
    let (rig, other) = (Rig::new(cx)?, cx.open(cx.settings()));
    let foreign = Rig::over(std::slice::from_ref(&other))?;
    let (tasks, x) = (&rig.tasks, rig.tasks.data(ramp(2))?);
    assert_fails(rig.kernels.affine(tasks.task().on(&other), &x, 1, 1), Invalid, &["pinned to"]);
    assert_fails(foreign.kernels.affine(tasks.task(), &x, 1, 1), Invalid, &["other devices"]);
    assert_fails(foreign.affine(&x, 1, 1), Invalid, &["another `Tasks`"]);
    assert_fails(rig.kernels.combine(tasks.task(), [&x, &x, &x], 0), Invalid, &["twice"]);
    assert_fails(tasks.task().on(cx.device()).run((), |_, ()| Ok(())), Invalid, &["CPU worker"]);
    assert_fails(Tasks::new([&other, &other]), Invalid, &["given twice"]);
    assert_eq!(tasks.get(&x)?, [0, 1]);
    Ok(())
}

fn panic_fails_its_task_with_the_message(_: &Context) -> Outcome {
    let tasks = Tasks::builder().cpu_workers(1).build()?;
    let (x, y) = (tasks.zeros::<u8>(1)?, tasks.zeros::<u8>(1)?);
    tasks.task().run(x.write(), |_, x| panic!("only {} element", x.len()))?;
    tasks.set(&y, vec![3])?;
    assert_fails(tasks.get(&x), Panic, &["the task from", "failures.rs:", "only 1 element"]);
    assert_eq!(tasks.get(&y)?, [3]);
    Ok(())
}

fn panic_in_a_destructor_spares_the_worker(_: &Context) -> Outcome {
    let tasks = Tasks::builder().cpu_workers(1).build()?;
    let (x, run, skipped) = (tasks.zeros::<u8>(1)?, Bomb, Bomb);
    let hold = |_: &Bomb| Ok(());
    tasks.task().for_each(1, x.write(), move |_, _, _| hold(&run))?;
    tasks.task().run(x.read(), move |_, _| hold(&skipped))?;
    assert_fails(tasks.wait(), Panic, &["while dropping"]);
    tasks.set(&x, vec![1])?;
    assert_eq!(tasks.get(&x)?, [1]);
    Ok(())
}

fn failed_index_fails_the_iterated_task(_: &Context) -> Outcome {
    let tasks = Tasks::builder().cpu_workers(3).build()?;
    let x = tasks.zeros::<u8>(100)?;
    tasks.task().for_each(100, x.write(), |_, index, _| match index {
        37 => Err("no good".into()),
        _ => Ok(()),
    })?;
    assert_fails(tasks.get(&x), User, &["index 37: no good"]);
    Ok(())
}

fn failure_passes_down_a_long_chain(_: &Context) -> Outcome {
    let (tasks, token) = (Tasks::builder().cpu_workers(2).build()?, Arc::new(()));
    let first = tasks.expect::<u8>(1)?;
    let mut last = first.clone();
    for token in std::iter::repeat_n(token.clone(), 30_000) {
        let next = tasks.zeros(1)?;
        tasks
            .task()
            .run((last.read(), next.write()), move |_, _| panic!("{token:?} must not run"))?;
        last = next;
    }
    tasks.task().run(first.produce(), |_, _| Err("the root".into()))?;
    assert!(assert_fails(tasks.get(&last), User, &["the root"]).to_string().len() < 200);
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}

fn input_that_nobody_produces_is_an_error(_: &Context) -> Outcome {
    let tasks = Tasks::new([])?;
    let (x, place) = (tasks.expect::<u32>(1)?, format!("failures.rs:{}", line!()));
    let task = tasks.task().run(x.write(), |_, x| {
        x[0] += 1;
        Ok(())
    })?;
    assert_fails(task.wait(), Deadlock, &["no task produces", &place]);
    assert_fails(tasks.get(&x), Deadlock, &[&place]);
    assert_fails(tasks.wait(), Deadlock, &[&place]);
    tasks.set(&x, vec![41])?;
    assert_eq!(tasks.get(&x)?, [42]);
    Ok(tasks.shut_down()?)
}

fn dropped_producer_ends_the_wait(_: &Context) -> Outcome {
    let tasks = Tasks::new([])?;
    let x = tasks.expect::<u32>(1)?;
    let producer = tasks.producer(&x);
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(20));
        drop(producer);
    });
    assert_fails(tasks.get(&x), Deadlock, &["no task produces"]);
    Ok(())
}

fn circle_of_inputs_is_an_error(_: &Context) -> Outcome {
    let tasks = Tasks::new([])?;
    let (x, y) = (tasks.expect::<u8>(1)?, tasks.expect::<u8>(1)?);
    tasks.task().run((x.read(), y.produce()), |_, _| Ok(()))?;
    tasks.task().run((y.read(), x.produce()), |_, _| Ok(()))?;
    assert_fails(tasks.shut_down(), Deadlock, &["in a circle"]);
    Ok(())
}

fn shutdown_fails_the_tasks_that_cannot_start(_: &Context) -> Outcome {
    let (tasks, token) = (Tasks::new([])?, Arc::new(()));
    let (x, held) = (tasks.expect::<u8>(1)?, token.clone());
    let task = tasks.task().run(x.read(), move |_, _| panic!("{held:?} must not run"))?;
    let producer = tasks.producer(&x);
    assert_fails(tasks.shut_down(), Deadlock, &["no task produces"]);
    assert_fails(task.wait(), Deadlock, &["no task produces"]);
    assert_fails(producer.set(vec![1]), Invalid, &["shut down"]);
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}

fn waiting_inside_a_task_is_an_error(_: &Context) -> Outcome {
    let tasks = Tasks::builder().cpu_workers(1).build()?;
    let x = tasks.zeros::<u8>(1)?;
    let task = tasks.task().run(x.lend(), move |tasks, ()| {
        assert_fails(tasks.set(&x, vec![1])?.wait(), Deadlock, &["cannot wait"]);
        assert_fails(tasks.get(&x), Deadlock, &["cannot wait"]);
        let in_thread = std::thread::scope(|scope| scope.spawn(|| tasks.wait()).join());
        assert_fails(in_thread.expect("it does not panic"), Deadlock, &["cannot wait"]);
        Ok(())
    })?;
    Ok(task.wait()?)
}

fn wrong_data_or_settings_are_refused(_: &Context) -> Outcome {
    let tasks = Tasks::new([])?;
    let x = tasks.zeros::<u32>(10)?;
    assert_fails(tasks.task().run((x.read(), x.write()), |_, _| Ok(())), Invalid, &["twice"]);
    assert_fails(
        tasks.task().for_each(3, x.write(), |_, _, _| Ok(())),
        Invalid,
        &["10", "3 equal"],
    );
    assert_fails(tasks.set(&x, vec![1]), Invalid, &["1 values", "10 elements"]);
    assert_fails(tasks.zeros::<u64>(usize::MAX), OutOfMemory, &["the host cannot allocate"]);
    assert_fails(tasks.zeros::<()>(1), Invalid, &["need a size"]);
    assert_fails(tasks.program(&super::source()), Invalid, &["need a device"]);
    assert_fails(Tasks::builder().cpu_workers(0).build(), Invalid, &["1 to"]);
    Ok(())
}

fn failure_that_nothing_reported_is_printed(cx: &Context) -> Outcome {
    let Some(role) = cx.role() else {
        assert!(cx.subprocess("ignore").run()?.contains("nothing waited for failed"));
        assert!(!cx.subprocess("wait").run()?.contains("nothing waited for failed"));
        return Ok(());
    };
    let tasks = Tasks::new([])?;
    let task = tasks.task().run((), |_, ()| Err("no good".into()))?;
    if role == "wait" {
        assert_fails(task.wait(), User, &["no good"]);
    }
    Ok(())
}
