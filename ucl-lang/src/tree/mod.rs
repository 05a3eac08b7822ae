//! A checked program: every name resolved, every expression typed, every conversion a node.
//!
//! Expressions and statements lie in an arena and never change; a pass makes new ones. Variables
//! and functions lie in the [`Module`], and nodes refer to them by id. Typedefs, enums and `sizeof`
//! are gone.

mod build;
mod expression;
mod features;
mod operator;
mod shorthand;
mod statement;
mod walk;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use bumpalo::Bump;

pub(crate) use self::build::Builder;
pub(crate) use self::expression::{Callee, Expr, ExprKind, Initializer};
pub(crate) use self::features::{BLOCK_VALUE, Features};
pub(crate) use self::operator::{Binary, Unary};
pub(crate) use self::statement::{Block, Loop, Stmt, StmtKind, Unroll};
pub(crate) use self::walk::Rewrite;
use crate::constant::Value;
use crate::lex::Place;
use crate::sub_groups::SubGroups;
use crate::types::{Kind, Record, Type};
use crate::{Parameter, Scalar, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct VariableId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId(pub usize);

pub(crate) struct Module<'a> {
    pub arena: &'a Bump,
    variables: Vec<Variable<'a>>,
    /// In the order of their first declarations.
    pub functions: Vec<Function<'a>>,
    /// The functions that have bodies, each after those that it calls.
    pub call_order: Vec<FunctionId>,
    /// Every struct and union.
    pub records: Vec<&'a Record<'a>>,
    /// Those that have layouts, each after those that it holds.
    pub complete_records: Vec<&'a Record<'a>>,
    /// The variables that were declared before their definitions.
    pub externs: Vec<VariableId>,
    /// The variables that exist before any kernel runs, wherever they were declared.
    pub constants: Vec<(VariableId, Initializer<'a>)>,
    /// The `__global` variables, and the `__local` ones that belong to no one kernel.
    pub statics: Vec<(VariableId, Option<Initializer<'a>>)>,
    /// What the former become: a pointer like those that kernels take, the size and the first bytes.
    pub globals: Vec<(VariableId, u64, Vec<u8>)>,
    /// The pragmas that enable OpenCL extensions.
    pub extensions: Vec<&'a str>,
    /// What `typeof` was asked about, where only a driver knows the answer.
    pub unknown_types: Vec<&'a Expr<'a>>,
    /// The types of texel that are read from each image, or through each sampler.
    pub read_as: HashMap<VariableId, Vec<Scalar>>,
    /// Whether the compiler has `half` values. If not, each is a `ushort` with its bits.
    pub has_native_half: bool,
    pub is_cuda: bool,
    /// Whether a pointer that names no address space may lead to any.
    pub has_generic_pointers: bool,
    pub fusing: Fusing,
    pub sub_groups: SubGroups,
    names_made: usize,
}

/// Which products are fused with sums.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fusing {
    /// None, not even inside the built-in functions of a prelude.
    Never,
    /// Those that the tree says.
    Chosen,
    /// Any that the compiler likes.
    Free,
}

#[derive(Clone, Copy)]
pub(crate) struct Variable<'a> {
    /// As the user wrote it.
    pub name: &'a str,
    /// Its name in the output. Variables in different scopes may share one.
    pub spelling: &'a str,
    /// Its qualifiers tell its address space.
    pub ty: Type<'a>,
    pub place: Place,
    /// Its value, if it is a constant number.
    pub value: Option<Value>,
}

#[derive(Clone)]
pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub spelling: &'a str,
    pub place: Place,
    pub returns: Type<'a>,
    pub parameters: Vec<VariableId>,
    /// The names of the `__global` variables that a kernel takes after its own parameters.
    pub globals: Vec<&'a str>,
    /// Its `__local` variables, which no statement declares.
    pub local_variables: Vec<VariableId>,
    /// The size and alignment of those that lie in its launch's local memory instead.
    pub launch_local: Option<(u64, u64)>,
    pub body: Option<Block<'a>>,
    pub is_kernel: bool,
    pub is_static: bool,
    pub required_block: Option<[u32; 3]>,
    pub required_sub_group: Option<u32>,
    /// `noinline` or `always_inline`.
    pub inlining: Option<&'static str>,
    /// See [`Needs::sums`](crate::Needs::sums).
    pub sums: u64,
    pub is_called: bool,
    pub reach: Reach,
    /// On the host, its private memory with that of its deepest chain of calls.
    pub private_bytes: u64,
    /// On the host, a kernel's second body, which runs all the items of a block.
    pub whole_block: Option<Block<'a>>,
    /// See [`Needs::buffer_limit`](crate::Needs::buffer_limit).
    pub buffer_limit: u64,
    /// See [`Needs::block_limit`](crate::Needs::block_limit).
    pub block_limit: u64,
    /// On the host, whether a compiler can afford to inline all that a kernel calls.
    pub is_small: bool,
    pub cuda: CudaKernel,
}

/// What only a kernel from CUDA source has.
#[derive(Clone, Default)]
pub(crate) struct CudaKernel {
    /// Its own, as a launch sees them.
    pub parameters: Vec<Parameter>,
    /// From `__launch_bounds__`.
    pub most_items: Option<u32>,
    /// The first `extern __shared__` array that it reaches. The parameter after its own leads to all.
    pub shared: Option<VariableId>,
}

impl<'a> Function<'a> {
    /// The host's largest block.
    pub const MOST_ITEMS: u64 = 1024;

    /// A helper with no parameters, and no body yet.
    pub fn new(name: &'a str, spelling: &'a str, place: Place, returns: Type<'a>) -> Self {
        Self {
            name,
            spelling,
            place,
            returns,
            parameters: Vec::new(),
            globals: Vec::new(),
            local_variables: Vec::new(),
            launch_local: None,
            body: None,
            is_kernel: false,
            is_static: false,
            required_block: None,
            required_sub_group: None,
            inlining: None,
            sums: 0,
            is_called: false,
            reach: Reach::default(),
            private_bytes: 0,
            whole_block: None,
            buffer_limit: u64::MAX,
            block_limit: Self::MOST_ITEMS,
            is_small: false,
            cuda: CudaKernel::default(),
        }
    }
}

/// What a function uses, itself or through its calls.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    pub barrier: bool,
    pub sub_groups: bool,
    /// Whether its sub-groups wait at barriers, as those do that exchange values through memory.
    pub sub_group_barrier: bool,
    pub local_memory: bool,
    pub printf: bool,
    pub work_dim: bool,
}

impl<'a> Module<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self {
            arena,
            variables: Vec::new(),
            functions: Vec::new(),
            call_order: Vec::new(),
            records: Vec::new(),
            complete_records: Vec::new(),
            externs: Vec::new(),
            constants: Vec::new(),
            statics: Vec::new(),
            globals: Vec::new(),
            extensions: Vec::new(),
            unknown_types: Vec::new(),
            read_as: HashMap::new(),
            has_native_half: false,
            is_cuda: false,
            has_generic_pointers: false,
            fusing: Fusing::Chosen,
            sub_groups: SubGroups::SINGLE_ITEMS,
            names_made: 0,
        }
    }

    /// Makes nodes that belong to `place`.
    pub fn at(&self, place: Place) -> Builder<'a> {
        Builder { arena: self.arena, place }
    }

    pub fn add_variable(&mut self, variable: Variable<'a>) -> VariableId {
        self.variables.push(variable);
        VariableId(self.variables.len() - 1)
    }

    /// A spelling that nothing else in the program has.
    pub fn fresh_name(&mut self, role: &str, name: &str) -> &'a str {
        self.names_made += 1;
        // The number tells them apart; the name only helps in a debugger.
        let name = name.rsplit(':').next().filter(|last| last.len() <= 64).unwrap_or_default();
        self.arena.alloc_str(&names::prefixed(&format!("ucl_{role}{}", self.names_made), name))
    }

    /// The name in the output of a type that is neither a pointer, an array nor a struct.
    pub fn plain_name(&self, ty: &Type<'_>) -> String {
        match ty.kind {
            Kind::Number(Scalar::F16, lanes) if !self.has_native_half => {
                Type::from(Kind::Number(Scalar::U16, lanes)).plain_name()
            }
            _ => ty.plain_name(),
        }
    }

    /// The variables that no function owns, with their initialisers.
    pub fn program_variables(&self) -> impl Iterator<Item = (VariableId, Option<Initializer<'a>>)> {
        let constants = self.constants.iter().map(|&(id, value)| (id, Some(value)));
        constants
            .chain(self.statics.iter().copied())
            .chain(self.externs.iter().map(|&id| (id, None)))
    }

    /// The kernels that have bodies, in the order of their first declarations.
    pub fn kernels(&self) -> impl Iterator<Item = &Function<'a>> {
        self.functions.iter().filter(|function| function.is_kernel && function.body.is_some())
    }

    pub fn parameters_of<'m>(
        &'m self,
        function: &'m Function<'a>,
    ) -> impl Iterator<Item = &'m Variable<'a>> {
        function.parameters.iter().map(|&id| &self[id])
    }
}

impl<'a> Index<VariableId> for Module<'a> {
    type Output = Variable<'a>;

    fn index(&self, id: VariableId) -> &Self::Output {
        &self.variables[id.0]
    }
}

impl IndexMut<VariableId> for Module<'_> {
    fn index_mut(&mut self, id: VariableId) -> &mut Self::Output {
        &mut self.variables[id.0]
    }
}

impl<'a> Index<FunctionId> for Module<'a> {
    type Output = Function<'a>;

    fn index(&self, id: FunctionId) -> &Self::Output {
        &self.functions[id.0]
    }
}

impl IndexMut<FunctionId> for Module<'_> {
    fn index_mut(&mut self, id: FunctionId) -> &mut Self::Output {
        &mut self.functions[id.0]
    }
}
