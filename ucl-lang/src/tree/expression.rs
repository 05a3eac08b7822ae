//! Expressions and initialisers.

use super::operator::{Binary, Unary};
use super::{Features, FunctionId, VariableId};
use crate::constant::Value;
use crate::lex::Place;
use crate::types::Type;

/// One that names an object is read, unless its parent assigns to it, takes its address or picks a
/// part of it.
#[derive(Clone, Copy)]
pub(crate) struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// With its qualifiers and address space, if it names an object.
    pub ty: Type<'a>,
    pub place: Place,
    /// Its value, if it is a known number or the null `void` pointer.
    pub value: Option<Value>,
    /// Whether it can initialise a `__constant` variable.
    pub is_constant: bool,
    /// The longest way down to a leaf, which bounds the stack of a pass.
    pub height: u32,
    pub features: Features,
}

#[derive(Clone, Copy)]
pub(crate) enum ExprKind<'a> {
    Literal(Value),
    /// A constant such as `CLK_FILTER_LINEAR`, whose value each OpenCL driver chooses.
    Named(&'a str),
    /// An array of these bytes and a zero.
    String(&'a [u8]),
    Variable(VariableId),
    /// An unnamed object, as in `(S){1, 2}`, which is initialised each time that this is evaluated.
    Compound(&'a Initializer<'a>),
    /// `*pointer`.
    Dereference(&'a Expr<'a>),
    /// `pointer[index]`, with an index of any integer type.
    Index(&'a Expr<'a>, &'a Expr<'a>),
    /// A field of a struct or union, by its index in the layout.
    Member(&'a Expr<'a>, usize),
    /// Lanes of a vector that is no swizzle itself.
    Swizzle(&'a Expr<'a>, &'a [u8]),
    /// `vector[index]`, of a vector that is no swizzle.
    Lane(&'a Expr<'a>, &'a Expr<'a>),
    Address(&'a Expr<'a>),
    /// The pointer to an array's first element.
    Decay(&'a Expr<'a>),
    /// To the node's type. A vector is made from one value of its lanes' type.
    Convert(&'a Expr<'a>),
    /// A vector, from scalars and vectors of its lanes' type.
    Compose(&'a [&'a Expr<'a>]),
    Unary(Unary, &'a Expr<'a>),
    /// Both sides have one type, but for shifts, scalar `&&` and `||`, and a pointer's steps.
    Binary(Binary, &'a Expr<'a>, &'a Expr<'a>),
    /// `target = value`.
    Assign(&'a Expr<'a>, &'a Expr<'a>),
    /// `target += value` and its like. The value has the type that it would have in a `Binary`.
    Update(Binary, &'a Expr<'a>, &'a Expr<'a>),
    /// `++` or `--`.
    Step {
        target: &'a Expr<'a>,
        is_up: bool,
        gives_old: bool,
    },
    /// `condition ? yes : no`. A vector chooses lane by lane, from both sides.
    Conditional(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Comma(&'a Expr<'a>, &'a Expr<'a>),
    Call(Callee<'a>, &'a [&'a Expr<'a>]),
    /// `.name` of a value whose type only an OpenCL driver knows.
    ForeignMember(&'a Expr<'a>, &'a str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callee<'a> {
    /// Its arguments have the types of its parameters.
    Function(FunctionId),
    /// A function of OpenCL C or of a prelude. The arguments' types choose among its overloads.
    Builtin(&'a str),
    /// `printf` with this format, which is not among the arguments.
    Printf(&'a [u8]),
    /// A function that only an OpenCL driver knows.
    Foreign(&'a str),
}

#[derive(Clone, Copy)]
pub(crate) enum Initializer<'a> {
    /// It has the object's type.
    Value(&'a Expr<'a>),
    /// The first elements of an array of bytes. The rest is zero.
    Bytes(&'a [u8]),
    /// Elements or fields, by their rising indices. The rest is zero.
    Parts(&'a [(u64, Initializer<'a>)]),
}

impl<'a> Expr<'a> {
    pub fn is_null(&self) -> bool {
        self.value == Some(Value::Integer(0))
    }

    /// Whether it names an object that has a place in memory.
    pub fn is_object(&self) -> bool {
        match self.kind {
            ExprKind::Variable(_) | ExprKind::Dereference(_) | ExprKind::Index(..) => true,
            ExprKind::Compound(_) => !self.is_constant,
            ExprKind::Member(whole, _) | ExprKind::Swizzle(whole, _) => whole.is_object(),
            ExprKind::Lane(vector, _) => vector.is_object(),
            _ => false,
        }
    }

    /// Its first operand, if that is an object which it uses in place.
    pub fn object_operand(&self) -> Option<&'a Self> {
        use ExprKind as E;
        match self.kind {
            E::Member(whole, _) | E::Swizzle(whole, _) | E::Lane(whole, _) => {
                self.is_object().then_some(whole)
            }
            E::Address(object) | E::Decay(object) => object.is_object().then_some(object),
            E::Assign(target, _) | E::Update(_, target, _) | E::Step { target, .. } => Some(target),
            _ => None,
        }
    }

    /// The variable that it names, or names a part of.
    pub fn root(&self) -> Option<VariableId> {
        use ExprKind as E;
        match self.kind {
            E::Variable(id) => Some(id),
            E::Member(whole, _) | E::Swizzle(whole, _) | E::Lane(whole, _) => whole.root(),
            E::Index(&Expr { kind: E::Decay(array), .. }, _) => array.root(),
            _ => None,
        }
    }

    pub fn is_swizzle(&self) -> bool {
        matches!(self.kind, ExprKind::Swizzle(..))
    }
}
