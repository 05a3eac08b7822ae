//! Reads and writes C's literals. Errors are messages that still lack their place.

use crate::Scalar;
use crate::constant::Value;

/// The value and type of a number. `unsuffixed` is the type of a literal such as `1.5`.
pub(crate) fn number(text: &str, unsuffixed: Scalar) -> Result<(Value, Scalar), String> {
    let lower = text.to_ascii_lowercase();
    let hex = lower.strip_prefix("0x");
    let parsed = if lower.contains(['.', if hex.is_some() { 'p' } else { 'e' }]) {
        float(hex.unwrap_or(&lower), hex.is_some(), unsuffixed)
    } else {
        integer(&lower)
    };
    parsed.ok_or_else(|| format!("`{text}` is not a number of OpenCL C, or is too large"))
}

fn integer(text: &str) -> Option<(Value, Scalar)> {
    let digits = text.trim_end_matches(['u', 'l']);
    let (radix, body) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let value = Value::Integer(u64::from_str_radix(body, radix).ok()?.into());
    let candidates: &[Scalar] = match &text[digits.len()..] {
        "" if radix == 10 => &[Scalar::I32, Scalar::I64, Scalar::U64],
        "" => &[Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64],
        "u" => &[Scalar::U32, Scalar::U64],
        "l" | "ll" => &[Scalar::I64, Scalar::U64],
        "ul" | "lu" | "ull" | "llu" => &[Scalar::U64],
        _ => return None,
    };
    let scalar = candidates.iter().find(|&&scalar| value.cast(scalar) == Some(value))?;
    Some((value, *scalar))
}

fn float(text: &str, hex: bool, unsuffixed: Scalar) -> Option<(Value, Scalar)> {
    let (digits, scalar) = match (text.strip_suffix('f'), text.strip_suffix('h')) {
        (Some(digits), _) => (digits, Scalar::F32),
        (_, Some(digits)) => (digits, Scalar::F16),
        // No device has a wider type than `double`.
        _ => (text.strip_suffix('l').unwrap_or(text), unsuffixed),
    };
    let value = match scalar {
        _ if hex => hex_float(digits)?,
        Scalar::F32 => digits.parse::<f32>().ok()?.into(),
        _ => digits.parse().ok()?,
    };
    Some((Value::Float(value).cast(scalar)?, scalar))
}

fn hex_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let power = (exponent.parse::<i64>().ok()?.clamp(-9999, 9999) - 4 * fraction.len() as i64)
        .clamp(-2000, 2000) as i32;
    // In two steps, since the whole power of two may not be a `f64`.
    Some(digits as f64 * 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2))
}

/// The value of a character literal: an `int`, from a signed `char`.
pub(crate) fn character(text: &str) -> Result<Value, String> {
    match bytes(text)?[..] {
        [byte] => Ok(Value::Integer((byte as i8).into())),
        _ => Err(format!("{text} must hold exactly one byte")),
    }
}

/// The bytes between a literal's quotes, with its escapes worked out.
pub(crate) fn bytes(text: &str) -> Result<Vec<u8>, String> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("this literal is not UTF-8; save the file as UTF-8".into());
    }
    let (mut bytes, mut rest) = (Vec::new(), &text[1..text.len() - 1]);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let numeric = |skip: usize, radix: u32, most: usize| {
            let digits = escape[skip..].chars().take(most).take_while(|c| c.is_digit(radix));
            let end = skip + digits.count();
            Some((u8::from_str_radix(&escape[skip..end], radix).ok()?, end))
        };
        let decoded = match escape.bytes().next() {
            Some(b'x') => numeric(1, 16, usize::MAX),
            Some(b'0'..=b'7') => numeric(0, 8, 3),
            letter => (b"abefnrtv\\'\"?".iter().position(|&known| Some(known) == letter))
                .map(|index| (b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\"?"[index], 1)),
        };
        let (byte, length) = decoded.ok_or_else(|| format!("{text} has an invalid escape"))?;
        bytes.push(byte);
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

/// `text` as a string literal.
pub(crate) fn quote(text: impl AsRef<[u8]>) -> String {
    let mut quoted = String::from('"');
    for chunk in text.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                // `?` could start a trigraph.
                '"' | '\\' | '?' => quoted.extend(['\\', c]),
                '\n' => quoted += "\\n",
                '\t' => quoted += "\\t",
                _ if c.is_ascii_control() => quoted += &format!("\\{:03o}", c as u32),
                _ => quoted.push(c),
            }
        }
        quoted.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    quoted + "\""
}
