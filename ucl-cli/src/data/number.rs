//! One number, from its text.

use anyhow::{Result, bail, ensure};
use half::f16;
use ucl::Scalar;
use ucl::npy::number::{Number, Rounding};

/// Whether `text` is a number of some type.
pub fn is_number(text: &str) -> bool {
    integer(text).is_some() || float_text(text).parse::<f64>().is_ok()
}

/// An integer in decimal or hexadecimal, or a truth value.
fn integer(text: &str) -> Option<i128> {
    let text = text.to_ascii_lowercase();
    let digits = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let magnitude: i128 = match digits.strip_prefix("0x") {
        _ if text == "true" || text == "false" => (text == "true").into(),
        Some(hex) if !hex.starts_with('+') => u64::from_str_radix(hex, 16).ok()?.into(),
        _ => return text.parse().ok(),
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Without the `f` of a C literal such as `2.5f`.
fn float_text(text: &str) -> &str {
    let stem = text.strip_suffix(['f', 'F']);
    stem.filter(|stem| stem.ends_with(|c: char| c.is_ascii_digit() || c == '.')).unwrap_or(text)
}

/// Reads `text` for a `scalar`. A fraction becomes the nearest value, as in source code.
pub fn parse(text: &str, scalar: Scalar) -> Result<Number> {
    let name = scalar.kernel_name();
    // A float's -0 is no integer.
    if let Some(value) = integer(text).filter(|&value| value != 0 || !scalar.is_float()) {
        return Ok(Number::Integer(value));
    }
    ensure!(is_number(text), "`{text}` is not a number");
    let digits = float_text(text);
    let wide: f64 = digits.parse().unwrap_or(0.0);
    let number = match scalar {
        Scalar::F16 => Number::Single(f16::from_f64(wide).to_f32()),
        Scalar::F32 => Number::Single(digits.parse().unwrap_or(0.0)),
        _ => Number::Double(wide),
    };
    let mantissa = digits.split(['e', 'E']).next().unwrap_or(digits);
    if mantissa.contains(|c| ('1'..='9').contains(&c)) {
        ensure!(number.to_f64().is_finite(), "{text} is too large for `{name}`");
        ensure!(number.to_f64() != 0.0, "{text} is too small for `{name}`");
    }
    if !scalar.is_float() && wide.is_finite() && wide.abs() >= 2_f64.powi(53) {
        bail!("{text} may have been rounded; write a `{name}` this large in digits alone");
    }
    Ok(number)
}

/// Appends the `scalar` that `text` stands for to `bytes`.
pub fn append(text: &str, scalar: Scalar, bytes: &mut Vec<u8>) -> Result<()> {
    Ok(parse(text, scalar)?.write(bytes, scalar, Rounding::Allowed)?)
}

/// A file's numbers are rounded only on request.
pub fn rounding(is_asked: bool) -> Rounding {
    let advice = |to: Scalar| format!("put `{}:` in front", to.rust_name());
    if is_asked { Rounding::Allowed } else { Rounding::Refused(advice) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(text: &str, scalar: Scalar) -> Result<String> {
        let mut bytes = Vec::new();
        append(text, scalar, &mut bytes)?;
        Ok(Number::read(&bytes, scalar).to_string())
    }

    #[test]
    fn numbers_keep_their_value() {
        for (text, scalar, shown) in [
            ("18446744073709551615", Scalar::U64, "18446744073709551615"),
            ("-0x80", Scalar::I8, "-128"),
            ("1e3", Scalar::I16, "1000"),
            ("True", Scalar::U8, "1"),
            ("false", Scalar::F32, "0.0"),
            ("-0", Scalar::F32, "-0.0"),
            ("0.1f", Scalar::F32, "0.1"),
            ("-inf", Scalar::F16, "-inf"),
            ("nan", Scalar::F64, "NaN"),
            // Just above a tie, which rounding to f64 first would break the wrong way.
            ("16777217.0000000001", Scalar::F32, "16777218.0"),
        ] {
            assert_eq!(stored(text, scalar).unwrap(), shown);
        }
    }

    #[test]
    fn numbers_that_would_change_are_refused() {
        for (text, scalar) in [
            ("256", Scalar::U8),
            ("-1", Scalar::U64),
            ("2.5", Scalar::I32),
            ("nan", Scalar::I32),
            ("inf", Scalar::I64),
            ("9007199254740993.0", Scalar::I64),
            ("1e39", Scalar::F32),
            ("1e-50", Scalar::F32),
            ("70000", Scalar::F16),
            ("1e400", Scalar::F64),
            ("2,5", Scalar::F32),
            ("", Scalar::F32),
        ] {
            assert!(stored(text, scalar).is_err(), "{text}");
        }
    }
}
