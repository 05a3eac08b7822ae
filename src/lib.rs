//! Run your own kernels on CUDA, OpenCL and the CPU through one checked API.
//!
//! ```
//! use ucl::Shape;
//!
//! let source = "__kernel void saxpy(float a, __global const float *x, __global float *y, uint n) {
//!     size_t i = get_global_id(0);
//!     if (i < n) y[i] += a * x[i];
//! }";
//! let device = ucl::open_default()?;
//! let queue = device.queue()?;
//! let saxpy = device.program_from_text(source).build()?.kernel("saxpy")?;
//!
//! let x = queue.upload(&[1.0_f32, 2.0, 3.0])?;
//! let mut y = queue.upload(&[10.0_f32, 20.0, 30.0])?;
//! // SAFETY: the kernel touches only the first 3 elements.
//! unsafe { queue.launch(&saxpy, Shape::covering(3), (2.0_f32, &x, &mut y, 3_u32))? };
//! assert_eq!(queue.download(&y)?, [12.0, 24.0, 36.0]);
//! # Ok::<(), ucl::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Find and open a device | [`open()`], [`devices`], [`Device`], [`Settings`] |
//! | Build kernels | [`ProgramBuilder`], [`Program`], [`Kernel`], [`Cache`] |
//! | Launch them | [`Queue::launch`], [`Shape`], [`Arg`], [`BoundKernel`] |
//! | Share structs with them | [`macro@Pod`], [`declaration`], [`describe!`], [`Cast`] |
//! | Hold and move data | [`Buffer`], [`Matrix`], [`View`], [`Pinned`], [`Mirrored`], [`Image`], [`Queue::copy`] |
//! | Save and restore it | `npy`, with the feature of that name |
//! | Order, replay and time work | [`Queue`], [`Event`], [`Graph`], [`Timer`], [`Trace`] |
//! | Work above single kernels | [`algo`], [`flow`], [`tune`], and `fft` with the feature of that name |
//! | Share memory with another library | [`Queue::lend`], [`Queue::borrow`], [`Device::wrap_buffer`] |
//! | Add a backend | [`backend`], [`register`] |

pub mod algo;
mod backends;
#[cfg(feature = "fft")]
pub mod fft;
pub mod flow;
#[cfg(doctest)]
mod manual;
#[cfg(feature = "npy")]
pub mod npy;
mod open;
mod powers;
#[cfg(test)]
mod promises;
mod ranks;
#[cfg(doctest)]
mod refusals;
pub mod tune;

#[cfg(feature = "cuda")]
pub use backends::compile_for_cuda;
pub use backends::{BackendStatus, backends, devices, register};
pub use bytemuck;
pub use open::{devices_like, open, open_backend_device, open_default, open_with};
pub use ranks::{device_for_rank, node_rank};
pub use ucl_core::*;
pub use ucl_derive::Pod;
