//! Where tasks and their data go.

use ucl::{Device, ErrorKind};

use super::{Rig, ramp};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    data_stays_where_it_was_last_used,
    placement_follows_the_data,
    independent_tasks_spread_over_the_devices,
    full_device_evicts_data_and_loses_none,
    small_data_is_evicted_from_shared_pages,
    task_fits_where_a_shared_page_is_cut_for_other_sizes,
    task_that_cannot_fit_fails_alone,
];

/// The elements of a MiB.
const LEN: usize = 1 << 18;

fn mib_in_use(device: &Device) -> u64 {
    device.pool().usage().in_use >> 20
}

fn data_stays_where_it_was_last_used(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    let x = rig.tasks.data(ramp(LEN))?;
    assert_eq!(mib_in_use(cx.device()), 0);
    rig.affine(&x, 1, 1)?;
    assert_eq!(rig.tasks.get(&x)?[9], 10);
    assert_eq!(mib_in_use(cx.device()), 1, "a reader on the host leaves it on the device");
    rig.tasks.task().run(x.write(), |_, _| Ok(()))?.wait()?;
    assert_eq!(mib_in_use(cx.device()), 0, "a writer on the host takes it away");
    let last = rig.affine(&x, 1, 1)?;
    drop(x);
    last.wait()?;
    assert_eq!(mib_in_use(cx.device()), 0, "it is freed after its last task");
    Ok(())
}

fn placement_follows_the_data(cx: &Context) -> Outcome {
    let devices = [cx.device().clone(), cx.open(cx.settings())];
    let rig = Rig::over(&devices)?;
    let (x, y) = (rig.tasks.data(ramp(LEN))?, rig.tasks.zeros(LEN)?);
    rig.kernels.affine(rig.tasks.task().on(&devices[1]), &x, 1, 1)?;
    for _ in 0..10 {
        rig.kernels.combine(rig.tasks.task(), [&x, &x, &y], 0)?;
        rig.affine(&x, 1, 1)?;
    }
    assert_same(&rig.tasks.get(&y)?, &Vec::from_iter((10..LEN as u32 + 10).map(|x| 4 * x)));
    assert_eq!(devices.map(|device| device.pool().usage().peak >> 20), [0, 2]);
    Ok(())
}

fn independent_tasks_spread_over_the_devices(cx: &Context) -> Outcome {
    let devices = [cx.device().clone(), cx.open(cx.settings())];
    let Rig { tasks, kernels } = Rig::over(&devices)?;
    let (input, mut outputs) = (tasks.expect(LEN)?, Vec::new());
    for _ in 0..6 {
        let output = tasks.zeros(LEN)?;
        kernels.combine(tasks.task(), [&input, &input, &output], 0)?;
        outputs.push(output);
    }
    tasks.set(&input, ramp(LEN))?;
    tasks.wait()?;
    assert_eq!(devices.each_ref().map(mib_in_use), [4, 4], "each has the input and 3 outputs");
    Ok(())
}

fn full_device_evicts_data_and_loses_none(cx: &Context) -> Outcome {
    mix_within_limit(cx, LEN, 4 << 20)
}

fn small_data_is_evicted_from_shared_pages(cx: &Context) -> Outcome {
    mix_within_limit(cx, LEN / 4, 2 << 20)
}

fn task_fits_where_a_shared_page_is_cut_for_other_sizes(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    cx.device().pool().set_limit(Some(2 << 20))?;
    // These fill the one page that there is room for, and `x` would keep it from being cut anew.
    let (x, small) = (rig.tasks.data(ramp(LEN / 2))?, [(); 6].map(|()| rig.tasks.zeros(LEN / 4)));
    rig.affine(&x, 1, 1)?.wait()?;
    for data in &small {
        rig.affine(&data.clone()?, 1, 1)?.wait()?;
    }
    let y = rig.tasks.zeros(LEN / 2)?;
    rig.kernels.combine(rig.tasks.task(), [&x, &x, &y], 0)?;
    assert_same(&rig.tasks.get(&y)?, &Vec::from_iter((1..=LEN as u32 / 2).map(|x| 4 * x)));
    Ok(())
}

/// Works on 12 arrays, which do not fit in `limit`.
fn mix_within_limit(cx: &Context, len: usize, limit: u64) -> Outcome {
    let rig = Rig::new(cx)?;
    cx.device().pool().set_limit(Some(limit))?;
    let mut expected = Vec::from_iter(0..12_u32);
    let arrays = expected.iter().map(|&value| rig.tasks.data(vec![value; len]));
    let arrays = arrays.collect::<ucl::Result<Vec<_>>>()?;
    for step in 0..30 {
        let [x, y, z] = [0, 1, 7].map(|offset| (5 * step + offset) % 12);
        rig.kernels.combine(rig.tasks.task(), [x, y, z].map(|index| &arrays[index]), 0)?;
        rig.affine(&arrays[x], 1, 1)?;
        expected[z] = expected[x].wrapping_mul(3).wrapping_add(expected[y]);
        expected[x] += 1;
    }
    for (array, value) in arrays.iter().zip(expected) {
        assert_same(&rig.tasks.get(array)?, &vec![value; len]);
    }
    assert!(cx.device().pool().usage().peak <= limit);
    Ok(rig.tasks.shut_down()?)
}

fn task_that_cannot_fit_fails_alone(cx: &Context) -> Outcome {
    let rig = Rig::new(cx)?;
    cx.device().pool().set_limit(Some(2 << 20))?;
    let (small, large) = (rig.tasks.zeros(LEN)?, rig.tasks.zeros(3 * LEN)?);
    rig.affine(&small, 1, 5)?.wait()?;
    assert_fails(rig.affine(&large, 1, 1)?.wait(), ErrorKind::OutOfMemory, &["does not fit"]);
    rig.affine(&small, 2, 0)?;
    assert_same(&rig.tasks.get(&small)?, &vec![10; LEN]);
    Ok(())
}
