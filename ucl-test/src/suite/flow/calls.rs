//! The calls that tasks make to a backend.

use std::sync::{Arc, OnceLock, RwLock};

use ucl::ErrorKind;

use super::{Rig, ramp};
use crate::suite::rules::rig::{bare, eventually};
use crate::wrap::{Call, Entry, Failing, Layer, Recording};
use crate::{Context, Outcome, assert_fails};

cases![
    data_moves_only_when_its_user_changes,
    launches_and_uploads_go_on_behind_an_unfinished_kernel,
    lost_device_gets_no_more_tasks,
];

fn data_moves_only_when_its_user_changes(cx: &Context) -> Outcome {
    let recording = Recording::new(&bare(cx));
    let rig = Rig::over(&[recording.bare().device(cx.settings())])?;
    let (x, zeros, old) = (rig.tasks.data(ramp(8))?, rig.tasks.zeros(8)?, rig.tasks.data(ramp(8))?);
    for _ in 0..10 {
        rig.affine(&x, 1, 1)?;
        rig.kernels.combine(rig.tasks.task(), [&x, &zeros, &old], 0)?;
    }
    rig.tasks.wait()?;
    assert_eq!(recording.count(Call::Copy), 1, "zeros and old contents are not uploaded");
    assert_eq!((rig.tasks.get(&old)?[1], rig.tasks.get(&old)?[2]), (33, 36));
    rig.kernels.combine(rig.tasks.task(), [&old, &old, &x], 0)?.wait()?;
    assert_eq!(recording.count(Call::Copy), 2, "it is downloaded once, and stays on the device");
    Ok(())
}

/// While it is closed, no wait on the queue of the kernels returns.
#[derive(Default)]
struct Gate {
    kernels: OnceLock<Option<usize>>,
    open: RwLock<()>,
}

impl Layer for Gate {
    fn before(&self, Entry { call, queue }: Entry) -> ucl::Result<()> {
        match (call, self.kernels.get() == Some(&queue)) {
            (Call::Launch, _) => _ = self.kernels.set(queue),
            (Call::Wait | Call::Finish, true) => drop(self.open.read()),
            (Call::Copy, true) => {
                return Err(ucl::Error::new(ErrorKind::Driver, "a copy holds up the kernels"));
            }
            _ => {}
        }
        Ok(())
    }
}

fn launches_and_uploads_go_on_behind_an_unfinished_kernel(cx: &Context) -> Outcome {
    let gate = Arc::new(Gate::default());
    let recording = Recording::new(&bare(cx).behind(gate.clone(), cx.info().clone()));
    let rig = Rig::over(&[recording.bare().device(cx.settings())])?;
    let (x, y, z) = (rig.tasks.data(ramp(2))?, rig.tasks.data(ramp(2))?, rig.tasks.zeros(2)?);
    let closed = gate.open.write();
    let first = rig.affine(&x, 1, 1)?;
    (0..99).try_for_each(|_| rig.affine(&x, 1, 1).map(drop))?;
    rig.kernels.combine(rig.tasks.task(), [&x, &y, &z], 0)?;
    assert!(eventually(|| recording.count(Call::Launch) == 101));
    assert!(!first.is_done());
    drop(closed);
    assert_eq!(rig.tasks.get(&z)?, [300, 304]);
    Ok(())
}

fn lost_device_gets_no_more_tasks(cx: &Context) -> Outcome {
    let failing = Failing::new(&bare(cx));
    let recording = Recording::new(failing.bare());
    let rig = Rig::over(&[recording.bare().device(cx.settings()), cx.device().clone()])?;
    let (x, y) = (rig.tasks.data(ramp(2))?, rig.tasks.data(ramp(2))?);
    failing.fail_only(Call::Launch, 0, ErrorKind::DeviceLost);
    assert_fails(rig.affine(&x, 1, 1)?.wait(), ErrorKind::DeviceLost, &["on purpose"]);
    rig.affine(&y, 1, 5)?;
    assert_eq!((rig.tasks.get(&y)?, recording.count(Call::Launch)), (vec![5, 6], 1));
    Ok(())
}
