//! The pool: reuse in queue order, its figures and limits, and running out of memory.

use ucl::{Buffer, ErrorKind, Shape};

use super::common::{assert_waits, launch, warm_kernels};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    usage_counts_what_is_in_use_cached_and_at_peak,
    freed_block_waits_for_its_work_before_reuse,
    freed_pinned_block_waits_for_its_upload,
    limit_is_met_by_releasing_the_cache,
    small_buffer_fits_under_a_small_limit,
    trim_keeps_the_room_in_a_page_that_stays,
    out_of_memory_gives_the_sizes_and_does_no_harm,
    memory_stays_flat_over_a_million_allocations,
];

const MIB: usize = 1 << 20;

/// In use, cached and at peak, in MiB.
fn usage(cx: &Context) -> [f64; 3] {
    let usage = cx.device().pool().usage();
    [usage.in_use, usage.cached, usage.peak].map(|bytes| bytes as f64 / MIB as f64)
}

fn mebibytes(cx: &Context, count: usize) -> ucl::Result<Buffer<u8>> {
    cx.queue().zeros(count * MIB)
}

fn usage_counts_what_is_in_use_cached_and_at_peak(cx: &Context) -> Outcome {
    assert_eq!(usage(cx), [0.0; 3]);
    let (four, one) = (mebibytes(cx, 4)?, mebibytes(cx, 1)?);
    assert_eq!(usage(cx), [5.0, 0.0, 5.0]);
    drop(four);
    assert_eq!(usage(cx), [1.0, 4.0, 5.0]);
    let again = mebibytes(cx, 4)?;
    assert_eq!(usage(cx), [5.0, 0.0, 5.0]);
    drop((one, cx.queue().zeros::<u8>(10)?));
    cx.device().pool().trim()?;
    assert_eq!(usage(cx)[..2], [4.0, 0.0]);
    assert_same(&cx.queue().download(&again)?, &vec![0; 4 * MIB]);
    Ok(())
}

fn freed_block_waits_for_its_work_before_reuse(cx: &Context) -> Outcome {
    let ([_, add], first, second) = (warm_kernels(cx)?, cx.queue(), cx.device().queue()?);
    let (mut sum, mut freed) = (first.zeros::<i32>(1)?, first.zeros::<i32>(MIB)?);
    first.fill(&mut freed, 7)?;
    // With no room for another block, the next buffer has to be this one.
    let [in_use, cached, _] = usage(cx);
    cx.device().pool().set_limit(Some(((in_use + cached) * MIB as f64) as u64))?;
    let hold = cx.hold(first)?;
    launch!(first, add, Shape::exact(1), (&freed, &mut sum))?;
    drop(freed);
    let reused = second.zeros::<i32>(MIB)?;
    assert_waits(&second)?;
    drop(hold);
    assert_eq!([second.download(&sum)?, second.download(&reused.slice(..1)?)?], [[7], [0]]);
    Ok(())
}

fn freed_pinned_block_waits_for_its_upload(cx: &Context) -> Outcome {
    let (queue, mut buffer) = (cx.queue(), cx.queue().zeros::<i32>(1)?);
    let mut pinned = queue.pinned::<i32>(1)?;
    pinned.host_mut()?[0] = 7;
    let hold = cx.hold(queue)?;
    queue.copy(&pinned, &mut buffer)?;
    drop(pinned);
    queue.pinned::<i32>(1)?.host_mut()?[0] = 8;
    drop(hold);
    assert_eq!(queue.download(&buffer)?, [7]);
    Ok(())
}

fn limit_is_met_by_releasing_the_cache(cx: &Context) -> Outcome {
    let pool = cx.device().pool();
    pool.set_limit(Some(8 * MIB as u64))?;
    drop(mebibytes(cx, 6)?);
    let five = mebibytes(cx, 5)?;
    assert_eq!(usage(cx), [5.0, 0.0, 6.0]);
    assert_fails(mebibytes(cx, 4), ErrorKind::OutOfMemory, &["4 MiB", "5 MiB", "limited to 8 MiB"]);
    pool.set_limit(None)?;
    drop((five, mebibytes(cx, 4)?));
    assert_eq!(usage(cx), [0.0, 9.0, 9.0]);
    pool.set_limit(Some(0))?;
    assert_eq!(usage(cx), [0.0, 0.0, 9.0]);
    cx.device().pinned_pool().set_limit(Some(0))?;
    assert_fails(cx.queue().pinned::<u8>(1), ErrorKind::OutOfMemory, &["pinned", "limited"]);
    Ok(())
}

fn small_buffer_fits_under_a_small_limit(cx: &Context) -> Outcome {
    cx.device().pool().set_limit(Some(64 << 10))?;
    assert_eq!(cx.queue().download(&cx.queue().upload(&[1, 2])?)?, [1, 2]);
    Ok(())
}

fn trim_keeps_the_room_in_a_page_that_stays(cx: &Context) -> Outcome {
    let mut kept = Vec::new();
    for _ in 0..20 {
        kept.push(cx.queue().zeros::<u8>(100)?);
        drop(cx.queue().zeros::<u8>(MIB / 4)?);
        cx.device().pool().trim()?;
    }
    let [in_use, cached, _] = usage(cx);
    assert_eq!(in_use + cached, 2.0);
    drop(kept);
    cx.device().pool().trim()?;
    assert_eq!(usage(cx)[..2], [0.0; 2]);
    Ok(())
}

fn out_of_memory_gives_the_sizes_and_does_no_harm(cx: &Context) -> Outcome {
    let (queue, gibibytes) = (cx.queue(), (cx.info().total_memory >> 30) as usize + 2);
    let mut kept = mebibytes(cx, 3)?;
    queue.fill(&mut kept, 5)?;
    let phrases = [cx.id(), &format!("allocate {gibibytes} GiB"), "are free", "3 MiB are held"];
    assert_fails(queue.zeros::<u8>(gibibytes << 30), ErrorKind::OutOfMemory, &phrases);
    let mut copy = mebibytes(cx, 3)?;
    queue.copy(&kept, &mut copy)?;
    assert_same(&queue.download(&copy)?, &vec![5; 3 * MIB]);
    Ok(())
}

fn memory_stays_flat_over_a_million_allocations(cx: &Context) -> Outcome {
    let (mut alive, mut random) = ([const { None }; 16], fastrand::Rng::with_seed(1));
    for _ in 0..1_000_000 {
        let (slot, len) = (random.usize(..16), random.usize(..MIB) >> random.u8(..16));
        // SAFETY: nothing reads it.
        alive[slot] = Some(unsafe { cx.queue().uninit::<u8>(len)? });
    }
    drop(alive);
    // Without reuse the sizes would add up to 60 GiB.
    let [in_use, cached, peak] = usage(cx);
    assert!(in_use == 0.0 && peak <= 17.0 && cached <= 128.0, "{in_use}, {cached}, {peak} MiB");
    Ok(())
}
