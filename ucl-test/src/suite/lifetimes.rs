//! Life in a larger program: many threads, and an exit at any time.

use ucl::Shape;

use super::common::{self, launch, together, warm_kernels};
use crate::{Context, Outcome};

cases![
    threads_list_open_build_and_launch_at_once,
    threads_share_one_kernel_queue_and_buffer,
    process_exits_cleanly_with_work_pending,
];

const THREADS: usize = 16;

fn threads_list_open_build_and_launch_at_once(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        // Only in a new process do the threads also race to load the drivers.
        return cx.subprocess("fresh").run().map(drop);
    }
    together(THREADS, |_| {
        assert!(ucl::devices().iter().any(|info| info.id == cx.id()));
        let program = ucl::open(cx.id())?.program(&common::source()).build()?;
        common::check_saxpy(&program.kernel("saxpy")?)
    })
}

fn threads_share_one_kernel_queue_and_buffer(cx: &Context) -> Outcome {
    let ([_, add], total) = (warm_kernels(cx)?, cx.queue().zeros::<i32>(1)?);
    together(THREADS, |index| {
        let index = index as i32;
        let queue = if index % 2 == 0 { cx.queue().clone() } else { cx.device().queue()? };
        let mut own = queue.zeros::<i32>(1)?;
        for _ in 0..50 {
            let term = queue.upload(&[index])?;
            launch!(queue, add, Shape::exact(1), (&term, &mut own))?;
            launch!(queue, add, Shape::exact(1), (&term, &total))?;
        }
        assert_eq!(queue.download(&own)?, [50 * index]);
        Ok(())
    })?;
    assert_eq!(cx.queue().download(&total)?, [50 * (0..THREADS as i32).sum::<i32>()]);
    Ok(())
}

fn process_exits_cleanly_with_work_pending(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        return cx.subprocess("leaving").run().map(|said| assert_eq!(said.trim(), "submitted"));
    }
    let ([append, _], mut x) = (warm_kernels(cx)?, cx.queue().zeros::<i32>(1)?);
    for _ in 0..200 {
        launch!(cx.queue(), append, Shape::exact(1), (0, &mut x))?;
    }
    println!("submitted");
    std::process::exit(0)
}
