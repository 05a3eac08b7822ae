//! The rules of OpenCL C. The parser hands over each construct as it reads it, and gets back a
//! typed node or a refusal. C cannot be parsed without knowing its names, so the two run together.

mod block;
mod call;
mod convert;
mod cuda;
mod derived;
mod function;
mod gnu;
mod half;
mod image;
mod initializer;
mod name;
mod object;
mod operator;
mod overload;
mod overloaded;
mod record;
mod scope;
mod statement;
mod types;
mod variable;
mod vector;

use std::collections::{HashMap, HashSet};

use bumpalo::Bump;

pub(crate) use self::cuda::Candidate;
use self::cuda::Cuda;
use self::derived::Helpers;
pub(crate) use self::derived::{Derived, Helper};
pub(crate) use self::function::Parameter;
pub(crate) use self::initializer::{List, Path};
pub(crate) use self::record::Member;
use self::scope::Scope;
use self::statement::Body;
use crate::error::Result;
use crate::lex::Place;
use crate::report::Report;
use crate::tree::{Builder, FunctionId, Module, Unroll, VariableId};
use crate::types::{Space, Type};
use crate::{Dialect, Error, Options, Target};

pub(crate) struct Checker<'a, 'r> {
    pub module: Module<'a>,
    pub report: &'r mut Report,
    /// The place of the last token that was read, which new nodes and errors get.
    pub place: Place,
    /// Whether `FP_CONTRACT` is on.
    pub contracts: bool,
    pub helpers: Helpers,
    options: &'a Options,
    target: &'a Target,
    scopes: Vec<Scope<'a>>,
    /// The field that has or holds each member, by the record's id and the member's name.
    members: HashMap<(usize, &'a str), usize>,
    /// The names of each record's members, by its id.
    member_names: HashMap<usize, Vec<&'a str>>,
    functions: HashMap<&'a str, FunctionId>,
    /// The functions that share each name, of which the first stands for all.
    overloads: HashMap<&'a str, Vec<FunctionId>>,
    /// The `extern` variables that await their definitions.
    undefined: HashSet<VariableId>,
    /// The function being defined.
    body: Option<Body<'a>>,
    /// How many `static` variables have each name, with that of their function.
    static_names: HashMap<String, usize>,
    /// Whether the initialiser of a `__constant` or `__global` variable is being read.
    in_constant: bool,
    skipped_elements: u64,
    cuda: Cuda<'a>,
}

/// What a declaration says of one name.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    /// For a function, what it returns.
    pub ty: Type<'a>,
    pub storage: Storage,
    pub is_kernel: bool,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    None,
    Typedef,
    Static,
    Extern,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Attributes {
    /// In bytes, or 0.
    pub aligned: u16,
    pub packed: bool,
    pub may_alias: bool,
    pub overloadable: bool,
    /// What `ext_vector_type` asks for.
    pub lanes: Option<u8>,
    pub unroll: Option<Unroll>,
    pub required_block: Option<[u32; 3]>,
    pub required_sub_group: Option<u32>,
    /// `noinline` or `always_inline`.
    pub inlining: Option<&'static str>,
    /// Where CUDA's qualifiers put a variable.
    pub memory: Option<Space>,
    /// From `__launch_bounds__`.
    pub most_items: Option<u32>,
}

impl<'a, 'r> Checker<'a, 'r> {
    pub fn new(
        arena: &'a Bump,
        options: &'a Options,
        target: &'a Target,
        report: &'r mut Report,
    ) -> Self {
        let mut module = Module::new(arena);
        module.has_generic_pointers = options.version() >= 200;
        Self {
            module,
            report,
            place: Place::default(),
            contracts: true,
            options,
            target,
            scopes: vec![Scope::default()],
            members: HashMap::new(),
            member_names: HashMap::new(),
            functions: HashMap::new(),
            overloads: HashMap::new(),
            helpers: Helpers::default(),
            undefined: HashSet::new(),
            body: None,
            static_names: HashMap::new(),
            in_constant: false,
            skipped_elements: 0,
            cuda: Cuda::default(),
        }
    }

    pub fn build(&self) -> Builder<'a> {
        self.module.at(self.place)
    }

    /// An error about what was just read.
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.report.error(self.place, message)
    }

    pub fn warn(&mut self, message: &str) -> Result<()> {
        self.report.warn(self.place, message)
    }

    fn is_opencl(&self) -> bool {
        self.target.dialect == Dialect::OpenCl
    }
}
