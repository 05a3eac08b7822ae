//! The algorithms in a larger program: graphs, threads, huge buffers and the life of their programs.

use ucl::algo::{self, Compact, Map, Operator, Reduce};
use ucl::{ErrorKind, Source};

use super::is_simulated;
use crate::suite::common::together;
use crate::suite::rules::rig::soaks;
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    each_replay_of_a_graph_sees_new_data,
    threads_and_queues_do_not_disturb_one_another,
    a_kept_program_is_built_once_and_lets_its_device_close,
    indices_and_counts_pass_two_to_the_32,
];

const LEN: usize = 20_000;

fn each_replay_of_a_graph_sees_new_data(cx: &Context) -> Outcome {
    let (queue, graph) = (cx.queue(), cx.device().graph());
    let (mut x, mut sums) = (queue.zeros::<i32>(LEN)?, queue.zeros::<i32>(LEN)?);
    let (mut total, mut count) = (queue.zeros(1)?, queue.zeros(1)?);
    let mut kept = queue.zeros::<i32>(LEN)?;
    // SAFETY: the code touches only its own element.
    unsafe { Map::new("x", "x += 1").run(&graph, (&mut x,))? };
    algo::inclusive_sum(&graph, &x, &mut sums)?;
    algo::sum_into(&graph, &sums, &mut total)?;
    // SAFETY: as above.
    unsafe { Compact::new("x", "x % 2").run_into(&graph, (&sums,), &mut kept, &mut count)? };
    assert_eq!(queue.download(&total)?, [0], "recording runs nothing");
    for (replays, odd) in [(1, LEN / 2), (2, 0), (3, LEN / 2)] {
        queue.replay(&graph)?;
        assert_eq!(queue.download(&total)?, [replays * (LEN * (LEN + 1) / 2) as i32]);
        assert_eq!(queue.download(&count)?, [odd]);
    }
    assert_eq!(queue.download(&kept.slice(..3)?)?, [3, 9, 15]);
    Ok(())
}

fn threads_and_queues_do_not_disturb_one_another(cx: &Context) -> Outcome {
    cx.skip_unless(!is_simulated(cx), "Oclgrind cannot run two kernels at once")?;
    together(6, |thread| {
        // Some share a queue, and so the scratch memory that it reuses.
        let queue = if thread % 2 == 0 { cx.queue().clone() } else { cx.device().queue()? };
        for value in (0..10).map(|round| 100 * thread as i32 + round) {
            let (x, mut sums) = (queue.upload(&vec![value; LEN])?, queue.zeros(LEN)?);
            algo::inclusive_sum(&queue, &x, &mut sums)?;
            assert_eq!(algo::sum(&queue, &x)?, value * LEN as i32);
            let expected: Vec<_> = (1..=LEN as i32).map(|count| count * value).collect();
            assert_same(&queue.download(&sums)?, &expected);
        }
        Ok(())
    })
}

fn a_kept_program_is_built_once_and_lets_its_device_close(cx: &Context) -> Outcome {
    let trace = ucl::Trace::new();
    let device = cx.open(cx.settings().trace(trace.clone()));
    let builds = || trace.profile().entries().iter().map(|entry| entry.count).sum::<u64>();
    let source = || Ok(Source::from_text("__kernel void nothing(void) {}"));
    together(4, |_| Ok(device.kept_program(&1_u32, source).map(drop)?))?;
    assert_eq!(builds(), 1);
    device.kept_program(&1_i32, source)?.kernel("nothing")?;
    assert_eq!(builds(), 2, "a key of another type is another key");

    let (queue, weak) = (device.queue()?, device.downgrade());
    assert_eq!(algo::sum(&queue, &queue.upload(&[4, 5])?)?, 9);
    drop((queue, device));
    assert!(weak.upgrade().is_none());
    Ok(())
}

fn indices_and_counts_pass_two_to_the_32(cx: &Context) -> Outcome {
    let (queue, len) = (cx.queue(), (1 << 32) + 70_001_u64);
    let has_room = cx.info().max_allocation.min(cx.device().free_memory()?) > 2 * len;
    cx.skip_unless(has_room, "the device cannot spare 8 GiB")?;
    cx.skip_unless(!cx.info().shares_host_memory || soaks(), "a CPU takes UCL_TEST_SOAK for it")?;
    let (mut x, mut indices) = (queue.zeros::<u8>(len as usize)?, queue.zeros::<u64>(4)?);
    let last = len as usize - 3..;
    // SAFETY: all of this code touches only its own element.
    unsafe {
        Map::new("x, len", "x = i + 2 == len ? 3 : 1").run(queue, (&mut x, len))?;
        assert_eq!(Reduce::<u64>::new("x", "x", Operator::sum()).run(queue, (&x,))?, len + 2);
        let marked = Compact::new("x", "x > 1 || i == 5").keeping("i");
        assert_eq!(marked.run(queue, (&x,), &mut indices)?, 2);
        let mut count = queue.zeros(1)?;
        Compact::new("x", "x").truncating().run_into(
            queue,
            (&x,),
            &mut queue.zeros::<u8>(0)?,
            &mut count,
        )?;
        assert_eq!(queue.download(&count)?, [len as usize]);
    }
    assert_eq!(queue.download(&indices)?, [5, len - 2, 0, 0]);
    assert_eq!(algo::argmax(queue, &x)? as u64, len - 2);
    assert_fails(algo::sum(queue, &x), ErrorKind::Overflow, &["does not fit `u8`"]);
    algo::wrapping::inclusive_sum_in_place(queue, &mut x)?;
    assert_eq!(queue.download(&x.slice(last)?)?, [len - 2, len + 1, len + 2].map(|sum| sum as u8));
    Ok(())
}
