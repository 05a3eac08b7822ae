//! The associative operators of reductions and scans.

use std::marker::PhantomData;

use super::function::{Function, Parameter};
use super::operand::{Element, range, refusal, require_number};
use super::text::{Types, define, enclosed, users_file};
use crate::{DynType, Pod, Result, Scalar, Source, vector};

mod sealed {
    pub trait Sealed {}
}

/// A [`Number`], one of the [`vector`]s, or an array of as many numbers as one of those has. Sums,
/// minima and maxima take each lane by itself.
pub trait Lanewise: Pod + sealed::Sealed {}

/// An integer of up to 64 bits, `f32` or `f64`.
pub trait Number: Lanewise {}

/// An integer of up to 64 bits.
pub trait Integer: Number {}

/// `f32` or `f64`.
pub trait Real: Number {}

macro_rules! lanewise {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}
        impl Lanewise for $type {}
    )*};
}

macro_rules! vectors {
    ($($number:ty: $($name:ident)*;)*) => {$(
        lanewise!([$number; 2], [$number; 3], [$number; 4], [$number; 8], [$number; 16] $(, vector::$name)*);
    )*};
}

vectors! {
    i8: Char2 Char3 Char4 Char8 Char16;
    u8: Uchar2 Uchar3 Uchar4 Uchar8 Uchar16;
    i16: Short2 Short3 Short4 Short8 Short16;
    u16: Ushort2 Ushort3 Ushort4 Ushort8 Ushort16;
    i32: Int2 Int3 Int4 Int8 Int16;
    u32: Uint2 Uint3 Uint4 Uint8 Uint16;
    i64: Long2 Long3 Long4 Long8 Long16;
    u64: Ulong2 Ulong3 Ulong4 Ulong8 Ulong16;
    f32: Float2 Float3 Float4 Float8 Float16;
    f64: Double2 Double3 Double4 Double8 Double16;
}

macro_rules! numbers {
    ($kind:ident: $($number:ty),*) => {$(
        lanewise!($number);
        impl Number for $number {}
        impl $kind for $number {}
    )*};
}

numbers!(Integer: i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);
numbers!(Real: f32, f64);

/// How a [`Reduce`](super::Reduce) or [`Scan`](super::Scan) combines values into a `T`.
#[derive(Clone, Debug)]
pub struct Operator<T> {
    pub(super) rule: Rule,
    marker: PhantomData<fn() -> T>,
}

/// An exact sum of floats, as integers. Up to 2^30 of these can be added word by word, as by `+` or
/// `MPI_SUM`, in any order. [`round_sum_words`](super::round_sum_words) then gives the float.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct SumWords(pub [i64; SumWords::LEN]);

// SAFETY: it is an array of integers.
unsafe impl bytemuck::Zeroable for SumWords {}
// SAFETY: as above.
unsafe impl Pod for SumWords {}

impl SumWords {
    /// The number of words.
    pub const LEN: usize = 72;
    /// The sum of nothing.
    pub const ZERO: Self = Self([0; Self::LEN]);
}

/// The built-in operators. Each is the [`Operator`] of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Operator` describes each")]
#[non_exhaustive]
pub enum Op {
    Sum,
    WrappingSum,
    Min,
    Max,
    ArgMin,
    ArgMax,
    Norm,
    ReproducibleSum,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    kind: Kind,
    /// What the expression is converted to.
    value: Element,
    /// Whether it is wrapped as in `kernels/restarts.cl`.
    restarts: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    /// Of floats, or of integers that wrap around.
    Sum,
    /// Of integers, which has to fit. `of_products` takes its terms from `algo_product`.
    CheckedSum {
        of_products: bool,
    },
    Extreme {
        is_max: bool,
    },
    Position {
        is_max: bool,
    },
    Norm,
    /// Of floats, exactly. Unless it is rounded, the result is a [`SumWords`].
    Reproducible {
        is_rounded: bool,
    },
    Custom {
        combine: Function,
        identity: Function,
    },
}

impl<T: Pod> Operator<T> {
    /// Your own operator, such as `Operator::new("a, b", "a * b", "1")`. It has to be associative,
    /// but need not commute: the first parameter always stands for earlier elements than the second.
    ///
    /// `identity` is an expression for the value that changes nothing on either side. For a struct,
    /// the parameters name its type: `"Affine f, Affine g"`.
    pub fn new(parameters: &str, expression: &str, identity: &str) -> Self {
        let rule = Rule::custom(parameters, expression, identity, Element::of::<T>());
        Self { rule, marker: PhantomData }
    }

    fn over<V: Pod>(op: Op) -> Self {
        Self { rule: Rule::built_in(op, Element::of::<V>()), marker: PhantomData }
    }
}

/// For a vector, the expression gives one of the same type, and each lane follows these rules.
impl<T: Lanewise> Operator<T> {
    /// The sum, which is 0 for no values. An integer result that does not fit `T` is an error; what
    /// the sum passes through on its way does not matter.
    pub fn sum() -> Self {
        Self::over::<T>(Op::Sum)
    }

    /// The sum, in which integers wrap around, as do integer values that do not fit `T`.
    pub fn wrapping_sum() -> Self {
        Self::over::<T>(Op::WrappingSum)
    }

    /// The least value, or NaN if there is one. For no values it is infinity or `T::MAX`.
    pub fn min() -> Self {
        Self::over::<T>(Op::Min)
    }

    /// The greatest value, or NaN if there is one. For no values it is minus infinity or `T::MIN`.
    pub fn max() -> Self {
        Self::over::<T>(Op::Max)
    }
}

impl<T: Real> Operator<T> {
    /// The root of the sum of squares. No square overflows or underflows on the way.
    pub fn norm() -> Self {
        Self::over::<T>(Op::Norm)
    }

    /// The exact sum, rounded once, whose bits no order changes. Only a [`Reduce`](super::Reduce)
    /// takes it.
    pub fn reproducible_sum() -> Self {
        Self::over::<T>(Op::ReproducibleSum)
    }
}

impl Operator<SumWords> {
    /// The [reproducible sum](Operator::reproducible_sum) of `V`s, before it is rounded.
    pub fn sum_words<V: Real>() -> Self {
        Self { rule: Rule::sum_words(Element::of::<V>()), marker: PhantomData }
    }
}

impl Operator<usize> {
    /// The index of the first NaN, or else of the first of the least values, compared as `V`s. For
    /// no values it is `usize::MAX`.
    pub fn argmin<V: Number>() -> Self {
        Self::over::<V>(Op::ArgMin)
    }

    /// As [`Operator::argmin`], for the greatest.
    pub fn argmax<V: Number>() -> Self {
        Self::over::<V>(Op::ArgMax)
    }
}

impl Rule {
    /// A built-in operator, or an error unless it takes such values.
    pub fn checked(op: Op, element: DynType) -> Result<Self> {
        let value = Element::from(element.data_type());
        let is_lanewise = matches!(op, Op::Sum | Op::WrappingSum | Op::Min | Op::Max);
        if !(is_lanewise && value.number.is_some_and(|(scalar, _)| scalar != Scalar::F16)) {
            require_number(element, matches!(op, Op::Norm | Op::ReproducibleSum))?;
        }
        Ok(Self::built_in(op, value))
    }

    /// `value` is what the [`Operator`] of that name takes.
    pub fn built_in(op: Op, value: Element) -> Self {
        let kind = match op {
            Op::Sum if value.lane().integer().is_some() => Kind::CheckedSum { of_products: false },
            Op::Sum | Op::WrappingSum => Kind::Sum,
            Op::Min | Op::Max => Kind::Extreme { is_max: op == Op::Max },
            Op::ArgMin | Op::ArgMax => Kind::Position { is_max: op == Op::ArgMax },
            Op::Norm => Kind::Norm,
            Op::ReproducibleSum => Kind::Reproducible { is_rounded: true },
        };
        Self { kind, value, restarts: false }
    }

    pub fn custom(parameters: &str, expression: &str, identity: &str, value: Element) -> Self {
        let (combine, identity) =
            (Function::new(parameters, expression), Function::new("", identity));
        Self { kind: Kind::Custom { combine, identity }, value, restarts: false }
    }

    pub fn sum_of_products(value: Element) -> Self {
        Self { kind: Kind::CheckedSum { of_products: true }, value, restarts: false }
    }

    /// The same built-in operator for a scan by segment, whose terms come from `algo_term`.
    pub fn restarting(self) -> Self {
        Self { restarts: true, ..self }
    }

    pub fn restarts(&self) -> bool {
        self.restarts
    }

    pub fn commutes(&self) -> bool {
        !self.restarts && !matches!(self.kind, Kind::Custom { .. })
    }

    /// How many lanes `kernels/lanes.cl` takes by themselves, or 1.
    pub fn lanes(&self) -> usize {
        let is_custom = matches!(self.kind, Kind::Custom { .. });
        self.value.number.filter(|_| !is_custom).map_or(1, |(_, lanes)| lanes)
    }

    pub fn sum_words(value: Element) -> Self {
        Self { kind: Kind::Reproducible { is_rounded: false }, value, restarts: false }
    }

    /// Whether its reduction is that of `kernels/reproducible.cl`.
    pub fn is_reproducible(&self) -> bool {
        matches!(self.kind, Kind::Reproducible { .. })
    }

    pub fn counting() -> Self {
        Operator::<u64>::wrapping_sum().rule
    }

    /// The type that the expression's values have to fit.
    pub fn target(&self) -> Option<Scalar> {
        let is_free = matches!(self.kind, Kind::Sum | Kind::CheckedSum { of_products: true });
        self.value.scalar().filter(|scalar| !self.restarts && (scalar.is_float() || !is_free))
    }

    /// The same, if it is an integer.
    pub fn checked_value(&self) -> Option<Scalar> {
        self.target().filter(|scalar| !scalar.is_float())
    }

    /// The integer type that sums have to fit.
    pub fn checked_sum(&self) -> Option<Scalar> {
        self.value.lane().integer().filter(|_| matches!(self.kind, Kind::CheckedSum { .. }))
    }

    /// The width of a term in `kernels/exact_sum.cl`, if its reduction is that one.
    fn term_bits(&self) -> Option<usize> {
        let Kind::CheckedSum { of_products } = self.kind else { return None };
        Some(self.value.lane().size * if of_products { 16 } else { 8 })
    }

    /// The 64-bit words of that reduction's state: a term's, and one for the carries.
    fn exact_words(&self) -> Option<usize> {
        self.term_bits().map(|bits| bits.div_ceil(64) + 1)
    }

    pub fn result(&self) -> Element {
        match self.kind {
            Kind::Position { .. } => Element::of::<usize>(),
            Kind::Reproducible { is_rounded: false } => Element::of::<SumWords>(),
            _ => self.value,
        }
    }

    /// The size of `algo_state` in `kernels/operators.cl`.
    pub fn state_size(&self) -> usize {
        let size = match self.kind {
            Kind::Position { .. } => 2 * size_of::<u64>(),
            Kind::Norm => 3 * self.value.size,
            Kind::Custom { .. } => self.value.size,
            _ => self.lanes() * self.value.lane().size,
        };
        let alignment = self.result().size.max(size_of::<u32>());
        if self.restarts { size.next_multiple_of(alignment) + alignment } else { size }
    }

    /// The same in a reduction, whose integer sums are exact.
    pub fn reduction_size(&self) -> usize {
        let exact = self.exact_words().map(|words| self.lanes() * words * size_of::<u64>());
        exact.unwrap_or_else(|| self.state_size())
    }

    pub fn embed(&self, source: Source) -> Source {
        let Kind::Custom { combine, identity } = &self.kind else { return source };
        let names = combine.parameters().unwrap_or_default().iter().map(|it| &*it.name);
        source
            .embed("<operator>", users_file(names, &enclosed(combine.code())))
            .embed("<identity>", enclosed(identity.code()))
    }

    /// The macros that `kernels/operators.cl` describes.
    pub fn macros(&self, types: &mut Types) -> Result<String> {
        let (kind, is_max) = match &self.kind {
            Kind::Sum | Kind::CheckedSum { .. } | Kind::Reproducible { .. } => ("SUM", false),
            Kind::Extreme { is_max } => ("EXTREME", *is_max),
            Kind::Position { is_max } => ("POSITION", *is_max),
            Kind::Norm => ("NORM", false),
            Kind::Custom { combine, .. } => {
                return self.custom_macros(combine.parameters()?, types);
            }
        };
        let scalar = self.value.number.map_or(Scalar::U64, |(scalar, _)| scalar);
        let limits =
            scalar.kernel_name().to_uppercase().replace("USHORT", "USHRT").replace("SHORT", "SHRT");
        let worst = match (scalar.is_float(), is_max) {
            (true, false) => "INFINITY".into(),
            (true, true) => "-INFINITY".into(),
            (false, false) => format!("{limits}_MAX"),
            (false, true) if limits.starts_with('U') => "0".into(),
            (false, true) => format!("{limits}_MIN"),
        };
        Ok([
            define(kind, 1),
            define("VALUE", scalar.kernel_name()),
            define("INDEX", Element::of::<usize>().name().unwrap_or_default()),
            define("REAL_BITS", if scalar.is_float() { 8 * scalar.size() } else { 0 }),
            define(
                "SIGNED",
                u8::from(self.value.lane().integer().is_some_and(|it| range(it).0 < 0)),
            ),
            define("PRODUCTS", u8::from(self.kind == Kind::CheckedSum { of_products: true })),
            define("TERM_BITS", self.term_bits().unwrap_or(0)),
            define("SUM_WORDS", self.exact_words().unwrap_or(0)),
            define("TOTAL_WORDS", if self.is_reproducible() { SumWords::LEN } else { 0 }),
            define("BEATS", if is_max { ">" } else { "<" }),
            define("WORST", worst),
            if self.restarts { define("RESTARTS", 1) } else { String::new() },
            self.lane_macros(types),
        ]
        .concat())
    }

    /// The macros that `kernels/lanes.cl` describes.
    fn lane_macros(&self, types: &mut Types) -> String {
        let Some(vector) = self.value.name().filter(|_| self.lanes() > 1) else {
            return String::new();
        };
        let packed = self.value.packed().map(|scalar| types.declare_packed(scalar));
        let each = String::from_iter((0..self.lanes()).map(|lane| format!("algo_each({lane:X}) ")));
        [
            define("LANES", self.lanes()),
            define("EACH_LANE(algo_each)", each),
            define("STORED", packed.as_ref().unwrap_or(&vector)),
            define("PACK", packed.map_or(String::new(), |packed| format!("{packed}_from"))),
            define("VECTOR", vector),
        ]
        .concat()
    }

    fn custom_macros(&self, parameters: &[Parameter], types: &mut Types) -> Result<String> {
        let [left @ Parameter { is_array: false, .. }, right @ Parameter { is_array: false, .. }] =
            parameters
        else {
            return Err(refusal("an operator has two parameters, as in `a, b`"));
        };
        let named = left.type_name.as_deref().or(right.type_name.as_deref());
        let (type_name, what) = ("algo_operand", Some("the operator's values"));
        types.declare(type_name, named, self.value, what).ok_or_else(|| {
            refusal("the operator combines structs; name their type, as in `Affine a, Affine b`")
        })?;
        Ok([
            define("CUSTOM", 1),
            define("VALUE", type_name),
            define("LEFT", &left.name),
            define("RIGHT", &right.name),
        ]
        .concat())
    }
}
