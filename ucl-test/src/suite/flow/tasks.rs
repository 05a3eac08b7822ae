//! The order of tasks, and their kinds.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use ucl::ErrorKind::Invalid;
use ucl::flow::{Data, Tasks};
use ucl::{Local, Null, Shape};

use super::{PATIENCE, Rig, ramp, two_devices};
use crate::suite::common::together;
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    kernels_and_closures_take_turns_on_their_data,
    kernel_runs_over_one_to_three_dimensions,
    kernel_takes_local_memory_and_null,
    kernel_may_read_what_it_writes,
    empty_data_passes_through_kernels,
    long_chain_of_kernels_keeps_its_order,
    data_crosses_backends,
    data_passed_with_read_to_a_writable_pointer_counts_as_written,
    input_may_be_produced_by_a_later_task,
    spawned_tasks_come_before_their_parents_successors,
    iterated_task_releases_a_kernel_after_all_its_indices,
    produced_data_starts_as_zeros_in_a_kernel;
    once:
    readers_run_side_by_side,
    one_result_comes_while_every_worker_is_busy,
    another_thread_may_produce_an_input,
    tasks_spawn_tasks_recursively,
    spawned_task_may_produce_an_expected_input,
    child_whose_turn_would_depend_on_timing_is_refused,
    children_of_an_iterated_task_run_in_the_order_of_its_indices,
    task_cannot_submit_on_the_owners_handle,
    produced_data_starts_as_zeros_in_a_closure,
    dropping_waits_for_all_tasks_and_frees_their_closures,
    task_may_drop_the_last_handle,
    threads_submit_at_once,
];

fn kernels_and_closures_take_turns_on_their_data(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let (x, before) = (rig.tasks.data(ramp(1000))?, rig.tasks.zeros::<u32>(1000)?);
    rig.affine(&x, 2, 1)?;
    rig.tasks.task().run((x.write(), before.produce()), |_, (x, before)| {
        before.copy_from_slice(x);
        x.reverse();
        Ok(())
    })?;
    let last = rig.affine(&x, 3, 0)?;
    last.wait()?;
    assert!(last.is_done());
    assert_same(&rig.tasks.get(&x)?, &Vec::from_iter((0..1000).rev().map(|i| 6 * i + 3)));
    assert_same(&rig.tasks.get(&before)?, &Vec::from_iter((0..1000).map(|i| 2 * i + 1)));
    Ok(rig.tasks.shut_down()?)
}

fn kernel_runs_over_one_to_three_dimensions(cx: &Context) -> Outcome {
    let Rig { tasks, kernels } = Rig::new(cx)?;
    let (kernel, out) = (kernels.0.kernel("coordinates")?, tasks.zeros::<u32>(60)?);
    for (shape, width, height) in
        [(Shape::exact(60), 60, 1), (Shape::exact((12, 5)), 12, 5), (Shape::exact((5, 4, 3)), 5, 4)]
    {
        // SAFETY: each shape has 60 items.
        unsafe { tasks.task().launch(&kernel, shape, (out.produce(),))? };
        let code = |i: u32| 10000 * (i / width / height) + 100 * (i / width % height) + i % width;
        assert_same(&tasks.get(&out)?, &Vec::from_iter((0..60).map(code)));
    }
    Ok(())
}

fn kernel_takes_local_memory_and_null(cx: &Context) -> Outcome {
    let Rig { tasks, kernels } = Rig::new(cx)?;
    let (kernel, x) = (kernels.0.kernel("reverse_blocks")?, tasks.data(ramp(8))?);
    let args = (x.write(), Local::<u32>::new(4), Null);
    // SAFETY: there is an element for each item, and a local one for each of a block.
    unsafe { tasks.task().launch(&kernel, Shape::exact(8).block(4), args)? };
    assert_eq!(tasks.get(&x)?, [3, 2, 1, 0, 7, 6, 5, 4]);
    Ok(())
}

fn kernel_may_read_what_it_writes(cx: &Context) -> Outcome {
    let Rig { tasks, kernels } = Rig::new(cx)?;
    let (kernel, x) = (kernels.0.kernel("combine")?, tasks.data(ramp(4))?);
    // SAFETY: each item touches only its own element.
    unsafe {
        tasks.task().launch(&kernel, Shape::exact(4), (x.read(), x.read(), x.write(), 0_u32))?
    };
    assert_eq!(tasks.get(&x)?, [0, 4, 8, 12]);
    Ok(())
}

fn empty_data_passes_through_kernels(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let x = rig.tasks.data(Vec::new())?;
    rig.affine(&x, 2, 1)?.wait()?;
    rig.tasks.task().for_each(0, x.write(), |_, _, _| Err("there is no index".into()))?.wait()?;
    assert!(rig.tasks.get(&x)?.is_empty());
    Ok(())
}

fn long_chain_of_kernels_keeps_its_order(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let (x, mut expected) = (rig.tasks.zeros(1)?, 0_u32);
    for step in 0..2000 {
        rig.affine(&x, 31, step)?;
        expected = expected.wrapping_mul(31).wrapping_add(step);
    }
    assert_eq!(rig.tasks.get(&x)?, [expected]);
    Ok(())
}

fn data_crosses_backends(cx: &Context) -> Outcome {
    let devices = two_devices(cx);
    let Rig { tasks, kernels } = Rig::over(&devices)?;
    let x = tasks.data(ramp(300_000))?;
    for device in devices.iter().cycle().take(4) {
        kernels.affine(tasks.task().on(device), &x, 2, 1)?;
    }
    assert_same(&tasks.get(&x)?, &Vec::from_iter((0..300_000).map(|i| 16 * i + 15)));
    Ok(())
}

fn input_may_be_produced_by_a_later_task(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let Rig { tasks, kernels } = &rig;
    let (by_kernel, by_user, result) = (tasks.expect(3)?, tasks.expect(3)?, tasks.zeros(3)?);
    rig.affine(&by_kernel, 1, 1)?;
    let consumer = kernels.combine(tasks.task(), [&by_kernel, &by_kernel, &result], 0)?;
    kernels.combine(tasks.task(), [&by_user, &by_user, &by_kernel], 0)?;
    assert!(!consumer.is_done());
    tasks.set(&by_user, vec![1, 2, 3])?;
    assert_eq!(tasks.get(&result)?, [20, 36, 52]);
    Ok(())
}

fn spawned_tasks_come_before_their_parents_successors(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let (x, (go, gate)) = (rig.tasks.data(vec![1])?, mpsc::channel());
    let (kernels, own) = (rig.kernels.clone(), x.clone());
    rig.tasks.task().run(x.write(), move |tasks, x| {
        gate.recv_timeout(PATIENCE)?;
        kernels.affine(tasks.task(), &own, 10, 3)?;
        kernels.affine(tasks.task(), &own, 10, 4)?;
        x[0] = 10 * x[0] + 2;
        Ok(())
    })?;
    rig.affine(&x, 10, 5)?;
    go.send(())?;
    assert_eq!(rig.tasks.get(&x)?, [12345]);
    Ok(())
}

fn iterated_task_releases_a_kernel_after_all_its_indices(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let (table, rows) = (rig.tasks.data(ramp(3))?, rig.tasks.zeros(3 * 1001)?);
    rig.affine(&table, 1, 1)?;
    rig.tasks.task().for_each(1001, (table.read(), rows.write()), |_, index, (table, row)| {
        row.iter_mut().zip(table).for_each(|(cell, factor)| *cell += index as u32 * factor);
        Ok(())
    })?;
    rig.affine(&rows, 1, 7)?;
    let expected = (0..1001).flat_map(|index| [index + 7, 2 * index + 7, 3 * index + 7]);
    assert_same(&rig.tasks.get(&rows)?, &Vec::from_iter(expected));
    Ok(())
}

fn readers_run_side_by_side(_: &Context) -> Outcome {
    let tasks = Tasks::builder().cpu_workers(2).build()?;
    let (x, y) = (tasks.data(vec![5_u8])?, tasks.zeros::<u8>(1)?);
    let (sender, receiver) = mpsc::channel();
    tasks.task().run((x.read(), y.produce()), move |_, (x, y)| {
        y[0] = x[0] + receiver.recv_timeout(PATIENCE)?;
        Ok(())
    })?;
    tasks.task().run(x.read(), move |_, x| Ok(sender.send(2 * x[0])?))?;
    assert_eq!(tasks.get(&y)?, [15]);
    Ok(())
}

fn one_result_comes_while_every_worker_is_busy(_: &Context) -> Outcome {
    let tasks = Tasks::builder().cpu_workers(1).build()?;
    let (x, (go, gate)) = (tasks.zeros::<u8>(1)?, mpsc::channel());
    tasks.set(&x, vec![9])?;
    let slow = tasks.task().run((), move |_, ()| Ok(gate.recv_timeout(PATIENCE)?))?;
    assert_eq!(tasks.get(&x)?, [9]);
    assert!(!slow.is_done());
    go.send(())?;
    Ok(slow.wait()?)
}

fn another_thread_may_produce_an_input(_: &Context) -> Outcome {
    let tasks = Tasks::new([])?;
    let x = tasks.expect::<u32>(2)?;
    let producer = tasks.producer(&x);
    let thread = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(20));
        producer.set(vec![4, 2]).map(drop)
    });
    assert_eq!(tasks.get(&x)?, [4, 2]);
    Ok(thread.join().expect("it does not panic")?)
}

fn tasks_spawn_tasks_recursively(_: &Context) -> Outcome {
    fn fibonacci(tasks: &Tasks, n: u64, result: &Data<u64>) -> ucl::Result<()> {
        let own = result.clone();
        tasks.task().run(result.lend(), move |tasks, ()| {
            if n < 2 {
                return Ok(tasks.set(&own, vec![n]).map(drop)?);
            }
            let (a, b) = (tasks.zeros(1)?, tasks.zeros(1)?);
            fibonacci(tasks, n - 1, &a)?;
            fibonacci(tasks, n - 2, &b)?;
            tasks.task().run((a.read(), b.read(), own.produce()), |_, (a, b, sum)| {
                sum[0] = a[0] + b[0];
                Ok(())
            })?;
            Ok(())
        })?;
        Ok(())
    }
    let tasks = Tasks::builder().cpu_workers(4).build()?;
    let result = tasks.zeros(1)?;
    fibonacci(&tasks, 16, &result)?;
    assert_eq!(tasks.get(&result)?, [987]);
    Ok(())
}

fn spawned_task_may_produce_an_expected_input(_: &Context) -> Outcome {
    let tasks = Tasks::new([])?;
    let x = tasks.expect::<u32>(1)?;
    let own = x.clone();
    tasks.task().run((), move |tasks, ()| Ok(tasks.set(&own, vec![8]).map(drop)?))?;
    assert_eq!(tasks.get(&x)?, [8]);
    Ok(())
}

fn child_whose_turn_would_depend_on_timing_is_refused(_: &Context) -> Outcome {
    let tasks = Tasks::new([])?;
    let (read, unnamed) = (tasks.data(vec![1_u32])?, tasks.data(vec![2_u32])?);
    let (x, y) = (read.clone(), unnamed.clone());
    tasks.task().run(read.read(), move |tasks, _| {
        assert_fails(tasks.set(&x, vec![7]), Invalid, &["parent only reads", "`lend`"]);
        assert_fails(tasks.task().run(x.lend(), |_, ()| Ok(())), Invalid, &["only reads"]);
        assert_fails(tasks.set(&y, vec![7]), Invalid, &["neither names nor made", "`lend`"]);
        assert_fails(tasks.task().run(y.read(), |_, _| Ok(())), Invalid, &["neither names"]);
        let own = tasks.zeros::<u32>(1)?;
        tasks.task().run((x.read(), own.write()), |_, _| Ok(()))?;
        tasks.task().run((), move |tasks, ()| {
            assert_fails(tasks.set(&own, vec![7]), Invalid, &["neither names"]);
            Ok(())
        })?;
        Ok(())
    })?;
    tasks.wait()?;
    assert_eq!((tasks.get(&read)?, tasks.get(&unnamed)?), (vec![1], vec![2]));
    Ok(())
}

fn children_of_an_iterated_task_run_in_the_order_of_its_indices(_: &Context) -> Outcome {
    let tasks = Tasks::builder().cpu_workers(2).build()?;
    let (digits, (go, gate)) = (tasks.zeros::<usize>(1)?, mpsc::channel());
    let (own, gate) = (digits.clone(), Mutex::new(gate));
    tasks.task().for_each(2, digits.lend(), move |tasks, index, ()| {
        if index == 0 {
            gate.lock().expect("not poisoned").recv_timeout(PATIENCE)?;
        }
        for digit in [2 * index + 1, 2 * index + 2] {
            tasks.task().run(own.write(), move |_, digits| {
                digits[0] = 10 * digits[0] + digit;
                Ok(())
            })?;
        }
        Ok(go.send(())?)
    })?;
    assert_eq!(tasks.get(&digits)?, [1234]);
    Ok(())
}

fn task_cannot_submit_on_the_owners_handle(_: &Context) -> Outcome {
    let tasks = Arc::new(Tasks::new([])?);
    let owner = tasks.clone();
    let task =
        tasks.task().run((), move |_, ()| Ok(owner.task().run((), |_, ()| Ok(())).map(drop)?))?;
    assert_fails(task.wait(), Invalid, &["that its closure is given"]);
    Ok(())
}

fn data_passed_with_read_to_a_writable_pointer_counts_as_written(cx: &Context) -> Outcome {
    let Rig { tasks, kernels } = Rig::new(cx)?;
    let (x, affine) = (tasks.data(vec![1_u32, 2])?, kernels.0.kernel("affine")?);
    // SAFETY: there is one item for each element.
    unsafe { tasks.task().launch(&affine, Shape::exact(2), (x.read(), 3_u32, 1_u32))? };
    assert_eq!(tasks.get(&x)?, [4, 7]);
    Ok(())
}

fn produced_data_starts_as_zeros_in_a_kernel(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let (x, affine) = (rig.tasks.data(vec![7_u32, 8, 9])?, rig.kernels.0.kernel("affine")?);
    // The old contents are on the host in the first round, and on the device in the second.
    for _ in 0..2 {
        // SAFETY: there are fewer items than elements.
        unsafe { rig.tasks.task().launch(&affine, Shape::exact(2), (x.produce(), 3_u32, 1_u32))? };
        assert_eq!(rig.tasks.get(&x)?, [1, 1, 0]);
        rig.affine(&x, 1, 5)?;
    }
    Ok(())
}

fn produced_data_starts_as_zeros_in_a_closure(_: &Context) -> Outcome {
    let tasks = Tasks::new([])?;
    let x = tasks.data(vec![7, 8, 9])?;
    tasks.task().run(x.produce(), |_, x| {
        x[1] += 1;
        Ok(())
    })?;
    assert_eq!(tasks.get(&x)?, [0, 1, 0]);
    Ok(())
}

fn dropping_waits_for_all_tasks_and_frees_their_closures(_: &Context) -> Outcome {
    let (tasks, count) = (Tasks::builder().cpu_workers(3).build()?, Arc::new(AtomicUsize::new(0)));
    let outliving = tasks.zeros::<u8>(1)?;
    for count in std::iter::repeat_n(count.clone(), 500) {
        tasks.task().run(outliving.read(), move |tasks, _| {
            tasks.task().for_each(3, (), move |_, _, ()| {
                count.fetch_add(1, Ordering::Relaxed);
                Ok(())
            })?;
            Ok(())
        })?;
    }
    drop(tasks);
    assert_eq!(Arc::into_inner(count).map(AtomicUsize::into_inner), Some(1500));
    Ok(())
}

fn task_may_drop_the_last_handle(_: &Context) -> Outcome {
    let owner = Arc::new(Mutex::new(Some(Tasks::new([])?)));
    let (own, (sender, receiver)) = (owner.clone(), mpsc::channel());
    let guard = owner.lock().expect("not poisoned");
    guard.as_ref().expect("it is there").task().run((), move |tasks, ()| {
        drop(own.lock().expect("not poisoned").take());
        tasks.task().run((), move |_, ()| Ok(sender.send("the child ran")?))?;
        Ok(())
    })?;
    drop(guard);
    assert_eq!(receiver.recv_timeout(PATIENCE)?, "the child ran");
    Ok(())
}

fn threads_submit_at_once(_: &Context) -> Outcome {
    let tasks = Tasks::builder().cpu_workers(4).build()?;
    let count = tasks.zeros::<u32>(1)?;
    let add_one = || {
        tasks.task().run(count.write(), |_, count| {
            count[0] += 1;
            Ok(())
        })
    };
    together(8, |_| {
        for _ in 0..20 {
            let batch = (0..25).map(|_| add_one()).collect::<ucl::Result<Vec<_>>>()?;
            batch[24].wait()?;
        }
        Ok(())
    })?;
    assert_eq!(tasks.get(&count)?, [4000]);
    Ok(())
}
