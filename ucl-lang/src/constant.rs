//! Arithmetic on values known at compile time, by OpenCL C's rules.

use crate::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    /// Wide enough for both `long` and `ulong`.
    Integer(i128),
    Float(f64),
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Integer(truth.into())
    }
}

impl Value {
    pub fn is_true(self) -> bool {
        self != Self::Integer(0) && self != Self::Float(0.0)
    }

    /// The value in another type, unless the language leaves that undefined.
    pub fn cast(self, to: Scalar) -> Option<Self> {
        Some(match (self, to) {
            (Self::Integer(value), Scalar::F32) => Self::Float((value as f32).into()),
            (Self::Float(value), Scalar::F32) => Self::Float((value as f32).into()),
            (Self::Integer(value), Scalar::F16) => Self::Float(nearest_half(value as f64).0),
            (Self::Float(value), Scalar::F16) => Self::Float(nearest_half(value).0),
            (Self::Integer(value), Scalar::F64) => Self::Float(value as f64),
            (Self::Float(_), Scalar::F64) => self,
            (Self::Float(value), _) => {
                let whole = Self::Integer(value as i128);
                whole.cast(to).filter(|&cast| cast == whole && !value.is_nan())?
            }
            (Self::Integer(value), _) => {
                let spare = 128 - 8 * to.size();
                let top = value << spare;
                Self::Integer(if is_signed(to) {
                    top >> spare
                } else {
                    (top as u128 >> spare) as i128
                })
            }
        })
    }

    /// Its bits in memory, where it has the type `scalar`.
    pub fn bits(self, scalar: Scalar) -> u64 {
        match (self, scalar) {
            (Self::Integer(value), _) => value as u64,
            (Self::Float(value), Scalar::F16) => nearest_half(value).1.into(),
            (Self::Float(value), Scalar::F32) => (value as f32).to_bits().into(),
            (Self::Float(value), _) => value.to_bits(),
        }
    }

    /// Applies `+`, `-`, `~` or `!` to a value of the promoted type `scalar`.
    pub fn unary(self, operator: &str, scalar: Scalar) -> Option<Self> {
        match (operator, self) {
            ("!", _) => Some((!self.is_true()).into()),
            ("+", _) => Some(self),
            ("-", Self::Float(value)) => Some(Self::Float(-value)),
            ("-", Self::Integer(value)) => Self::Integer(-value).cast(scalar),
            ("~", Self::Integer(value)) => Self::Integer(!value).cast(scalar),
            _ => None,
        }
    }

    /// Applies a binary operator other than `&&` and `||`, computing in `scalar`.
    pub fn binary(self, operator: &str, right: Self, scalar: Scalar) -> Option<Self> {
        let (order, result) = match (self.cast(scalar)?, right.cast(scalar)?) {
            (Self::Integer(a), Self::Integer(b)) => {
                let count = b & (8 * scalar.size() as i128 - 1);
                let result = match operator {
                    "+" => Some(a + b),
                    "-" => Some(a - b),
                    "*" => Some(a.wrapping_mul(b)),
                    "/" => a.checked_div(b),
                    "%" => a.checked_rem(b),
                    "&" => Some(a & b),
                    "|" => Some(a | b),
                    "^" => Some(a ^ b),
                    "<<" => Some(a << count),
                    ">>" => Some(a >> count),
                    _ => None,
                };
                (a.partial_cmp(&b), result.map(Self::Integer))
            }
            (Self::Float(a), Self::Float(b)) => {
                let result = match operator {
                    "+" => Some(a + b),
                    "-" => Some(a - b),
                    "*" => Some(a * b),
                    "/" => Some(a / b),
                    _ => None,
                };
                (a.partial_cmp(&b), result.map(Self::Float))
            }
            _ => return None,
        };
        let holds = |test: fn(std::cmp::Ordering) -> bool| order.is_some_and(test);
        Some(match operator {
            "==" => holds(|order| order.is_eq()).into(),
            "!=" => (!holds(|order| order.is_eq())).into(),
            "<" => holds(|order| order.is_lt()).into(),
            ">" => holds(|order| order.is_gt()).into(),
            "<=" => holds(|order| order.is_le()).into(),
            ">=" => holds(|order| order.is_ge()).into(),
            _ => result?.cast(scalar)?,
        })
    }
}

/// The nearest `half`, and its bits.
fn nearest_half(value: f64) -> (f64, u16) {
    let sign = u16::from(value.is_sign_negative()) << 15;
    if value.is_nan() {
        return (value, sign | 0x7e00);
    } else if value.abs() >= 65520.0 {
        return (value * f64::INFINITY, sign | 0x7c00);
    }
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(-14);
    let unit = f64::from_bits(((1023 + exponent - 10) as u64) << 52);
    let units = (value / unit).round_ties_even();
    // A carry out of the fraction raises the exponent.
    (units * unit, sign | ((((exponent + 14) as u16) << 10) + units.abs() as u16))
}

/// Applies `&&` or `||`, whose right side need not be known if the left decides.
pub(crate) fn logical(left: Option<Value>, operator: &str, right: Option<Value>) -> Option<Value> {
    let decisive = operator == "||";
    Some(if left?.is_true() == decisive { decisive } else { right?.is_true() }.into())
}

/// How tightly a binary operator binds, from 1 up.
pub(crate) fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

pub(crate) fn is_comparison(operator: &str) -> bool {
    matches!(precedence(operator), Some(6 | 7))
}

pub(crate) fn is_signed(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
}

/// The integer type of `size` bytes.
pub(crate) fn integer_of(size: usize, signed: bool) -> Scalar {
    let fits = |scalar: &Scalar| scalar.size() == size && is_signed(*scalar) == signed;
    Scalar::ALL.iter().copied().find(fits).unwrap_or(Scalar::I64)
}

/// Orders types so that the usual arithmetic conversions pick the greater.
pub(crate) fn rank(scalar: Scalar) -> (bool, usize, bool) {
    (scalar.is_float(), scalar.size(), !is_signed(scalar))
}

pub(crate) fn promoted(scalar: Scalar) -> Scalar {
    common(scalar, scalar)
}

/// The type in which two scalars are combined.
pub(crate) fn common(a: Scalar, b: Scalar) -> Scalar {
    [a, b]
        .into_iter()
        .fold(Scalar::I32, |best, next| std::cmp::max_by_key(best, next, |&s| rank(s)))
}
