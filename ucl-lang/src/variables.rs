//! What a program with `__global` variables and its launches share. Saved programs store it.
//!
//! Each such variable is a buffer that belongs to the loaded program. A kernel takes a pointer to each
//! one that it reaches, after its own parameters and in the order of their names.

use serde::{Deserialize, Serialize};

use crate::{Parameter, Signature};

/// A variable that lasts as long as its program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramVariable {
    /// The parameter through which kernels reach it, which has its name.
    pub parameter: Parameter,
    /// Its size.
    pub bytes: usize,
    /// Its first bytes when the program is loaded. The rest is zero.
    pub initial: Vec<u8>,
}

impl ProgramVariable {
    /// As it was declared, or `function::name` for one inside a function.
    pub fn name(&self) -> &str {
        self.parameter.name.as_deref().unwrap_or_default()
    }

    /// Takes the parameters that stand for variables, `extern __shared__` ones too, from the signature of a portable kernel.
    pub fn hide_parameters(kernel: &mut Signature) {
        let hidden = kernel.variables.len() + kernel.cuda.iter().flat_map(|it| &it.shared).count();
        kernel.parameters.truncate(kernel.parameters.len().saturating_sub(hidden));
    }

    /// `kernel` with the parameters for those of `all` that it reaches. They are sorted by name.
    pub fn with_hidden_parameters(kernel: &Signature, all: &[Self]) -> Signature {
        let reached = all.iter().filter(|it| kernel.variables.contains_key(it.name()));
        let mut whole = kernel.clone();
        whole.parameters.extend(kernel.cuda.iter().filter_map(|it| it.shared.clone()));
        whole.parameters.extend(reached.map(|it| it.parameter.clone()));
        whole
    }
}
