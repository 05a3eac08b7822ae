//! What a kernel takes. Saved programs store these types, so their serialised form is permanent.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::type_layout::{TypeLayout, stored};
use crate::{DataType, Scalar};

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ParameterKind {
    /// By value.
    Value,
    /// A pointer to device memory.
    Global,
    /// A pointer to `__constant` memory.
    Constant,
    /// A pointer to `__local` memory that the launch sizes.
    Local,
    /// An `image1d_buffer_t`.
    Texture,
    /// An `image2d_t`.
    Image,
    /// A `sampler_t`.
    Sampler,
    /// An `image1d_t`.
    Image1d,
    /// An `image3d_t`.
    Image3d,
}

impl ParameterKind {
    /// How many coordinates a place has, if it is a texture or an image.
    pub fn image_axes(self) -> Option<usize> {
        match self {
            Self::Texture | Self::Image1d => Some(1),
            Self::Image => Some(2),
            Self::Image3d => Some(3),
            _ => None,
        }
    }
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name, where the program's format tells it.
    pub name: Option<String>,
    /// How it is passed.
    pub kind: ParameterKind,
    /// The type of the value, or of what the pointer points to.
    pub data: DataType,
    /// Its type for people to read, with numbers' typedefs resolved: `__global const float *`.
    pub type_name: String,
    /// Whether a pointer is to `const` data, or an image is only read; `None` where the format does not tell.
    pub read_only: Option<bool>,
    /// The fields of a [`DataType::Record`]; `None` where the format does not tell.
    #[serde(default, with = "stored", skip_serializing_if = "Option::is_none")]
    pub layout: Option<TypeLayout>,
    /// The types of texel that the kernel reads from or writes to an image, or reads through a sampler.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read_as: Vec<Scalar>,
    /// Whether it is an image, or an object of CUDA's, for which even OpenCL takes the memory that
    /// holds the texels.
    #[doc(hidden)] // Only the core and that backend need it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_direct: bool,
}

impl Parameter {
    /// A parameter with no name, and nothing known about writes.
    pub fn new(kind: ParameterKind, data: DataType, type_name: impl Into<String>) -> Self {
        let (name, read_only, layout, read_as, is_direct) = Default::default();
        Self {
            name,
            kind,
            data,
            type_name: type_name.into(),
            read_only,
            layout,
            read_as,
            is_direct,
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.type_name.ends_with('*') { "" } else { " " };
        match &self.name {
            Some(name) => write!(f, "{}{gap}{name}", self.type_name),
            None => f.write_str(&self.type_name),
        }
    }
}

/// How much a program's format tells about a kernel, and so how much a launch can check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Detail {
    /// Nothing: `parameters` is empty whatever the kernel takes.
    Nothing,
    /// The number of arguments.
    Count,
    /// Also each argument's size, and in PTX whether it is floating-point.
    Sizes,
    /// Also kinds, types and constness.
    Types,
}

/// A kernel's name and parameters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    /// The name as written, such as `scale<double>`.
    pub name: String,
    /// The name in the compiled program.
    pub symbol: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// How complete `parameters` is.
    pub detail: Detail,
    /// The block that `reqd_work_group_size` demands.
    pub required_block: Option<[usize; 3]>,
    /// Whether it uses local memory or barriers, so that its result may depend on its block.
    pub depends_on_block: bool,
    /// Whether it came from portable source, and so follows the calling convention of that.
    pub portable: bool,
    /// The program's variables that a CUDA C++ kernel reaches, each with whether it has no initial
    /// value and kernels can write it.
    #[doc(hidden)] // Only the core needs them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, bool>,
    /// Set for CUDA source that another backend runs.
    #[doc(hidden)] // Only the core needs them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cuda: Option<CudaTerms>,
}

/// What CUDA's driver would know of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CudaTerms {
    /// The parameter after its own that stands for its `extern __shared__` arrays, if it has any.
    pub shared: Option<Parameter>,
    /// The most items in a block.
    pub largest_block: usize,
}

impl Signature {
    /// A native kernel whose symbol is its name, with no demand on its block.
    pub fn new(name: impl Into<String>, parameters: Vec<Parameter>, detail: Detail) -> Self {
        let name = name.into();
        Self {
            symbol: name.clone(),
            name,
            parameters,
            detail,
            required_block: None,
            depends_on_block: false,
            portable: false,
            variables: BTreeMap::new(),
            cuda: None,
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.detail == Detail::Nothing {
            return write!(f, "{}(...)", self.name);
        }
        let parameters: Vec<String> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}
