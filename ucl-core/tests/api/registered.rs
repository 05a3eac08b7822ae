//! The library over another crate's backend, which does nothing and so allocates nothing.

use std::sync::atomic::Ordering;

use ucl::{DeviceInfo, ErrorKind, Local, Result, Settings, Shape};

use crate::ALLOCATIONS;
use crate::idle::{Idle, LAUNCHES, open};

#[test]
fn a_registered_backend_is_listed_and_opens_by_name() {
    assert_eq!(open(Settings::plain()).to_string(), "idle:0 (Idler)");
    assert!(ucl::devices().iter().any(|info| info.id == "idle:0"));
    assert!(ucl::open("idle:1").unwrap_err().to_string().contains("idle has idle:0 (Idler)"));
    // SAFETY: as in `open`.
    let again = unsafe { ucl::register(Idle) };
    assert!(again.unwrap_err().to_string().contains("cannot be called `idle`"));
}

#[test]
fn an_unlisted_kernel_with_local_memory_needs_a_block() -> Result<()> {
    let device = open(Settings::plain());
    // SAFETY: nothing reads the bytes.
    let program = unsafe { device.program_from_binary(b"code") }?;
    // SAFETY: nothing runs.
    let record = |name, shape| unsafe { device.graph().launch(&program.kernel(name)?, shape, ()) };
    record("plain", Shape::covering(8))?;
    record("tiled", Shape::covering(8).block(8))?;
    assert_eq!(record("tiled", Shape::covering(8)).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn a_uuid_has_the_standard_form() {
    let mut info = DeviceInfo::default();
    info.set_uuid(std::array::from_fn(|index| index as u8));
    assert_eq!(info.uuid.as_deref(), Some("00010203-0405-0607-0809-0a0b0c0d0e0f"));
}

#[test]
fn a_launch_makes_no_heap_allocation() -> Result<()> {
    let source = "__kernel void k(float a, __global const float *x, __global float *y, \
                  __local float *tile, uint n) { y[0] = a * x[n] + tile[0]; }";
    let device = open(Settings::plain());
    let (queue, other) = (device.queue()?, device.queue()?);
    let kernel = device.program_from_text(source).build()?.kernel("k")?;
    let (x, mut y, _busy) =
        (queue.zeros::<f32>(64)?, queue.zeros::<f32>(64)?, other.zeros::<u8>(1)?);
    let (shape, graph, mut bound) = (Shape::covering(60).block(32), device.graph(), kernel.bind());
    let tile = || Local::<f32>::new(32);
    bound.add_arg(2.0_f32)?.add_arg(&x)?.add_arg(&mut y)?.add_arg(tile())?.add_arg(1_u32)?;
    // SAFETY: nothing runs.
    unsafe { graph.launch_bound(bound.set_shape(shape)) }?;

    // SAFETY: nothing runs.
    let mut launch_in_each_way = |n: u32| unsafe {
        queue.launch(&kernel, shape, (2.0_f32, &x, &mut y, tile(), n))?;
        queue.launch(
            &kernel,
            shape,
            (2.0_f32, &x.slice(1..)?, &mut y.slice_mut(3..)?, tile(), n),
        )?;
        bound.set_arg(4, n)?.run(&queue)?;
        queue.replay(&graph)
    };
    launch_in_each_way(0)?;
    let before = ALLOCATIONS.get();
    (0..1000).try_for_each(&mut launch_in_each_way)?;
    assert_eq!((ALLOCATIONS.get() - before, LAUNCHES.load(Ordering::Relaxed)), (0, 4004));
    assert!(before > 0, "the allocator counts");
    Ok(())
}
