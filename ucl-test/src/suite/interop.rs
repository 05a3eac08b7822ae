//! Sharing memory and queues with other libraries, and the element types of other crates.

use std::ptr::null_mut;

use half::f16;
use ndarray::{Array2, array, s};
use num_complex::{Complex32, Complex64};
use ucl::{ErrorKind, Shape};

use super::common::{self, assert_waits, count, launch, releasing, warm_kernels};
use super::drivers::{driver, opencl_binary, opencl_device};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    foreign_memory_is_used_and_never_freed,
    foreign_queue_is_used_and_never_destroyed,
    foreign_kernel_takes_overlapping_views_that_drop_during_a_pause,
    lent_memory_is_ordered_on_both_sides,
    vectors_are_pinned_where_they_are,
    dropping_borrowed_memory_waits_for_its_work,
    strided_arrays_move_in_row_major_order,
    half_and_complex_numbers_reach_kernels,
];

/// Another library that works on the device under test.
struct Other<'a>(&'a Context);

impl<'a> Other<'a> {
    fn new(cx: &'a Context) -> Outcome<Self> {
        let is_known = ["cuda", "opencl", "host"].iter().any(|name| cx.is_on(name));
        cx.skip_unless(is_known, "the suite cannot call this backend's driver")?;
        if cx.is_on("cuda") {
            driver!(cuCtxSetCurrent(cx.device().raw_context().expect("the device has a context") => usize));
        }
        Ok(Self(cx))
    }

    /// Calls `with` on the handle of a copy of `values`, which it then frees.
    fn with_memory(&self, values: &mut [i32], with: impl Fn(usize) -> Outcome) -> Outcome {
        let (bytes, start, mut handle) = (size_of_val(values), values.as_mut_ptr(), 0);
        if self.0.is_on("cuda") {
            driver!(cuMemAlloc_v2(&raw mut handle => *mut usize, bytes => usize));
            driver!(cuMemcpyHtoD_v2(handle => usize, start => *mut i32, bytes => usize));
            driver!(cuCtxSynchronize());
            with(handle)?;
            driver!(cuMemFree_v2(handle => usize));
        } else if self.0.is_on("opencl") {
            const CL_MEM_COPY_HOST_PTR: u64 = 1 << 5;
            handle = driver!(clCreateBuffer(
                self.0.device().raw_context().expect("the device has a context") => usize, CL_MEM_COPY_HOST_PTR => u64, bytes => usize,
                start => *mut i32, null_mut() => *mut i32,
            ) -> usize);
            with(handle)?;
            driver!(clReleaseMemObject(handle => usize));
        } else {
            with(start.expose_provenance())?;
        }
        Ok(())
    }

    /// Sets one element, in the order of `queue` if there is one.
    fn set(&self, queue: Option<usize>, memory: ucl::RawMemory, value: i32) -> Outcome {
        let (handle, offset) = (memory.handle, memory.offset);
        match queue {
            Some(queue) if self.0.is_on("cuda") => {
                driver!(cuMemsetD32Async(handle => usize, value => i32, 1 => usize, queue => usize));
            }
            Some(queue) => driver!(clEnqueueFillBuffer(
                queue => usize, handle => usize, &value => *const i32, 4 => usize, offset => usize,
                4 => usize, 0 => u32, 0 => usize, 0 => usize,
            )),
            // SAFETY: with no raw queue, lent memory is the host's and is ready.
            None => unsafe { std::ptr::with_exposed_provenance_mut::<i32>(handle).write(value) },
        }
        Ok(())
    }
}

fn foreign_memory_is_used_and_never_freed(cx: &Context) -> Outcome {
    let (other, append) = (Other::new(cx)?, common::kernel(cx, "append")?);
    other.with_memory(&mut [1, 2, 3], |handle| {
        // SAFETY: the handle has three elements, and outlives each buffer.
        let wrap = |handle| unsafe { cx.device().wrap_buffer::<i32>(handle, 3) };
        let mut wrapped = wrap(handle)?;
        launch!(cx.queue(), append, Shape::exact(2), (4, wrapped.slice_mut(1..)?))?;
        drop(wrapped);
        cx.device().pool().trim()?;
        assert_eq!(cx.queue().download(&wrap(handle)?)?, [1, 24, 34]);
        assert_fails(wrap(0), ErrorKind::Invalid, &["null"]);
        Ok(())
    })
}

fn foreign_queue_is_used_and_never_destroyed(cx: &Context) -> Outcome {
    // SAFETY: the handle outlives each queue, or the device refuses it unseen.
    let wrap = |handle| unsafe { cx.device().wrap_queue(handle) };
    if !cx.info().capabilities.raw_queues {
        assert_fails(wrap(1), ErrorKind::Unsupported, &["queues"]);
        return cx.skip("the device has no queues of a driver");
    }
    let (append, mut x, mut handle) = (common::kernel(cx, "append")?, cx.queue().upload(&[1])?, 0);
    Other::new(cx)?;
    if cx.is_on("cuda") {
        driver!(cuStreamCreate(&raw mut handle => *mut usize, 1 => u32));
    } else {
        handle = driver!(clCreateCommandQueue(
            cx.device().raw_context().expect("the device has a context") => usize, opencl_device(cx.device())? => usize, 0 => u64,
            null_mut() => *mut i32,
        ) -> usize);
    }
    for digit in [2, 3] {
        let queue = wrap(handle)?;
        assert_eq!(queue.lend(|lender| Ok(lender.raw_queue()))?, Some(handle));
        launch!(queue, append, Shape::exact(1), (digit, &mut x))?;
    }
    match cx.is_on("cuda") {
        true => driver!(cuStreamDestroy_v2(handle => usize)),
        false => driver!(clReleaseCommandQueue(handle => usize)),
    }
    assert_eq!(cx.queue().download(&x)?, [123]);
    Ok(())
}

/// OpenCL leaves sub-buffers that overlap to the driver, and a foreign kernel can get a view no other way.
fn foreign_kernel_takes_overlapping_views_that_drop_during_a_pause(cx: &Context) -> Outcome {
    cx.only_on("opencl")?;
    let source =
        "kernel void k(global int *late, global int *early, global int *whole, global int *out) {
                      late[0] = 7; early[257] = 8; whole[514] = 9;
                      out[0] = early[256] + whole[513] + late[2] + late[3];
                  }";
    let program = super::saved::load(cx.device(), &opencl_binary(cx.device(), source)?)?;
    let (kernel, queue) = (program.kernel("k")?, cx.queue());
    let (kept, dropped) = (queue.upload(&[100; 1024])?, queue.upload(&[1000; 1024])?);
    let mut out = queue.zeros::<i32>(1)?;
    let mut run = |x: &ucl::Buffer<i32>| -> Outcome {
        let arguments = (x.slice(512..)?, x.slice(256..)?, x, &mut out);
        Ok(launch!(queue, kernel, Shape::exact(1), arguments)?)
    };
    run(&kept)?;
    assert_eq!(queue.download(&kept)?[511..516], [100, 7, 8, 9, 100]);
    let hold = cx.hold(queue)?;
    run(&dropped)?;
    drop((dropped, kernel, program));
    drop(hold);
    assert_eq!(queue.download(&out)?, [1024]);
    Ok(())
}

fn lent_memory_is_ordered_on_both_sides(cx: &Context) -> Outcome {
    let (other, [append, _]) = (Other::new(cx)?, warm_kernels(cx)?);
    let (before, lending, after) = (cx.queue(), cx.device().queue()?, cx.device().queue()?);
    let mut x = before.upload(&[1, 1, 1])?;
    let hold = cx.hold(before)?;
    launch!(before, append, Shape::exact(3), (2, &mut x))?;
    let seen = releasing(hold, || -> Outcome<_> {
        lending.lend(|lender| {
            let memory = lender.write(&mut x.slice_mut(1..)?)?;
            Ok(other.set(lender.raw_queue(), memory, 7))
        })??;
        launch!(after, append, Shape::exact(3), (3, &mut x))?;
        Ok(after.download(&x)?)
    })?;
    assert_eq!(seen, [123, 73, 123]);
    Ok(())
}

fn vectors_are_pinned_where_they_are(cx: &Context) -> Outcome {
    let (queue, mut all) = (cx.queue(), Vec::new());
    // The small ones are likely to share a page.
    for values in [0, 3, 3, 3, 100_001].map(count) {
        let (start, len) = (values.as_ptr(), values.len());
        let mut pinned = cx.device().pin(values)?;
        assert!(len == 0 || pinned.host()?.as_ptr() == start);
        let mut buffer = queue.zeros::<i32>(len)?;
        queue.copy(&pinned, &mut buffer)?;
        assert_same(&queue.download(&buffer)?, &count(len));
        queue.fill(&mut buffer, 9)?;
        queue.copy(&buffer, &mut pinned)?;
        assert_same(&pinned.host()?, &vec![9; len]);
        all.push(pinned);
    }
    Ok(())
}

fn dropping_borrowed_memory_waits_for_its_work(cx: &Context) -> Outcome {
    let (queue, mut own) = (cx.queue(), vec![0; 3]);
    let buffer = queue.upload(&[4, 5, 6])?;
    // SAFETY: `own` is left alone until this is dropped.
    let mut pinned = unsafe { cx.device().pin_raw(own.as_mut_ptr(), 3)? };
    let hold = cx.hold(queue)?;
    queue.copy(&buffer, &mut pinned)?;
    assert_waits(queue)?;
    let seen = releasing(hold, || {
        drop(pinned);
        own.clone()
    });
    assert_eq!(seen, [4, 5, 6]);
    Ok(())
}

fn strided_arrays_move_in_row_major_order(cx: &Context) -> Outcome {
    let (queue, values) = (cx.queue(), array![[1, 2, 3], [4, 5, 6]]);
    assert_eq!(queue.download(&queue.upload_array(&values.t())?)?, [1, 4, 2, 5, 3, 6]);
    assert_eq!(queue.download(&queue.upload_array(&values.slice(s![..;-1, ..;2]))?)?, [4, 6, 1, 3]);
    let (mut matrix, mut wide) = (queue.matrix::<i32>(2, 3)?, Array2::zeros((2, 5)));
    queue.write_array(&values, &mut matrix)?;
    queue.read_array(&matrix, &mut wide.slice_mut(s![.., ..;2]))?;
    assert_eq!(wide, array![[1, 0, 2, 0, 3], [4, 0, 5, 0, 6]]);
    let transposed = queue.write_array(&values.t(), &mut matrix);
    assert_fails(transposed, ErrorKind::Invalid, &["[3, 2]", "2 x 3"]);
    queue.write_array(&values.clone().insert_axis(ndarray::Axis(2)), &mut matrix)?;
    let deeper = queue.write_array(&values.t().insert_axis(ndarray::Axis(2)), &mut matrix);
    assert_fails(deeper, ErrorKind::Invalid, &["[3, 2, 1]", "2 x 3"]);
    Ok(())
}

fn half_and_complex_numbers_reach_kernels(cx: &Context) -> Outcome {
    let source =
        "__kernel void turn(__global const half *scales, float2 shift, __global float2 *z) {
        size_t i = get_global_id(0);
        z[i] = vload_half(i, scales) * (float2)(-z[i].y, z[i].x) + shift;
    }";
    let (queue, turn) = (cx.queue(), cx.build(source)?.kernel("turn")?);
    let (mut scales, mut z) = (queue.zeros::<f16>(2)?, queue.zeros::<Complex32>(2)?);
    queue.write_cast(&[0.5_f32, -2.0], &mut scales)?;
    queue.write_cast(&[Complex64::new(2.0, 4.0), Complex64::new(1.0, -1.0)], &mut z)?;
    let shift = Complex32::new(10.0, 20.0);
    launch!(queue, turn, Shape::exact(2), (&scales, shift, &mut z))?;
    assert_eq!(queue.download(&z)?, [Complex32::new(8.0, 21.0), Complex32::new(8.0, 18.0)]);
    let bits = launch!(queue, turn, Shape::exact(2), (scales.view().cast::<u16>()?, shift, &mut z));
    assert_fails(bits, ErrorKind::Argument, &["half", "`u16`"]);
    Ok(())
}
