//! Asks a C++ compiler for the types of kernels and the fields of structs, and reads its answers
//! from symbols. NVRTC and the host's compiler get the same questions.

pub mod fields;
pub mod scan;
pub mod symbol;
pub mod tokens;
pub mod types;
