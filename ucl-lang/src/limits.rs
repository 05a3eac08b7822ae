//! How much the front end takes. docs/kernel-language.md states the same numbers.

/// Bytes of source, counting a file each time that it is included.
pub(crate) const SOURCE_BYTES: usize = 64 << 20;

/// The least that an `#include` counts towards [`SOURCE_BYTES`], which bounds their number.
pub(crate) const INCLUDE_BYTES: usize = 1 << 10;

/// Files that include one another.
pub(crate) const INCLUDE_DEPTH: usize = 200;

/// Tokens of the preprocessed program, and of any one line.
pub(crate) const TOKENS: usize = 1 << 23;

/// Bytes of one name, which signatures and messages repeat.
pub(crate) const NAME_BYTES: usize = 1 << 10;

/// Parameters of one function.
pub(crate) const PARAMETERS: usize = 1 << 12;

/// Functions of one name, each of which a call has to try.
pub(crate) const OVERLOADS: usize = 1 << 10;

/// Bytes of a kernel's arguments, with their padding. No release of CUDA takes more.
pub(crate) const ARGUMENT_BYTES: u64 = 32_764;

/// Fields of all the structs that a program's kernels take, counting each time that one is used.
pub(crate) const PARAMETER_FIELDS: usize = 1 << 18;

/// Bytes that macros may produce, at [`TOKEN_BYTES`] for each token besides its text.
pub(crate) const EXPANSION_BYTES: usize = 64 << 20;

/// What a token counts towards [`EXPANSION_BYTES`].
pub(crate) const TOKEN_BYTES: usize = 16;

/// Bytes of rewritten code, where each use of a long name or type is spelled out.
pub(crate) const CODE_BYTES: usize = 256 << 20;

/// Brackets, statements, operators and macro calls inside one another.
pub(crate) const NESTING: usize = 256;

/// Enough for [`NESTING`] and [`HEIGHT`], even in a build with no optimisation. Only the part that
/// is used takes memory.
pub(crate) const STACK_BYTES: usize = 256 << 20;

/// Operators in one statement, or in one element of an initialiser. Compilers recurse on each.
pub(crate) const OPERATORS: usize = 1 << 14;

/// Nodes of an expression inside one another: each operator, and the conversion of its result.
pub(crate) const HEIGHT: u32 = 2 * (OPERATORS + 4 * NESTING) as u32;

/// `else if` branches that lead to one statement, on which compilers recurse too.
pub(crate) const BRANCHES: usize = 1 << 12;

/// Parts of an operand of `typeof` whose type only a driver knows. Each use spells them out.
pub(crate) const UNKNOWN_TYPE_PARTS: usize = 256;

/// Pointers, arrays and structs inside one another.
pub(crate) const TYPE_DEPTH: u8 = 64;

/// Elements that designated initialisers skip, all of which C++ needs spelled out.
pub(crate) const SKIPPED_ELEMENTS: u64 = 1 << 20;

/// Nodes of the copies that functions get for further combinations of address spaces.
pub(crate) const COPIED_NODES: usize = 1 << 22;

/// The cases that all of a program's `case first ... last` stand for.
pub(crate) const RANGED_CASES: i128 = 1 << 16;

/// Tokens that may be read again to find which of a CUDA program's kernels can do without the others.
pub(crate) const REREAD_TOKENS: usize = 1 << 26;

/// Bytes of one array or struct.
pub(crate) const OBJECT_BYTES: u64 = 1 << 32;

/// Bytes of the `__global` variables, each up to the last that its initialiser sets. Programs store them.
pub(crate) const INITIAL_BYTES: usize = 16 << 20;

/// The alignment of a buffer, and so the largest of a `__global` variable.
pub(crate) const BUFFER_ALIGNMENT: u64 = 128;

/// The largest alignment in bytes.
pub(crate) const ALIGNMENT: u64 = 4096;

/// Bytes of warnings that reach the log. Each repeats its file's name, so they can outgrow the source.
pub(crate) const LOG_BYTES: usize = 16 << 20;

/// The items in a warp. No sub-group is wider.
pub(crate) const SUB_GROUP_ITEMS: u32 = 32;
