//! A program that uses every feature, in scenes that each check their results.

use ucl::algo::{self, Map};
use ucl::flow::{Pipeline, Stage, Tasks};
use ucl::tune::Tuner;
use ucl::{Addressing, Buffer, Device, Result, Sampler, Settings, Shape, Source};

use super::rig::{Kernels, SOURCE, blended, mixed};
use crate::suite::common::launch;

pub(crate) type Scene = fn(&Device) -> Result<()>;

/// The scenes on the core's own types.
pub(crate) const CORE: &[Scene] = &[
    timers_and_events,
    graphs,
    pinned_matrices_and_host_functions,
    mirrored_arrays_and_casts,
    managed_memory,
    images,
    large_transfers,
    another_device,
    foreign_handles,
    programs,
];

/// Those of them that take another path if the device has a memory of its own.
pub(crate) const TRANSFERS: &[Scene] =
    &[mirrored_arrays_and_casts, large_transfers, another_device];

/// The scenes on what is built over the core.
pub(crate) const LAYERS: &[Scene] = &[algorithms, tasks, pipeline, tuning];

fn timers_and_events(device: &Device) -> Result<()> {
    let (kernels, timed) = (Kernels::build(device)?, device.queue_builder().timed().build()?);
    let (other, mut x) = (device.queue_builder().non_blocking().build()?, timed.upload(&[1, 2])?);
    let mut timer = timed.timer()?;
    timer.start()?;
    let progress = timed.track(|queue| kernels.mix(queue, x.view_mut(), 3))?;
    timer.stop()?;
    progress.status()?;
    other.wait_for(progress.end())?;
    timer.total()?;
    x.resize(&other, 3)?;
    assert_eq!(device.null_queue()?.download(&x)?, [mixed(1, 3), mixed(2, 3), 0]);
    device.free_memory()?;
    device.finish()
}

fn graphs(device: &Device) -> Result<()> {
    let (kernels, one, two) = (Kernels::build(device)?, device.queue()?, device.default_queue()?);
    let (mut x, mut y, mut z) = (one.upload(&[1_u32, 2])?, two.zeros(2)?, two.zeros(3)?);
    let (mut graph, mut bound) = (device.graph(), kernels.mix.bind());
    bound.add_arg(&mut x)?.add_arg(4_u32)?.set_shape(Kernels::shape(2));
    // SAFETY: there is one item for each element.
    let node = unsafe { graph.launch_bound(&bound) }?;
    kernels.blend(&graph, x.view(), y.view_mut())?;
    graph.fill(&mut z, 7)?;
    graph.copy(&y, &mut z.slice_mut(1..)?)?;
    two.replay(&graph)?;
    // SAFETY: any salt will do.
    unsafe { graph.set_arg(node, 1, 5_u32) }?;
    one.replay(&graph)?;
    drop(graph);
    let expected = |x| blended(mixed(mixed(x, 4), 5), blended(mixed(x, 4), 0));
    assert_eq!(two.download(&z)?, [7, expected(1), expected(2)]);
    Ok(())
}

fn pinned_matrices_and_host_functions(device: &Device) -> Result<()> {
    let (queue, null) = (device.queue()?, device.null_queue()?);
    let (mut pinned, own) = (queue.pinned(2)?, device.pin(vec![6_u32, 7])?);
    let mut matrix = queue.matrix(2, 1)?;
    queue.copy(&own, &mut matrix)?;
    drop(own);
    matrix.resize(&queue, 3, 2)?;
    null.copy(&matrix.block(..2, ..1)?, &mut pinned)?;
    queue.call_with(&mut pinned, |values| {
        values.reverse();
        Ok(())
    })?;
    assert_eq!(*pinned.host()?, [7, 6]);
    Ok(())
}

fn mirrored_arrays_and_casts(device: &Device) -> Result<()> {
    let (kernels, queue) = (Kernels::build(device)?, device.queue()?);
    let mut mirrored = queue.mirrored::<u32, u32>(1)?;
    mirrored.host_mut()?[0] = 8;
    mirrored.update_device(&queue, ..)?;
    kernels.mix(&queue, mirrored.view_mut(), 9)?;
    mirrored.update_host(&queue, ..)?;
    mirrored.resize(&queue, 2)?;
    assert_eq!(*mirrored.host()?, [mixed(8, 9), 0]);

    let mut narrowed = queue.mirrored_matrix::<f64, f32>(2, 1)?;
    queue.write_cast(&[0.5_f64, 1.5], &mut narrowed.view_mut())?;
    narrowed.update_host(&queue, .., ..)?;
    assert_eq!(narrowed.host()?[0], 0.5);
    Ok(())
}

fn managed_memory(device: &Device) -> Result<()> {
    let abilities = device.info().capabilities;
    // Margins would make it many times larger.
    if !abilities.managed_memory || device.is_checking() {
        return Ok(());
    }
    let (kernels, queue) = (Kernels::build(device)?, device.queue()?);
    let mut managed = queue.managed(1)?;
    queue.prefetch_to_device(&managed)?;
    kernels.mix(&queue, managed.view_mut(), 2)?;
    if abilities.managed_host_access || device.info().shares_host_memory {
        managed.host_mut()?[0] += 1;
        assert_eq!(queue.download(&managed)?, [3]);
    }
    queue.finish()
}

fn images(device: &Device) -> Result<()> {
    if !device.info().capabilities.images {
        return Ok(());
    }
    let program = device.program_from_text(include_str!("../kernels/images.cl")).build()?;
    let (queue, one) = (device.queue()?, Shape::exact(1));
    let (texture, mut fetched) = (queue.upload(&[5])?.texture()?, queue.zeros::<i32>(1)?);
    launch!(queue, program.kernel("fetch")?, one, (&texture, &mut fetched))?;
    let mut image = queue.image([2, 1], &[0.0_f32; 2])?;
    queue.copy_to_image(&queue.upload(&[1.0_f32, 2.0])?, &mut image)?;
    let (at, mut texel) = (queue.upload(&[1.5_f32, 0.5])?, queue.zeros::<f32>(4)?);
    let sampler = Sampler::nearest(Addressing::ClampToEdge);
    launch!(queue, program.kernel("sample")?, one, (&image, sampler, &at, &mut texel))?;
    assert_eq!((queue.download(&fetched)?[0], queue.download(&texel)?[0]), (5, 2.0));
    Ok(())
}

/// It is large enough for several threads to stage it.
fn large_transfers(device: &Device) -> Result<()> {
    let (queue, bytes) = (device.queue()?, [1_u8, 2, 3].repeat(700_000));
    assert!(queue.download(&queue.upload(&bytes)?)? == bytes);
    Ok(())
}

fn another_device(device: &Device) -> Result<()> {
    let Ok(other) = ucl::open_with("host", Settings::plain()) else { return Ok(()) };
    let (here, there) = (device.queue()?, other.queue()?);
    let (away, mut x, mut back) = (there.upload(&[3, 4])?, here.zeros(2)?, there.zeros::<i32>(2)?);
    here.wait_for(&there.record()?)?;
    here.copy(&away, &mut x)?;
    there.wait_for(&here.record()?)?;
    there.copy(&x, &mut back)?;
    assert_eq!(there.download(&back)?, [3, 4]);
    Ok(())
}

fn foreign_handles(device: &Device) -> Result<()> {
    let (kernels, owner) = (Kernels::build(device)?, device.queue()?);
    let mut x = owner.upload(&[6_u32])?;
    let (memory, raw) = owner.lend(|lender| Ok((lender.write(&mut x)?, lender.raw_queue())))?;
    owner.finish()?;
    // SAFETY: `owner` and `x` outlive these, and are idle meanwhile.
    let (queue, mut wrapped) = unsafe {
        let queue = raw.map_or_else(|| device.queue(), |raw| device.wrap_queue(raw))?;
        (queue, device.wrap_buffer::<u32>(memory.handle, memory.offset / 4 + 1)?)
    };
    let mut element = wrapped.slice_mut(memory.offset / 4..)?;
    kernels.mix(&queue, element.view_mut(), 1)?;
    assert_eq!(queue.download(&element)?, [mixed(6, 1)]);
    Ok(())
}

pub(super) fn programs(device: &Device) -> Result<()> {
    let saved = Kernels::build(device)?.mix.program().save();
    // SAFETY: this library or the device's driver has just made the bytes.
    let load = |bytes: &[u8]| unsafe { device.program_from_binary(bytes) };
    let (mix, queue) = (load(&saved.to_bytes()?)?.kernel("mix")?, device.queue()?);
    let mut x = queue.upload(&[1_u32])?;
    launch!(queue, mix, Kernels::shape(1), (&mut x, 2_u32))?;
    assert_eq!(queue.download(&x)?, [mixed(1, 2)]);
    if device.info().backend() == "opencl" {
        assert_eq!(load(saved.native_code())?.signatures().len(), 2);
    }
    if device.info().backend() == "cuda" {
        let program = device.program_from_ptx(include_str!("../kernels/saxpy.ptx")).build()?;
        let mut variable = program.variable::<u32>("last_count")?;
        queue.fill(&mut variable, 8)?;
        assert_eq!(queue.download(&variable)?, [8]);
    }
    Ok(())
}

pub(super) fn algorithms(device: &Device) -> Result<()> {
    let queue = device.queue()?;
    let (mut x, mut kept) = (queue.upload(&[0_u32, 2, 3])?, queue.zeros::<u32>(3)?);
    // SAFETY: the code touches only its own element.
    unsafe { Map::new("x", "x *= 2").run(&queue, (&mut x,)) }?;
    assert_eq!(algo::compact(&queue, &x, &x, &mut kept)?, 2);
    algo::inclusive_sum_in_place(&queue, &mut kept)?;
    assert_eq!(algo::sum(&queue, &kept)?, 4 + 10 + 10);
    Ok(())
}

pub(super) fn tasks(device: &Device) -> Result<()> {
    let tasks = Tasks::builder().device(device).cpu_workers(1).build()?;
    let program = tasks.program(&Source::from_text(SOURCE))?;
    let (mix, blend) = (program.kernel("mix")?, program.kernel("blend")?);
    let (x, y) = (tasks.data(vec![1_u32])?, tasks.zeros::<u32>(1)?);
    // SAFETY: there is one item for each element.
    let launch =
        |salt: u32| unsafe { tasks.task().launch(&mix, Kernels::shape(1), (x.write(), salt)) };
    launch(2)?;
    tasks.task().run(x.write(), |_, x| {
        x[0] += 1;
        Ok(())
    })?;
    launch(3)?;
    // SAFETY: as above.
    unsafe { tasks.task().launch(&blend, Kernels::shape(1), (x.read(), y.produce())) }?;
    assert_eq!(tasks.get(&y)?, [blended(mixed(mixed(1, 2) + 1, 3), 0)]);
    tasks.shut_down()
}

pub(super) fn pipeline(device: &Device) -> Result<()> {
    let source = Source::from_text(SOURCE);
    let stage: Stage<Vec<u32>, Vec<u32>> =
        Stage::kernel([device], &source, "mix", |queue, kernel, mut x: Buffer<u32>| {
            launch!(queue, kernel, Kernels::shape(x.len()), (&mut x, 4_u32))?;
            Ok(x)
        })?;
    let mut pipeline = Pipeline::new().stage("mix", stage);
    let results: Vec<_> = pipeline.stream([vec![1], vec![2]]).collect();
    for (result, item) in results.iter().zip(1..) {
        assert!(result.as_ref().is_err() || result.as_deref().ok() == Some(&[mixed(item, 4)]));
    }
    assert_eq!(results.len(), 2);
    results.into_iter().try_for_each(|result| result.map(drop))
}

pub(super) fn tuning(device: &Device) -> Result<()> {
    let queue = device.queue()?;
    let mut x = queue.upload(&[1_u32, 2])?;
    let tuner = Tuner::new(&Source::from_text(SOURCE), "mix").blocks([1, 2]);
    // SAFETY: there is one item for each element.
    let tuning = unsafe {
        tuner.run(device, |_, bound| {
            bound.set_shape(Shape::exact(2)).set_args((&mut x, 5_u32)).map(drop)
        })
    }?;
    assert_eq!(queue.download(&x)?, [1, 2]);
    // A search goes on past a variant that fails, and keeps the reason.
    tuning.trials().iter().try_for_each(|trial| trial.time.clone().map(drop))
}
