//! The module `ucl._ucl`: handles to ucl's objects, and what has to be fast or needs C's ABI.
//!
//! `python/ucl` is the package that users see. It gives these their names, their documentation and
//! NumPy's types. `_ucl.pyi` there describes this module.
//!
//! No call here keeps the GIL while it may wait. As in any extension module, Python code can crash
//! the process: by a kernel with a bug, or by a false address.

mod algo;
mod argument;
mod buffer;
mod device;
mod dlpack;
mod error;
mod fft;
mod grids;
mod kernel;
mod npy;
mod program;
mod queue;
mod random;
mod segments;
mod shape;
mod sort;
mod tune;
mod types;
mod wait;

#[pyo3::pymodule]
mod _ucl {
    #[pymodule_export]
    use crate::{
        algo::{Algorithm, compact, dot, reduce, running_sum},
        argument::Argument,
        buffer::{Buffer, Guard},
        device::{Device, Trace, add_package_folders, backends, device_for_rank, node_rank},
        dlpack::{export_tensor, import_tensor},
        fft::{fft, fft_plan},
        grids::{accumulator, reduce_axis, scatter_add, take},
        kernel::Kernel,
        npy::{save, savez},
        program::{Program, Source},
        queue::{Event, Graph, Node, Queue, Timer},
        random::{random_integers, random_normal, random_uniform, round_sum_words, sum_words},
        segments::{
            gather, histogram, lower_bound, reduce_by_key, reduce_segments, scan_segments, scatter,
            unique, upper_bound,
        },
        shape::Shape,
        sort::{argsort, sort, sort_pairs},
        tune::{Variant, tune},
        types::{Type, number, spell},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const SUM_WORD_COUNT: usize = ucl::algo::SumWords::LEN;
}
