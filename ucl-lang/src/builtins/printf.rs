//! Checks `printf`'s format, and reduces it to C's.

use crate::types::Type;
use crate::{Scalar, literal};

/// CUDA's own `printf` prints no more in one call.
const MOST_VALUES: usize = 32;

/// The parameter through which an OpenCL function that can print reaches its records.
pub(crate) const OUTPUT_PARAMETER: &str = "__global uint *ucl_output";

/// One `%` of a format.
struct Conversion {
    /// As the user wrote it, after the `%`.
    spelling: String,
    /// As C spells it for one lane.
    plain: String,
    /// The type that a lane is printed as.
    cast: &'static str,
    /// `None` for a scalar.
    lanes: Option<usize>,
}

/// A format whose vector conversions are spelt out lane by lane.
#[derive(Default)]
pub(crate) struct Format {
    /// A string literal, quotes included.
    text: String,
    /// One for each argument after the format.
    conversions: Vec<Conversion>,
}

impl Format {
    /// The error says what to change.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let quoted = literal::quote(bytes);
        let mut rest = quoted.as_str();
        let (mut format, mut conversions) = (String::new(), Vec::new());
        while let Some((text, after)) = rest.split_once('%') {
            format += text;
            let last =
                after.trim_start_matches(|c: char| "-+ #.hlvz".contains(c) || c.is_ascii_digit());
            let end = after.len() - last.len() + last.chars().next().map_or(0, char::len_utf8);
            let spelling = after[..end].trim_end_matches('"');
            rest = &after[end..];
            if spelling == "%" {
                format += "%%";
                continue;
            }

            let conversion = conversion(spelling)
                .map_err(|why| format!("`%{spelling}` in printf's format {why}"))?;
            format += &vec![conversion.plain.as_str(); conversion.lanes.unwrap_or(1)].join(",");
            conversions.push(conversion);
        }
        let values: usize = conversions.iter().map(|each| each.lanes.unwrap_or(1)).sum();
        if values > MOST_VALUES {
            return Err(format!(
                "this printf prints {values} values, and the limit is {MOST_VALUES}; split it"
            ));
        }
        Ok(Self { text: format + rest, conversions })
    }

    /// Checks the types of the arguments that follow it. Gives a warning for each that has to be
    /// converted, with its position.
    pub fn check(&self, types: &[Type<'_>]) -> Result<Vec<(usize, String)>, String> {
        let (wanted, given) = (self.conversions.len(), types.len());
        if given < wanted {
            return Err(format!("printf's format takes {wanted} values, but {given} were given"));
        }
        let mut warnings = Vec::new();
        for (position, (conversion, ty)) in self.conversions.iter().zip(types).enumerate() {
            let Conversion { cast, lanes, ref spelling, .. } = *conversion;
            let subject = format!("`%{spelling}` in printf's format");
            let (ty, wants_pointer) = (ty.value(), cast.ends_with('*'));
            if lanes.unwrap_or(1) != ty.number().map_or(1, |(_, lanes)| lanes.into()) {
                return Err(
                    "printf's format and its argument have different numbers of lanes".into()
                );
            } else if cast == "const char *" && ty.target().is_none() {
                return Err(format!("{subject} takes a string"));
            }
            let advice = match ty.number() {
                _ if ty.is_unknown() => continue,
                None if ty.target().is_some() && wants_pointer => continue,
                Some((scalar, _)) if wants_pointer && !scalar.is_float() => "`lx`",
                Some((scalar, _)) if !wants_pointer => match (scalar.is_float(), cast) {
                    (true, "double") => continue,
                    (true, _) => "`f` or `g`",
                    (false, "double") => "`d` or `u`",
                    _ if scalar.size() == 8 && !cast.ends_with("long") => "`ld` or `lu`",
                    _ => continue,
                },
                None if ty.target().is_some() && cast.ends_with("long") => "`p`",
                _ => return Err(format!("{subject} cannot print `{ty}`")),
            };
            warnings.push((
                position,
                format!("{subject} converts its `{ty}`; end it in {advice}, or cast the value"),
            ));
        }
        Ok(warnings)
    }

    /// For each argument that is printed as a string, the most bytes that are read of it.
    pub fn text_lengths(self) -> impl Iterator<Item = Option<u64>> {
        self.conversions.into_iter().map(|conversion| {
            let precision = conversion.spelling.strip_suffix('s')?.split_once('.');
            Some(precision.map_or(u64::MAX, |(_, digits)| digits.parse().unwrap_or(0)))
        })
    }

    /// A C++ lambda that prints the arguments after the format.
    pub fn cpp_callee(self) -> String {
        let Self { text, conversions } = self;
        let (mut parameters, mut values) = (String::new(), String::new());
        for (index, Conversion { cast, lanes, .. }) in conversions.into_iter().enumerate() {
            let name = format!("ucl_value{index}");
            parameters += &format!("auto {name}, ");
            match lanes {
                None => values += &format!(", ({cast}){name}"),
                Some(lanes) => values.extend((0..lanes).map(|lane| {
                    format!(", ({cast})ucl_builtin::printed_vector<{lanes}>({name})[{lane}]")
                })),
            }
        }
        format!("([]({parameters}auto...) {{ return ucl_builtin::printf({text}{values}); }})")
    }

    /// An OpenCL function that stands for one call of `printf`, with arguments of the `types` after the
    /// format. It leaves a record for the host to write out: a driver's own `printf` has a small
    /// buffer, and drops what does not fit in silence.
    pub fn opencl_function(self, name: &str, types: &[Type<'_>]) -> String {
        let Self { text, conversions } = self;
        let mut parameters = String::new();
        let mut length = String::from("1 + ucl_text_words(ucl_format)");
        let mut stores = String::new();
        for (index, ty) in types.iter().enumerate() {
            let (value, number) = (format!("ucl_value{index}"), ty.number());
            let space = ty.target().map(|target| target.qualifiers.space);
            let declared = match (number, space) {
                (Some((scalar, lanes @ 2..)), _) => format!("{}{lanes}", scalar.kernel_name()),
                (Some((scalar, _)), _) => scalar.kernel_name().into(),
                (_, Some(space)) => format!("{} const volatile void *", space.keyword()),
                // The result of a function that only the driver knows.
                _ if conversions.get(index).is_some_and(|it| it.cast == "double") => {
                    "double".into()
                }
                _ => "long".into(),
            };
            parameters += &format!("{declared} {value}, ");
            let Some(&Conversion { cast, lanes, .. }) = conversions.get(index) else { continue };
            if let Some(space) = space.filter(|_| cast == "const char *") {
                let string = format!("({} const char *){value}", space.keyword());
                length += &format!(" + ucl_text_words({string})");
                stores += &format!("ucl_at = ucl_put_text(ucl_at, {string}); ");
                continue;
            }
            length += &format!(" + {}", lanes.unwrap_or(1));
            for lane in 0..lanes.unwrap_or(1) {
                let lane =
                    if lanes.is_some() { format!("{value}.s{lane:x}") } else { value.clone() };
                let word = match (cast, number) {
                    ("double", Some((Scalar::F32, _))) => format!("ucl_double_bits({lane})"),
                    ("double", _) => format!("as_ulong((double){lane})"),
                    ("const void *", _) | (_, None) => format!("(size_t){lane}"),
                    _ => format!("({cast}){lane}"),
                };
                stores += &format!("*ucl_at++ = {word}; ");
            }
        }
        format!(
            "static int {name}({parameters}{OUTPUT_PARAMETER}) {{ \
         __constant char *ucl_format = {text}; \
         __global ulong *ucl_at = ucl_record(ucl_output, {length}); \
         if (!ucl_at) return -1; \
         ucl_at = ucl_put_text(ucl_at, ucl_format); {stores}return 0; }}\n"
        )
    }
}

/// Reads what follows a `%`.
fn conversion(spelling: &str) -> Result<Conversion, String> {
    let rest = spelling.trim_start_matches(|c: char| "-+ #.".contains(c) || c.is_ascii_digit());
    let layout = &spelling[..spelling.len() - rest.len()];
    let (lanes, rest) = match rest.strip_prefix('v') {
        None => (None, rest),
        Some(count) => {
            let rest = count.trim_start_matches(|c: char| c.is_ascii_digit());
            match count[..count.len() - rest.len()].parse() {
                Ok(lanes @ (2 | 3 | 4 | 8 | 16)) => (Some(lanes), rest),
                _ => return Err("needs a vector length of 2, 3, 4, 8 or 16".into()),
            }
        }
    };
    let letter = rest.trim_start_matches(['h', 'l', 'z']);
    let size = match &rest[..rest.len() - letter.len()] {
        "hl" if lanes.is_none() => return Err("has no lanes; only a vector's can be `hl`".into()),
        "ll" | "z" => "l",
        size => size,
    };
    let (cast, c_size) = match (letter, size) {
        ("d" | "i", "hh") => ("signed char", ""),
        ("d" | "i", "h") => ("short", ""),
        ("d" | "i", "" | "hl") | ("c", "") => ("int", ""),
        ("d" | "i", "l") => ("long", "ll"),
        ("o" | "u" | "x" | "X", "hh") => ("unsigned char", ""),
        ("o" | "u" | "x" | "X", "h") => ("unsigned short", ""),
        ("o" | "u" | "x" | "X", "" | "hl") => ("unsigned", ""),
        ("o" | "u" | "x" | "X", "l") => ("ulong", "ll"),
        ("a" | "A" | "e" | "E" | "f" | "g" | "G", "" | "h" | "hl" | "l") => ("double", ""),
        ("s", "") => ("const char *", ""),
        ("p", "") => ("const void *", ""),
        ("F", _) => return Err("is unknown to CUDA; write `f`".into()),
        _ => return Err("is not OpenCL C, which has no `*` or `n`".into()),
    };
    Ok(Conversion {
        spelling: spelling.into(),
        plain: format!("%{layout}{c_size}{letter}"),
        cast,
        lanes,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_become_what_cuda_can_print() {
        let callee = Format::read(b"%hhd 100%% %-5.2v2hlf %lu\n").unwrap().cpp_callee();
        assert!(
            callee.contains(r#"printf("%d 100%% %-5.2f,%-5.2f %llu\n", (signed char)"#),
            "{callee}"
        );
    }

    #[test]
    fn formats_that_would_differ_between_backends_are_refused() {
        for (format, advice) in [
            ("%hlf", "only a vector's can be `hl`"),
            ("%v5hlf", "2, 3, 4, 8 or 16"),
            ("%*d", "no `*`"),
            ("%F", "write `f`"),
            ("50%", "is not OpenCL C"),
            ("%é", "`%é`"),
            ("%v16hld %v16hld %d", "33 values"),
        ] {
            let why = Format::read(format.as_bytes()).err().unwrap();
            assert!(why.contains(advice), "{format}: {why}");
        }
    }
}
