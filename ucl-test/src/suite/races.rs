//! What the checking mode finds on the host alone, beyond the [faulty kernels](crate::faulty): what
//! it leaves alone, and how it follows unwritten memory through the library's own work.

use ucl::algo::Map;
use ucl::{ErrorKind, Queue, Shape};

use super::common::launch;
use crate::{Context, Outcome, assert_fails};

cases![
    benign_kernels_pass_with_their_results,
    arguments_that_share_memory_race,
    report_is_the_same_in_each_run,
    unwritten_memory_is_followed_through_the_librarys_work,
    map_may_skip_an_unwritten_output_but_not_read_it,
];

const KERNELS: &str = "
    kernel void sum(global const int *x, global int *total) { atomic_add(total, x[get_global_id(0)]); }
    kernel void shift(global const int *from, global int *to) { to[get_global_id(0)] = from[get_global_id(0)]; }
    kernel void last(global int *x) { if (get_global_id(0) % 1000 == 700) *x = get_global_id(0); }";

fn checking(cx: &Context) -> Outcome<Queue> {
    cx.only_on("host")?;
    Ok(cx.open(cx.settings().checking(true)).queue()?)
}

fn benign_kernels_pass_with_their_results(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    let program = queue.device().program_from_text(include_str!("kernels/benign.cl")).build()?;
    let results = [
        ("atomics", 2 * 256),
        ("swap_loop", 3 * 256),
        ("equal_values", 64),
        ("equal_structs_with_other_padding", 7),
        ("padding_and_fourth_lanes", 1 + 2 + 10),
        ("half_set_copies", 11),
        ("loaded_and_not_needed", 12),
        ("neighbouring_bytes_and_lanes", 13 + 1),
        ("minus_one", -2),
        ("early_returns", 15 + 16 + 17),
        ("other_ways_to_return", 39),
        ("in_place_through_a_tile", 63),
        ("sub_groups", 32),
        ("lock", 2 * 256),
        ("last_block_sums", 3 * 64),
        ("messages_and_signals", 5),
        ("group_copies", 62),
        ("stack_used_again", -3),
    ];
    assert_eq!(results.len(), program.signatures().len());
    for (name, result) in results {
        // SAFETY: the kernels use no element that they have not written.
        let (mut x, mut y) = (queue.zeros::<i32>(256)?, unsafe { queue.uninit::<i32>(256)? });
        launch!(queue, program.kernel(name)?, Shape::grid(4).block(64), (&mut x, &mut y))?;
        assert_eq!(queue.download(&x)?[0], result, "{name}");
    }
    Ok(())
}

fn arguments_that_share_memory_race(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    let shift = queue.device().program_from_text(KERNELS).build()?.kernel("shift")?;
    let x = queue.upload(&[1, 2, 3, 4])?;
    launch!(queue, shift, Shape::exact(4), (&x, &x))?;
    let overlapping = launch!(queue, shift, Shape::exact(3), (x.slice(1..)?, x.slice(..3)?));
    let report = "(1, 0, 0) of shift wrote to[1], which work-item (0, 0, 0) read";
    assert_fails(overlapping, ErrorKind::Check, &[report]);
    assert_fails(queue.download(&x), ErrorKind::Check, &["failed work wrote"]);
    Ok(())
}

fn report_is_the_same_in_each_run(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    let last = queue.device().program_from_text(KERNELS).build()?.kernel("last")?;
    for _ in 0..10 {
        let shape = Shape::grid(4096).block(64);
        let report = "(1700, 0, 0) of last wrote x[0], which work-item (700, 0, 0) wrote";
        assert_fails(
            launch!(queue, last, shape, (&mut queue.zeros::<i32>(1)?,)),
            ErrorKind::Check,
            &[report],
        );
    }
    Ok(())
}

fn unwritten_memory_is_followed_through_the_librarys_work(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    let program = queue.device().program_from_text(KERNELS).build()?;
    let (sum, shift) = (program.kernel("sum")?, program.kernel("shift")?);
    let first_unwritten = |x: ucl::View<'_, i32>| -> Outcome<Option<usize>> {
        let shape = Shape::exact(x.len());
        let Err(error) = launch!(queue, sum, shape, (x, &mut queue.zeros::<i32>(1)?)) else {
            return Ok(None);
        };
        let text = error.to_string();
        let index =
            text.split_once("read x[").and_then(|it| it.1.split_once("], which nothing wrote"));
        Ok(Some(index.and_then(|it| it.0.parse().ok()).ok_or(error)?))
    };
    // Each writes -1, which looks just like poison.
    drop(queue.upload(&[-1; 64])?);
    // SAFETY: the checking mode writes them.
    let fresh = |len| unsafe { queue.uninit::<i32>(len) };
    let mut x = fresh(64)?;
    assert_eq!(first_unwritten(x.view())?, Some(0), "from the pool");
    queue.write(&[-1; 3], &mut x.slice_mut(..3)?)?;
    assert_eq!(first_unwritten(x.view())?, Some(3), "an upload");
    queue.fill(&mut x.slice_mut(3..20)?, -1)?;
    assert_eq!(first_unwritten(x.slice(10..)?)?, Some(10), "a fill, through a view");
    launch!(queue, shift, Shape::exact(5), (&queue.upload(&[-1; 5])?, x.slice_mut(20..)?))?;
    assert_eq!(first_unwritten(x.view())?, Some(25), "a kernel");
    let graph = queue.device().graph();
    graph.fill(&mut x.slice_mut(25..30)?, -1)?;
    assert_eq!(first_unwritten(x.view())?, Some(25), "a graph that has not run");
    queue.replay(&graph)?;
    assert_eq!(first_unwritten(x.view())?, Some(30), "a graph");

    let mut copy = queue.zeros::<i32>(40)?;
    queue.copy(&x.slice(24..)?, &mut copy)?;
    assert_eq!(first_unwritten(copy.view())?, Some(6), "a copy");
    copy.resize(&queue, 50)?;
    assert_eq!(first_unwritten(copy.view())?, Some(6), "resizing");
    assert_eq!(first_unwritten(copy.slice(40..)?)?, None, "its new zeros");
    let mut matrix = queue.memory_builder().padded_rows().matrix::<i32>(4, 10)?;
    queue.copy(&x.slice(..40)?, &mut matrix)?;
    queue.copy(&matrix, &mut copy.slice_mut(5..45)?)?;
    assert_eq!(first_unwritten(copy.view())?, Some(35), "the rows of a matrix");

    // SAFETY: likewise.
    let mut pinned = unsafe { queue.pinned_uninit::<i32>(64)? };
    pinned.host_mut()?[..50].fill(-1);
    queue.copy(&pinned, &mut x)?;
    assert_eq!(first_unwritten(x.view())?, Some(50), "a guard");
    queue.call_with(&mut pinned, |values| {
        values.fill(-1);
        Ok(())
    })?;
    queue.copy(&pinned, &mut x)?;
    assert_eq!(first_unwritten(x.view())?, None, "a host function");

    let mut large = fresh(1 << 15)?;
    queue.write(&vec![-1; 30_000], &mut large.slice_mut(..30_000)?)?;
    assert_eq!(first_unwritten(large.view())?, Some(30_000), "an upload with no staging");
    Ok(())
}

fn map_may_skip_an_unwritten_output_but_not_read_it(cx: &Context) -> Outcome {
    let queue = checking(cx)?;
    // SAFETY: the checking mode writes it.
    let (x, mut y) = (queue.upload(&[1, 0, 3])?, unsafe { queue.uninit::<i32>(3)? });
    // SAFETY: the code reaches only its own elements.
    let mut map = |code| unsafe { Map::new("x, y", code).run(&queue, (&x, &mut y)) };
    map("if (x) y = 2 * x")?;
    map("if (x) y += x")?;
    assert_fails(
        map("y += x"),
        ErrorKind::Check,
        &["[1], which nothing wrote, and used it at <expression>"],
    );
    Ok(())
}
