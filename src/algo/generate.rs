//! Writes the program that joins the user's code to the kernels in `kernels/`.

use std::hash::{Hash, Hasher};

use super::algorithm::Algorithm;
use super::check::Checks;
use super::function::{Function, Parameter};
use super::operand::{Operand, Operands, Role, VECTOR_BYTES, refusal};
use super::text::{Types, declared, define, enclosed, users_file};
use super::tiling::{COUNTER_WORDS, Style, Tiling};
use crate::{Language, Result, Source};

/// A kernel file's name in messages, and its text.
macro_rules! kernel_file {
    ($name:literal) => {
        (concat!("ucl/algo/", $name), include_str!(concat!("kernels/", $name)))
    };
}

/// The first includes those of the rest that a program needs.
pub(super) const KERNEL_FILES: &[(&str, &str)] = &[
    kernel_file!("program.cl"),
    kernel_file!("common.cl"),
    kernel_file!("restarts.cl"),
    kernel_file!("checks.cl"),
    kernel_file!("gaps.cl"),
    kernel_file!("lanes.cl"),
    kernel_file!("axis.cl"),
    kernel_file!("exact_sum.cl"),
    kernel_file!("elements.cl"),
    kernel_file!("operators.cl"),
    kernel_file!("map.cl"),
    kernel_file!("reduce_cpu.cl"),
    kernel_file!("shuffle.cl"),
    kernel_file!("reduce_gpu.cl"),
    kernel_file!("reproducible.cl"),
    kernel_file!("emit.cl"),
    kernel_file!("scan_cpu.cl"),
    kernel_file!("scan_gpu.cl"),
    kernel_file!("look_back.cl"),
];

/// All that a program depends on.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Recipe {
    pub function: Function,
    pub algorithm: Algorithm,
    pub operands: Operands,
    pub tiling: Tiling,
    pub checks: Checks,
}

/// Every call hashes it, so most of it is left to the comparison.
impl Hash for Recipe {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let sizes = self.operands.iter().map(|operand| operand.element.size as u64);
        state.write_u64(sizes.fold(self.function.digest(), u64::wrapping_add));
    }
}

/// A parameter with its argument's type.
struct Typed<'a> {
    name: &'a str,
    /// A typedef, which no parameter's name can hide.
    type_name: String,
    /// The struct in which it is stored, if the code sees that as a vector of three.
    packed: Option<String>,
    operand: Operand,
}

impl Recipe {
    /// The user's texts are files of their own, so that a compiler's message points into them.
    pub fn source(&self) -> Result<Source> {
        let parameters = self.function.parameters()?.iter().zip(&self.operands);
        let mut types = Types::default();
        let typed = parameters.map(|(parameter, &it)| Typed::new(parameter, it, &mut types));
        let typed = typed.collect::<Result<Vec<_>>>()?;
        let mut source = self.function.helpers().cloned().unwrap_or_else(|| Source::from_text(""));
        let file = |code: String| users_file(typed.iter().map(|typed| typed.name), &code);
        let has_lanes = self.algorithm.rule().is_some_and(|rule| rule.lanes() > 1);
        let converted =
            if self.checks.conversion.is_some() || has_lanes { declared } else { enclosed };
        let code = match (self.function.code(), &self.algorithm) {
            (code, Algorithm::Map) => format!("{code}\n;"),
            (code, Algorithm::Compact { .. }) => enclosed(code),
            (code, _) => converted(code),
        };
        source = source.language(Language::Portable).embed("<expression>", file(code));

        let mut text =
            self.settings() + &self.checks.macros() + &operand_macros(&typed, self.tiling);
        if let Some(rule) = self.algorithm.rule() {
            text += &rule.macros(&mut types)?;
            source = rule.embed(source);
        }
        if let Algorithm::Compact { kept, output, .. } = &self.algorithm {
            let first = &typed[0];
            let type_name = match output.name() {
                _ if first.operand.element == *output => first.type_name.clone(),
                Some(name) if kept.is_some() => name,
                _ => {
                    return Err(refusal(format!("its output and `{}` differ in type", first.name)));
                }
            };
            text += &define("KEPT", type_name);
            let kept = kept.as_ref().map_or(first.name, Function::code);
            let kept = match first.packed.as_ref().filter(|_| first.operand.element == *output) {
                Some(packed) => format!("{packed}_from(({kept}\n))"),
                None => kept.into(),
            };
            source = source.embed("<kept>", file(converted(&kept)));
        }
        let settings = format!("#pragma ucl only algo_ ALGO_\n{}{text}", types.inferred);
        source = source.embed("<parameters>", types.named).file("<parameters>");
        source = source.embed("<settings>", settings).file("<settings>");
        let files = KERNEL_FILES.iter().copied();
        let source = files.fold(source, |source, (name, text)| source.embed(name, text));
        Ok(source.file(KERNEL_FILES[0].0))
    }

    fn settings(&self) -> String {
        let (tiling, algorithm) = (self.tiling, &self.algorithm);
        let is_inclusive = matches!(algorithm, Algorithm::Scan { is_exclusive: false, .. });
        let settings = [
            ("MAP", matches!(algorithm, Algorithm::Map).into()),
            ("REDUCE", matches!(algorithm, Algorithm::Reduce(_) | Algorithm::Axis(_)).into()),
            ("AXIS", matches!(algorithm, Algorithm::Axis(_)).into()),
            ("GAPS", tiling.gaps),
            ("COMPACT", matches!(algorithm, Algorithm::Compact { .. }).into()),
            ("INCLUSIVE", is_inclusive.into()),
            ("COUNTER_WORDS", COUNTER_WORDS),
            ("CPU", (tiling.style == Style::Cpu).into()),
            ("WARPS", (tiling.style == Style::Warps).into()),
            ("ALIGNED", tiling.is_aligned.into()),
            ("AHEAD", tiling.ahead),
            ("BLOCK", tiling.block),
            ("ROWS", tiling.rows),
            ("WIDTH", tiling.width),
        ];
        settings.map(|(name, value)| define(name, value)).concat()
    }
}

impl<'a> Typed<'a> {
    fn new(parameter: &'a Parameter, operand: Operand, types: &mut Types) -> Result<Self> {
        let (name, named) = (&parameter.name, parameter.type_name.as_deref());
        let type_name = format!("algo_type_{name}");
        let is_vector = named.is_none() || named == operand.element.name().as_deref();
        if let Some(scalar) = operand.element.packed()
            && is_vector
            && operand.role != Role::Array
        {
            let packed = types.declare_packed(scalar);
            return Ok(Self { name, type_name: packed.clone(), packed: Some(packed), operand });
        }
        let what = (operand.role == Role::Stream).then(|| format!("the elements of `{name}`"));
        let unnamed =
            || refusal(format!("`{name}` is a struct; name its type, as in `Particle {name}`"));
        types.declare(&type_name, named, operand.element, what.as_deref()).ok_or_else(unnamed)?;
        Ok(Self { name, type_name, packed: None, operand })
    }

    /// As a kernel takes it. The prefix keeps it apart from the kernels' names and the user's.
    fn in_kernel(&self) -> String {
        match self.operand.role {
            Role::Value => format!("{} algo_argument_{}", self.qualified(), self.name),
            _ => {
                format!("__global {} *algo_restrict algo_argument_{}", self.qualified(), self.name)
            }
        }
    }

    fn qualified(&self) -> String {
        format!("{}{}", if self.operand.is_mutable { "" } else { "const " }, self.type_name)
    }

    /// As the user's code sees it.
    fn in_code(&self) -> String {
        let (name, qualified) = (self.name, self.qualified());
        let stored = match self.operand.role {
            Role::Value => format!("algo_argument_{name}"),
            Role::Stream => format!("ALGO_OWN(algo_argument_{name})"),
            Role::Array => return format!("__global {qualified} *{name} = algo_argument_{name};"),
        };
        match &self.packed {
            Some(packed) => format!("{qualified}_vector {name} = {packed}_into({stored});"),
            None => format!("{qualified} {name} = {stored};"),
        }
    }
}

/// The macros that `kernels/program.cl` describes.
fn operand_macros(all: &[Typed<'_>], tiling: Tiling) -> String {
    let list = |separator, item: &dyn Fn(&Typed<'_>) -> String| {
        all.iter().map(item).collect::<Vec<_>>().join(separator)
    };
    let text = define("DECLARE(algo_restrict)", list(", ", &|typed| typed.in_kernel()))
        + &define("PASS", list(", ", &|typed| format!("algo_argument_{}", typed.name)))
        + &define("NAMES", list(" ", &|typed| typed.in_code()));
    let [mut streams, mut inputs, mut outputs] = [const { String::new() }; 3];
    for Typed { name, type_name, packed, operand } in
        all.iter().filter(|typed| typed.operand.role == Role::Stream)
    {
        let size = operand.element.size;
        let alignment = 1 << ((size * tiling.width) | VECTOR_BYTES).trailing_zeros();
        let stored = packed.as_ref().map_or(name.to_string(), |it| format!("{it}_from({name})"));
        let entry = format!("algo_each({stored}, algo_argument_{name}, {type_name}, {alignment}) ");
        streams += &entry;
        *(if operand.is_mutable { &mut outputs } else { &mut inputs }) += &entry;
    }
    let inputs = if inputs.is_empty() { &streams } else { &inputs };
    text + &define("INPUTS(algo_each)", inputs)
        + &define("STREAMS(algo_each)", streams)
        + &define("OUTPUTS(algo_each)", outputs)
}
