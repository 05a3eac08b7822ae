//! The manual's Rust examples, as doctests. `ucl-test` has those on debugging, and `ucl-mpi` those
//! on clusters.

#[doc = include_str!("../README.md")]
struct Readme;

#[doc = include_str!("../docs/guide.md")]
struct Guide;

#[doc = include_str!("../docs/memory.md")]
struct Memory;

#[doc = include_str!("../docs/images.md")]
struct Images;

#[doc = include_str!("../docs/queues.md")]
struct Queues;

#[doc = include_str!("../docs/algorithms.md")]
struct Algorithms;

#[doc = include_str!("../docs/grids.md")]
struct Grids;

#[doc = include_str!("../docs/random.md")]
struct RandomNumbers;

#[doc = include_str!("../docs/segments.md")]
struct Segments;

#[doc = include_str!("../docs/sorting.md")]
struct Sorting;

#[cfg(feature = "fft")]
#[doc = include_str!("../docs/fft.md")]
struct FourierTransforms;

#[cfg(feature = "npy")]
#[doc = include_str!("../docs/files.md")]
struct Files;

#[doc = include_str!("../docs/flow.md")]
struct Flow;

#[doc = include_str!("../docs/tuning.md")]
struct Tuning;
