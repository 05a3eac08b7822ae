//! When the driver's objects are freed.

use std::any::Any;
use std::sync::mpsc;

use fastrand::Rng;
use ucl::backend::MemoryKind;

use super::rig::{Kernels, Rig, bare, blended, eventually, mixed};
use crate::wrap::{Object, Recording};
use crate::{Context, Outcome};

cases![
    dropped_resources_are_freed_after_their_work_without_blocking,
    every_object_is_gone_after_the_last_drop_in_any_order,
    a_host_function_may_drop_the_last_handle,
];

fn dropped_resources_are_freed_after_their_work_without_blocking(cx: &Context) -> Outcome {
    let Rig { recording, device, kernels } = Rig::new(cx)?;
    let (queue, graph) = (device.queue()?, device.graph());
    let (mut input, mut result) = (queue.zeros::<u32>(1 << 18)?, queue.zeros(1)?);
    let pinned = device.pin(vec![4_u32])?;
    kernels.mix(&graph, input.slice_mut(..1)?, 2)?;
    // Some drivers wait for every queue at a kernel's first launch.
    queue.replay(&graph)?;
    kernels.blend(&queue, input.slice(1..2)?, result.view_mut())?;
    queue.finish()?;

    // Over its limit, the pool gives a dropped block back to the driver.
    device.pool().set_limit(Some(0))?;
    let hold = cx.hold(&queue)?;
    queue.copy(&pinned, &mut input.slice_mut(..1)?)?;
    queue.replay(&graph)?;
    kernels.blend(&queue, input.slice(..1)?, result.view_mut())?;
    let without_events = || {
        let mut alive = recording.alive();
        alive.remove(&Object::Event);
        alive
    };
    let before = without_events();
    drop((input, pinned, graph, kernels, queue));
    assert_eq!(without_events(), before);

    drop(hold);
    let kinds = [Object::Program, Object::Kernel, Object::Graph, Object::Queue];
    assert!(eventually(|| !recording.alive().keys().any(|kind| kinds.contains(kind))));
    device.pool().trim()?;
    assert_eq!(recording.bytes(MemoryKind::Device), 2 << 20, "only the result's page is left");
    assert_eq!(device.queue()?.download(&result)?, [blended(mixed(4, 2), blended(0, 0))]);
    Ok(())
}

fn every_object_is_gone_after_the_last_drop_in_any_order(cx: &Context) -> Outcome {
    let recording = Recording::new(&bare(cx).remembering_builds());
    for seed in 0..20 {
        let device = recording.bare().device(ucl::Settings::plain());
        let kernels = Kernels::build(&device)?;
        let (one, two, null) = (device.queue()?, device.default_queue()?, device.null_queue()?);
        let (mut x, mut y) = (one.upload(&[1_u32])?, two.zeros(1)?);
        let (mut pinned, mut result) = (one.pinned(1)?, vec![0_u32]);
        // SAFETY: `result` is left alone until this is dropped.
        let mut own = unsafe { device.pin_raw(result.as_mut_ptr(), 1)? };
        let (graph, mut bound) = (device.graph(), kernels.mix.bind());
        kernels.blend(&graph, x.view(), y.view_mut())?;
        bound.add_arg(&mut x)?;
        two.replay(&graph)?;
        null.copy(&y, &mut pinned)?;
        one.call_with(&mut pinned, |_| Ok(()))?;
        two.copy(&y, &mut own)?;
        let texture = device.info().capabilities.images.then(|| x.texture()).transpose()?;
        let (event, weak) = (one.record()?, device.downgrade());

        macro_rules! boxed {
            ($($value:ident),*) => { vec![$(Box::new($value) as Box<dyn Any>),*] };
        }
        let mut all = boxed![
            device, kernels, one, two, null, x, y, pinned, own, graph, bound, texture, event
        ];
        Rng::with_seed(seed).shuffle(&mut all);
        drop(all);
        assert_eq!(result, [blended(1, 0)]);
        assert!(eventually(|| recording.alive().is_empty()), "{seed}: {:?}", recording.alive());
        assert_eq!(weak.upgrade(), None);
    }
    Ok(())
}

fn a_host_function_may_drop_the_last_handle(cx: &Context) -> Outcome {
    let Rig { recording, device, kernels } = Rig::new(cx)?;
    let queue = device.queue()?;
    let mut x = queue.zeros(1)?;
    kernels.mix(&queue, x.view_mut(), 1)?;
    queue.finish()?;
    let ((send, receive), (tell, told)) = (mpsc::channel(), mpsc::channel());
    queue.call(move || {
        drop(receive.recv());
        Ok(())
    })?;
    kernels.mix(&queue, x.view_mut(), 1)?;
    queue.call(move || tell.send("later work ran").map_err(ucl::Error::user))?;
    send.send((device, kernels, queue, x)).unwrap();
    assert_eq!(told.recv()?, "later work ran");
    assert!(eventually(|| recording.alive().is_empty()), "{:?}", recording.alive());
    Ok(())
}
