//! Traits that the public types have only by their fields, and must never lose.

use std::fmt::Debug;

use crate::flow::{Data, Pipeline, Task, TaskKernel, TaskProgram, Tasks};
use crate::*;

macro_rules! promise {
    ($($bound:path),* => $($type:ty),*) => {
        const _: () = {
            const fn keeps<T: $($bound +)*>() {}
            $(keeps::<$type>();)*
        };
    };
}

promise!(Send, Sync, Debug, Clone =>
    Device, WeakDevice, DeviceInfo, Settings, Cache, Trace, Profile, Error, Pool, Source,
    ProgramBuilder, Program, SavedProgram, Kernel, BoundKernel, Shape, Queue, QueueBuilder, Event,
    Progress, Node, MemoryBuilder<'_>, View<'_, f32>, MatrixView<'_, f32>, DynArg<'_>,
    DynType, DynBuffer, DynImage, algo::dynamic::Reduce, algo::dynamic::Scan,
    algo::Map, algo::Reduce<f32>, algo::Scan<f32>, algo::Compact, algo::Operator<f32>,
    tune::Tuning, tune::Variant, tune::Winners, Data<f32>, Task, TaskKernel, TaskProgram
);
promise!(Send, Sync, Debug =>
    Buffer<f32>, Pinned<f32>, Managed<f32>, Matrix<f32>, Mirrored<f64, f32>, MirroredMatrix<f32>,
    ViewMut<'_, f32>, MatrixViewMut<'_, f32>, Texture<f32>, Image<f32>, Graph, Timer, Tasks,
    DynGuard
);
promise!(Send, Debug => Pipeline<Vec<f32>>);
promise!(std::error::Error => Error);
