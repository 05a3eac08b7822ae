//! libucl: the C interface of ucl. It converts values and errors, and has no rule of its own.
//!
//! The comments on public items become `include/ucl.h`, so they speak C. All exported functions are
//! unsafe under one contract, which is `opening.h`, and their bodies rely on nothing else.

#![allow(non_camel_case_types, reason = "types have their names in C")]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, reason = "they share one contract")]

// The header has their functions in this order.
mod status;

mod handle;

mod crossing;
mod exclusive;
mod types;

mod trace;

mod device;

mod queue;

mod event;

mod source;

mod buffer;

mod program;

mod target;

mod transfer;

mod image;

mod argument;

mod launch;

mod graph;

mod algo;
mod fft;
mod interop;
mod npy;
