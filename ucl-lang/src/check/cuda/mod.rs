//! Where the rules differ for CUDA whose device code is C. This file has its names.

mod declarations;
mod functions;
mod library;
mod references;
mod signature;
mod sizes;

use std::collections::HashMap;

pub(crate) use self::functions::Candidate;
use super::{Attributes, Checker, Member};
use crate::constant::Value;
use crate::error::Result;
use crate::lex::Token;
use crate::tree::{Expr, ExprKind, FunctionId, Initializer, VariableId};
use crate::types::{CppName, Kind, Type};
use crate::{Error, Scalar, images, names};

/// The type of a block as a cooperative group, and that of a grid.
const GROUPS: [&str; 2] = ["thread_block", "grid_group"];

#[derive(Default)]
pub(super) struct Cuda<'a> {
    /// CUDA's vectors and other structs, as far as the source needs them.
    structs: HashMap<&'a str, Type<'a>>,
    /// Why each name at file scope that cannot be used was not read.
    unreadable: HashMap<&'a str, Error>,
    /// The user's functions. No scope has them.
    functions: HashMap<&'a str, Vec<FunctionId>>,
    /// The default arguments, by function and position.
    defaults: HashMap<(FunctionId, usize), &'a Expr<'a>>,
    enums: Vec<&'a str>,
    /// The memory through which the lanes of warps exchange values.
    lanes: Option<VariableId>,
}

impl<'a> Checker<'a, '_> {
    pub fn is_cuda(&self) -> bool {
        self.module.is_cuda
    }

    /// Makes this a checker of CUDA, with the structs that these words need.
    pub fn begin_cuda(&mut self, words: impl Iterator<Item = &'a str>) -> Result<()> {
        (self.module.is_cuda, self.module.has_generic_pointers) = (true, true);
        if self.is_opencl() {
            self.enable_wide_atomics();
        }
        for word in words {
            let names = match word.trim_start_matches("make_") {
                "threadIdx" | "blockIdx" => &["uint3"][..],
                "blockDim" | "gridDim" => &["dim3"],
                "thread_block" | "thread_group" | "this_thread_block" | "grid_group"
                | "this_grid" => &["thread_block", "grid_group", "dim3"],
                "cudaExtent" | "cudaPos" => &[word.trim_start_matches("make_")],
                name if name.starts_with("cu") => &["float2", "double2"],
                name => &[name],
            };
            names.iter().try_for_each(|name| self.add_struct(name))?;
        }
        Ok(())
    }

    /// Defines `name`, if it is one of CUDA's structs that the device can have.
    fn add_struct(&mut self, name: &'a str) -> Result<()> {
        let (scalar, lanes, align) = match (name, vector_named(name)) {
            _ if self.cuda.structs.contains_key(name) => return Ok(()),
            (_, Some(vector)) => vector,
            ("dim3", _) => (Scalar::U32, 3, 4),
            ("cudaExtent" | "cudaPos", _) => (Scalar::U64, 3, 8),
            _ if GROUPS.contains(&name) => (Scalar::U8, 1, 1),
            _ => return Ok(()),
        };
        if self.check_offered(&scalar.into()).is_err() {
            return Ok(());
        }
        let record = self.new_record("struct", None);
        record.name.set(name);
        record.vector.set(vector_named(name).map(|_| (scalar, lanes)));
        let member = |name| Member { name, ty: scalar.into(), attributes: Attributes::default() };
        let members = match name {
            "cudaExtent" => ["width", "height", "depth", ""].map(member),
            _ => ["x", "y", "z", "w"].map(member),
        };
        let attributes = Attributes { aligned: align, ..Attributes::default() };
        self.complete_record(record, &members[..lanes.into()], attributes, None, self.place)?;
        self.cuda.structs.insert(name, Kind::Record(record).into());
        Ok(())
    }

    /// The name of its type, if `expr` is a cooperative group.
    pub fn group_of(&self, expr: &Expr<'a>) -> Option<&'static str> {
        GROUPS.into_iter().find(|name| self.is_struct(&expr.ty, name))
    }

    fn is_struct(&self, ty: &Type<'a>, name: &str) -> bool {
        self.cuda.structs.get(name).is_some_and(|it| it.same_as(ty))
    }

    /// Takes back a declaration that failed. A use of any of its `names` gives that `error`.
    pub fn discard(&mut self, names: &[&'a str], error: &Error) {
        self.scopes.truncate(1);
        self.in_constant = false;
        for name in names {
            self.cuda.unreadable.entry(name).or_insert_with(|| error.clone());
        }
        self.forget_unreadable(names);
    }

    /// A second declaration does not make a name readable.
    pub fn forget_unreadable(&mut self, names: &[&'a str]) {
        for name in names.iter().filter(|&name| self.cuda.unreadable.contains_key(name)) {
            self.scopes[0].names.remove(name);
            self.scopes[0].tags.remove(name);
        }
    }

    /// Refuses a name that no scope has because its declaration failed.
    pub fn check_readable(&self, name: &str) -> Result<()> {
        let error = self.cuda.unreadable.get(name).filter(|_| !self.helpers.is_open);
        error.map_or(Ok(()), |error| Err(error.clone()))
    }

    /// The type that a name which is no variable or typedef stands for.
    pub(super) fn cuda_type(&self, name: Token<'_>) -> Option<Type<'a>> {
        if let Some(tagged) = self.tagged(name.text, false) {
            return Some(tagged);
        }
        self.check_readable(name.text).ok()?;
        let long_long = |scalar: Scalar| Type { cpp_name: CppName::LONG_LONG, ..scalar.into() };
        let sized = name.text.strip_suffix("_t").unwrap_or_default();
        let scalar = match (
            &*sized.replace("u_int", "uint").replace("_least", "").replace("_fast", ""),
            name.text,
        ) {
            _ if self.cuda.functions.contains_key(name.text) && !self.helpers.is_open => {
                return None;
            }
            ("int8", _) => {
                return Some(Type { cpp_name: CppName::SIGNED_CHAR, ..Scalar::I8.into() });
            }
            ("int64" | "intptr" | "intmax", _) => return Some(long_long(Scalar::I64)),
            ("uint64" | "uintptr" | "uintmax", _) => return Some(long_long(Scalar::U64)),
            ("uint8", _) | (_, "uchar" | "u_char") => Scalar::U8,
            ("int16", _) => Scalar::I16,
            ("uint16", _) | (_, "ushort" | "u_short") => Scalar::U16,
            ("int32", _) => Scalar::I32,
            ("uint32", _) | (_, "uint" | "u_int") => Scalar::U32,
            ("ptrdiff" | "ssize" | "clock", _) => Scalar::I64,
            ("size", _) | (_, "ulong" | "u_long") => Scalar::U64,
            (_, "half" | "__half") => Scalar::F16,
            (_, "cufftReal") => Scalar::F32,
            (_, "cufftDoubleReal") => return Type::named("double"),
            (_, "cudaTextureObject_t") => return Some(Kind::Opaque(images::TEXTURE_OBJECT).into()),
            (_, "cudaSurfaceObject_t") => return Some(Kind::Opaque(images::SURFACE_OBJECT).into()),
            (_, "cudaSurfaceBoundaryMode") => Scalar::I32,
            (_, "bool") => return Some(Kind::Bool.into()),
            (_, "char" | "short" | "int" | "long" | "float" | "double") => {
                return Type::named(name.text);
            }
            (_, name) => {
                let name = match name {
                    "cuComplex" | "cuFloatComplex" | "cufftComplex" => "float2",
                    "cuDoubleComplex" | "cufftDoubleComplex" => "double2",
                    // No other group can be made here.
                    "thread_group" => GROUPS[0],
                    _ => name,
                };
                return self.cuda.structs.get(name).copied();
            }
        };
        Some(scalar.into())
    }

    /// A value that the user has not declared, if CUDA has it.
    pub(super) fn cuda_value(&self, name: &str) -> Result<Option<&'a Expr<'a>>> {
        let build = self.build();
        Ok(Some(match name {
            "NULL" | "nullptr" => build.convert(build.int(0), self.pointer_to(Type::VOID)),
            "warpSize" => build.int(crate::limits::SUB_GROUP_ITEMS.into()),
            "cudaBoundaryModeZero" => build.int(0),
            "cudaBoundaryModeClamp" => build.int(1),
            "cudaBoundaryModeTrap" => build.int(2),
            "__FUNCTION__" => return self.predefined("__func__").map(Some),
            "__func__" | "INFINITY" | "NAN" | "HUGE_VAL" | "HUGE_VALF" => return Ok(None),
            _ if self.helpers.is_open => return Ok(None),
            _ if self.cuda.functions.contains_key(name) => {
                let message =
                    format!("`{name}` can only be called: OpenCL has no pointers to functions");
                return Err(self.error(message));
            }
            _ => return Err(self.error(self.unknown_to_cuda(name))),
        }))
    }

    /// `threadIdx` or its like, whole or along an axis.
    pub fn position(&self, name: &str, axis: Option<usize>) -> Option<&'a Expr<'a>> {
        let (function, ty) = match name {
            "threadIdx" => ("get_local_id", "uint3"),
            "blockIdx" => ("get_group_id", "uint3"),
            "blockDim" => ("get_local_size", "dim3"),
            "gridDim" => ("get_num_groups", "dim3"),
            _ => return None,
        };
        let build = self.build();
        let along = |axis: u64| {
            let axis = build.literal(Value::Integer(axis.into()), Scalar::I32);
            build.convert(build.builtin(function, &[axis], Scalar::U64), Scalar::U32)
        };
        if let Some(axis) = axis {
            return Some(along(axis as u64));
        }
        let parts =
            build.arena.alloc([0, 1, 2].map(|axis| (axis, Initializer::Value(along(axis)))));
        let whole = ExprKind::Compound(build.arena.alloc(Initializer::Parts(parts)));
        Some(build.node(whole, *self.cuda.structs.get(ty)?))
    }

    /// What to say of a name that means nothing here.
    pub fn unknown_to_cuda(&self, name: &str) -> String {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let what = match name {
            "asm" | "__asm" | "__asm__" => "inline PTX that only NVIDIA's compiler reads",
            "template" | "typename" | "class" | "operator" | "this" | "new" | "delete"
            | "public" | "private" | "protected" | "virtual" | "friend" => {
                "C++ that is no spelling of C"
            }
            "malloc" | "free" => "the device's heap, which OpenCL lacks",
            "clock" | "clock64" => "a clock, which this device's OpenCL C lacks",
            "thread_block_tile" | "tiled_partition" | "coalesced_threads" | "coalesced_group" => {
                "a cooperative group that is less than a block"
            }
            "std" | "thrust" | "cub" | "cuda" | "nvcuda" | "wmma" => "a library of C++",
            _ if starts(&[
                "tex1D",
                "tex2D",
                "tex3D",
                "texCubemap",
                "surf1D",
                "surf2D",
                "surfCubemap",
            ]) =>
            {
                "for a kind of texture that ucl's images are not"
            }
            _ if starts(&["curand"]) => {
                "a part of cuRAND that ucl lacks, or needs `curand_kernel.h`"
            }
            _ if vector_named(name).is_some() => "a vector of `double`, which this device lacks",
            _ => {
                return format!(
                    "`{name}` is not declared, or is a part of CUDA that is not read as C"
                );
            }
        };
        format!("`{name}` is {what}")
    }

    /// A name that is free in CUDA may be OpenCL's, or that of a built-in which ucl calls.
    pub(super) fn cuda_spelling(&self, name: &str) -> Option<String> {
        let is_macro = ["M_", "FLT_", "DBL_", "HALF_", "CL_", "MAXFLOAT", "CHAR_BIT"]
            .iter()
            .any(|prefix| name.starts_with(prefix));
        let is_taken = is_macro || names::is_keyword(name) || name.ends_with("_t");
        names::respelled(name, true).or_else(|| is_taken.then(|| names::prefixed("ucl_user", name)))
    }
}

/// The type of the lanes of one of CUDA's vectors, their number, and its alignment.
fn vector_named(name: &str) -> Option<(Scalar, u8, u16)> {
    let (name, most) = match name.split_once("4_") {
        Some((stem, "16a")) => (&name[..=stem.len()], 16),
        Some((stem, "32a")) => (&name[..=stem.len()], 32),
        _ => (name, 16),
    };
    let stem = name.strip_suffix(['1', '2', '3', '4'])?;
    let lanes: u8 = name[stem.len()..].parse().ok()?;
    let stem = stem.strip_suffix("long").filter(|it| it.ends_with("long")).unwrap_or(stem);
    let scalar = Scalar::ALL.iter().find(|it| it.kernel_name() == stem && **it != Scalar::F16)?;
    let aligned_lanes = if lanes == 3 { 1 } else { u16::from(lanes) };
    Some((*scalar, lanes, (scalar.size() as u16 * aligned_lanes).min(most)))
}
