//! Transfers of ordinary slices, at sizes around each point where they change their method.
//!
//! Each direction is checked against pinned memory, which is never staged.

use ucl::{Memory, Queue};

use super::common::{count, noise, together};
use super::rules::rig::staged;
use crate::{Context, Outcome, assert_same};

cases![
    bytes_arrive_at_every_size,
    cast_elements_arrive_at_every_size,
    blocks_of_matrices_arrive,
    cast_blocks_of_matrices_arrive,
    many_small_writes_keep_their_own_values,
    many_queues_need_the_staging_memory_of_one,
    threads_that_transfer_at_once_keep_their_own_values,
    paused_queue_holds_up_no_other_transfer,
    large_copy_crosses_devices,
];

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// A queue that stages, as a GPU's does, even if the device shares the host's memory.
fn staging(cx: &Context) -> Outcome<Queue> {
    if !cx.info().shares_host_memory {
        return Ok(cx.queue().clone());
    }
    Ok(staged(cx).device(cx.settings()).queue()?)
}

/// The elements of `from`, by a way that shares no code with staging.
fn through_pinned<T: ucl::Pod>(
    queue: &Queue,
    from: &impl Memory<Element = T>,
    len: usize,
) -> Outcome<Vec<T>> {
    let mut pinned = queue.pinned(len)?;
    queue.copy(from, &mut pinned)?;
    Ok(pinned.host()?.to_vec())
}

fn bytes_arrive_at_every_size(cx: &Context) -> Outcome {
    let (queue, bytes) = (&staging(cx)?, noise(51 * MIB));
    let edges = [2, 64, 32 * KIB, 64 * KIB, 256 * KIB, MIB, 2 * MIB, 4 * MIB];
    let sizes = edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1]);
    for (skew, len) in sizes.chain([16 * MIB - 1, 16 * MIB + 1, 50 * MIB + 3]).enumerate() {
        let (sent, mut buffer) = (&bytes[skew..skew + len], queue.zeros::<u8>(len + 2)?);
        queue.write(sent, &mut buffer.slice_mut(1..=len)?)?;
        let expected = [&[0], sent, &[0]].concat();
        assert_same(&through_pinned(queue, &buffer, len + 2)?, &expected);
        let mut received = vec![0; len + 2];
        queue.read(&buffer.slice(1..=len)?, &mut received[1..=len])?;
        assert_same(&received, &expected);
    }
    Ok(())
}

fn cast_elements_arrive_at_every_size(cx: &Context) -> Outcome {
    let (queue, most) = (cx.queue(), 9 * MIB / 8);
    let (doubles, singles): (Vec<f64>, Vec<f32>) = (0..most).map(|n| (n as f64, n as f32)).unzip();
    let edges = [8, 32 * KIB, 256 * KIB, MIB, 2 * MIB];
    for len in edges.into_iter().flat_map(|edge| [edge / 4 - 1, edge / 4 + 1]).chain([most - 1]) {
        let (mut buffer, mut received) = (queue.zeros::<f32>(len)?, vec![-1.0; len]);
        queue.write_cast(&doubles[1..=len], &mut buffer)?;
        assert_same(&through_pinned(queue, &buffer, len)?, &singles[1..=len]);
        queue.read_cast(&buffer, &mut received)?;
        assert_same(&received, &doubles[1..=len]);
    }
    Ok(())
}

fn blocks_of_matrices_arrive(cx: &Context) -> Outcome {
    let queue = &staging(cx)?;
    for (rows, columns) in [(3, 5), (1000, 301), (1700, 3001), (2, 2 * MIB + 5), (9, 2 * MIB - 1)] {
        let (bytes, mut matrix) = (noise(rows * columns), queue.matrix(rows + 1, columns + 3)?);
        queue.write(&bytes, &mut matrix.block_mut(1.., 3..)?)?;
        let mut expected = vec![0; columns + 3];
        bytes.chunks(columns).for_each(|row| expected.extend_from_slice(&[&[0; 3], row].concat()));
        assert_same(&through_pinned(queue, &matrix, expected.len())?, &expected);
        assert_same(&queue.download(&matrix.block(1.., 3..)?)?, &bytes);
    }
    Ok(())
}

/// The elements have 12 and 24 bytes, which divide no slot.
fn cast_blocks_of_matrices_arrive(cx: &Context) -> Outcome {
    let queue = cx.queue();
    for (rows, columns) in [(3, 5), (301, 299), (2, 100_003)] {
        let singles: Vec<_> = (0..rows * columns).map(|n| [n as f32, 0.5, -1.0]).collect();
        let doubles: Vec<_> = (0..rows * columns).map(|n| [n as f64, 0.5, -1.0]).collect();
        let mut matrix = queue.matrix::<[f64; 3]>(rows, columns + 1)?;
        let mut pinned = queue.pinned_matrix::<[f32; 3]>(rows, columns + 2)?;
        queue.write_cast(&singles, &mut matrix.block_mut(.., 1..)?)?;
        assert_same(&through_pinned(queue, &matrix.block(.., 1..)?, doubles.len())?, &doubles);
        queue.copy_cast(&matrix.block(.., 1..)?, &mut pinned.block_mut(.., 2..)?)?;
        assert_same(&queue.download(&pinned.block(.., 2..)?)?, &singles);
    }
    Ok(())
}

fn many_small_writes_keep_their_own_values(cx: &Context) -> Outcome {
    let (queue, values) = (cx.queue(), count(3 * MIB));
    let mut buffer = queue.zeros::<i32>(values.len())?;
    // Nothing waits between them, and together they go round the slots more than once.
    for (part, mut view) in values.chunks(1001).zip(buffer.view_mut().chunks(1001)?) {
        queue.write(part, &mut view)?;
    }
    assert_same(&through_pinned(queue, &buffer, values.len())?, &values);
    Ok(())
}

fn many_queues_need_the_staging_memory_of_one(cx: &Context) -> Outcome {
    let device = staged(cx).device(cx.settings());
    let (bytes, pool) = (noise(9 * MIB), device.pinned_pool());
    let queues = (0..64).map(|_| device.queue()).collect::<ucl::Result<Vec<_>>>()?;
    let mut buffer = queues[0].zeros(bytes.len())?;
    for queue in &queues {
        queue.write(&[7], &mut buffer.slice_mut(..1)?)?;
    }
    // With slots of their own, so many would pass the bound twice over.
    for queue in &queues[..12] {
        queue.write(&bytes, &mut buffer)?;
    }
    assert_same(&queues[0].download(&buffer)?, &bytes);
    assert!((1..=48 * MIB as u64).contains(&pool.usage().peak), "{:?}", pool.usage());
    pool.trim()?;
    assert_eq!((pool.usage().in_use, pool.usage().cached), (0, 0));
    Ok(())
}

fn threads_that_transfer_at_once_keep_their_own_values(cx: &Context) -> Outcome {
    let (device, bytes) = (staging(cx)?.device().clone(), noise(6 * MIB));
    together(8, |thread| {
        let queue = device.queue()?;
        for len in [100, 5 * MIB, 300 * KIB, 70 * KIB, 3 * MIB] {
            let sent = &bytes[thread..thread + len];
            assert_same(&queue.download(&queue.upload(sent)?)?, sent);
        }
        Ok(())
    })
}

fn paused_queue_holds_up_no_other_transfer(cx: &Context) -> Outcome {
    let (free, bytes) = (staging(cx)?, noise(40 * MIB));
    let paused = free.device().queue()?;
    let (mut behind, mut beside) = (free.zeros(bytes.len())?, free.zeros(bytes.len())?);
    free.finish()?;
    let hold = cx.hold(&paused)?;
    paused.write(&bytes, &mut behind)?;
    free.write(&bytes, &mut beside)?;
    assert_same(&free.download(&beside)?, &bytes);
    drop(hold);
    assert_same(&paused.download(&behind)?, &bytes);
    Ok(())
}

fn large_copy_crosses_devices(cx: &Context) -> Outcome {
    let (far, (rows, columns)) = (cx.open(cx.settings()).queue()?, (65, MIB + 1));
    let (bytes, mut there) = (noise(rows * columns), far.matrix::<u8>(rows, columns)?);
    cx.queue().copy(&cx.queue().upload(&bytes)?, &mut there)?;
    assert_same(&far.download(&there)?, &bytes);
    Ok(())
}
