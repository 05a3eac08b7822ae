//! Inline PTX of one instruction, as CUDA C that means the same.

use std::ops::Range;

use super::Splices;
use super::outline::{Outline, is_among};
use crate::lex::{self, TokenKind};
use crate::literal;

pub(super) const KEYWORDS: &str = "asm __asm __asm__";

const WORDS: &str = "b32 u32 s32 b64 u64 s64";
const NUMBERS: &str = "b32 u32 s32 b64 u64 s64 f32 f64";

/// Opcodes, the types that may follow them, and the first operand's new value from `$1` and the rest.
const INSTRUCTIONS: [(&str, &str, &str); 39] = [
    ("mov", NUMBERS, "$1"),
    ("add", WORDS, "$1 + ($U)$2"),
    ("sub", WORDS, "$1 - ($U)$2"),
    ("mul.lo", WORDS, "$1 * ($U)$2"),
    ("mad.lo", WORDS, "$1 * ($U)$2 + $3"),
    ("mul.hi", "u32", "__umulhi($1, $2)"),
    ("mul.hi", "s32", "__mulhi($1, $2)"),
    ("mul.hi", "u64", "__umul64hi($1, $2)"),
    ("mul.hi", "s64", "__mul64hi($1, $2)"),
    ("min", WORDS, "min($1, $2)"),
    ("max", WORDS, "max($1, $2)"),
    ("and", WORDS, "$1 & $2"),
    ("or", WORDS, "$1 | $2"),
    ("xor", WORDS, "$1 ^ $2"),
    ("not", WORDS, "~$1"),
    ("shl", WORDS, "$1 << $2"),
    ("shr", WORDS, "$1 >> $2"),
    ("popc", "b32", "__popc($1)"),
    ("clz", "b32", "__clz($1)"),
    ("brev", "b32", "__brev($1)"),
    ("bfind", "u32", "31 - __clz($1)"),
    ("bfe", "u32", "$1 >> ($2 & 255) & ~(~0u << ($3 & 255))"),
    ("bfi", "b32", "$2 ^ (($2 ^ $1 << ($3 & 255)) & ~(~0u << ($4 & 255)) << ($3 & 255))"),
    // The highest bit of a byte's choice asks for that byte's sign in its place.
    (
        "prmt",
        "b32",
        "__byte_perm(__byte_perm($1, $2, $3 & 0x7777), (__byte_perm($1, $2, $3 & 0x7777) >> 7 & 0x01010101) * 255, \
         0x3210 | ($3 & 0x8888) >> 1)",
    ),
    (
        "lop3",
        "b32",
        "(-($4 & 1) & ~$1 & ~$2 & ~$3) | (-($4 >> 1 & 1) & ~$1 & ~$2 & $3) | (-($4 >> 2 & 1) & ~$1 & $2 & ~$3) | \
         (-($4 >> 3 & 1) & ~$1 & $2 & $3) | (-($4 >> 4 & 1) & $1 & ~$2 & ~$3) | (-($4 >> 5 & 1) & $1 & ~$2 & $3) | \
         (-($4 >> 6 & 1) & $1 & $2 & ~$3) | (-($4 >> 7 & 1) & $1 & $2 & $3)",
    ),
    ("shf.l.wrap", "b32", "__funnelshift_l($1, $2, $3)"),
    ("shf.r.wrap", "b32", "__funnelshift_r($1, $2, $3)"),
    ("shf.l.clamp", "b32", "__funnelshift_lc($1, $2, $3)"),
    ("shf.r.clamp", "b32", "__funnelshift_rc($1, $2, $3)"),
    ("fma.rn", "f32 f64", "fma($1, $2, $3)"),
    ("rcp.approx rcp.rn", "f32 f64", "1 / $1"),
    ("sqrt.approx sqrt.rn", "f32 f64", "sqrt($1)"),
    ("rsqrt.approx", "f32 f64", "rsqrt($1)"),
    ("ex2.approx", "f32", "exp2($1)"),
    ("lg2.approx", "f32", "log2($1)"),
    ("sin.approx", "f32", "sin($1)"),
    ("cos.approx", "f32", "cos($1)"),
    ("tanh.approx", "f32", "tanh($1)"),
    (
        "ld ld.global ld.global.nc ld.global.ca ld.global.cg ld.global.cs ld.global.lu ld.global.cv",
        NUMBERS,
        "$1",
    ),
];
const STORES: &str = "st st.global st.global.wb st.global.cg st.global.cs st.global.wt";

const RANK: &str = "(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))";

/// What is not in the tables stays, and is refused where a kernel reaches it.
pub(super) fn as_c<'t, 'a>(outline: &Outline<'t, 'a>) -> Splices<'t, 'a> {
    let keywords = (0..outline.tokens.len()).filter(|&at| is_among(outline.text(at), KEYWORDS));
    let texts = keywords.filter_map(|at| {
        let open = at + 1 + usize::from(outline.text(at + 1).contains("volatile"));
        let is_statement = outline.text(open) == "(" && outline.text(outline.after(open)) == ";";
        let text = is_statement.then(|| Statement::read(outline, outline.inside(open)))??.as_c()?;
        Some((at..outline.after(open), text))
    });
    Splices { tokens: outline.tokens, texts: texts.collect() }
}

struct Statement {
    instruction: String,
    /// The letter of each one's constraint, and its C.
    operands: Vec<(char, String)>,
}

impl Statement {
    fn read(outline: &Outline<'_, '_>, range: Range<usize>) -> Option<Self> {
        let string = |at: usize| {
            let is_plain =
                outline.tokens[at].kind == TokenKind::String && outline.text(at).starts_with('"');
            String::from_utf8(is_plain.then(|| literal::bytes(outline.text(at)))?.ok()?).ok()
        };
        let text: String = range.clone().map_while(string).collect();
        let text = text.trim();
        let text = text.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(text);
        let mut operands = Vec::new();
        for open in outline.level(range).filter(|&at| outline.text(at) == "(") {
            let value = lex::spell(&outline.tokens[outline.inside(open)]);
            operands.push((string(open - 1)?.chars().last()?, format!("({value})")));
        }
        Some(Self { instruction: text.trim().trim_end_matches(';').trim_end().into(), operands })
    }

    fn as_c(&self) -> Option<String> {
        let (opcode, list) =
            self.instruction.split_once(char::is_whitespace).unwrap_or((&self.instruction, ""));
        let list = list.replace(char::is_whitespace, "");
        let call = match (opcode, &*list) {
            _ if self.instruction.contains(';') => return None,
            ("trap" | "brkpt", "") => "__trap",
            ("" | "membar.cta", "") => "__threadfence_block",
            ("membar.gl" | "membar.sys", "") => "__threadfence",
            ("bar.sync" | "barrier.sync", "0") => "__syncthreads",
            _ if opcode.starts_with("prefetch") => {
                return Some(format!("(void){}", self.operand(&list)?.1));
            }
            _ => {
                return self
                    .computation(opcode, &list)
                    .map(|it| format!("do {{ {it} }} while (0)"));
            }
        };
        Some(format!("{call}()"))
    }

    fn computation(&self, opcode: &str, list: &str) -> Option<String> {
        let (opcode, suffix) = opcode.rsplit_once('.')?;
        let (flushes, opcode) = (opcode.contains(".ftz"), opcode.replace(".ftz", ""));
        let (ty, words) = (c_type(suffix)?, Vec::from_iter(list.split(',')));
        // `mov.b64` also cuts and joins.
        match (&*opcode, suffix, &words[..]) {
            ("mov", "b64", &[low, high, from]) if low.starts_with('{') => {
                let low = self.assign(low.strip_prefix('{')?, "b32", "(unsigned)ucl_1")?;
                let high =
                    self.assign(high.strip_suffix('}')?, "b32", "(unsigned)(ucl_1 >> 32)")?;
                return Some(format!(
                    "const {ty} ucl_1 = {}; {low} {high}",
                    self.value(from, suffix)?
                ));
            }
            ("mov", "b64", &[to, low, high]) => {
                let low = self.value(low.strip_prefix('{')?, "b32")?;
                let high = self.value(high.strip_suffix('}')?, "b32")?;
                return self.assign(to, suffix, &format!("({ty}){high} << 32 | {low}"));
            }
            (_, _, &[to, from]) if is_among(&opcode, STORES) => {
                let (to, from) = (self.operand(to)?.1, self.value(from, suffix)?);
                return Some(format!("*(volatile {ty} *){to} = {from};"));
            }
            _ => {}
        }
        let is_meant = |it: &&(&str, &str, &str)| is_among(&opcode, it.0) && is_among(suffix, it.1);
        let result = INSTRUCTIONS.iter().find(is_meant).filter(|_| !flushes || suffix == "f32")?.2;
        let count = (1..5).filter(|number| result.contains(&format!("${number}"))).count();
        let (to, inputs) = words.split_first().filter(|it| it.1.len() == count)?;
        let result = result.replace("$U", c_type(&suffix.replace('s', "u"))?).replace('$', "ucl_");
        let values = inputs.iter().map(|input| self.value(input, suffix)).chain([Some(result)]);
        let mut text = String::new();
        for (value, number) in values.zip(1..) {
            text += &format!("{ty} ucl_{number} = {}; ", value?);
            if flushes {
                text += &format!("if (fabsf(ucl_{number}) < 0x1p-126f) ucl_{number} *= 0; ");
            }
        }
        Some(text + &self.assign(to, suffix, &format!("ucl_{}", count + 1))?)
    }

    /// The operand that `%1` or `[%1]` stands for.
    fn operand(&self, word: &str) -> Option<(char, &str)> {
        let number: usize = word.trim_matches(['[', ']']).strip_prefix('%')?.parse().ok()?;
        self.operands.get(number).map(|(letter, text)| (*letter, &**text))
    }

    /// What `word` gives an instruction that has the type `suffix`.
    fn value(&self, word: &str, suffix: &str) -> Option<String> {
        let (ty, is_integer) = (c_type(suffix)?, !suffix.starts_with('f'));
        let value = match self.operand(word) {
            Some((_, address)) if word.starts_with('[') => {
                format!("*(const volatile {ty} *){address}")
            }
            Some(('f', real)) if is_integer => format!("__float_as_uint{real}"),
            Some(('d', real)) if is_integer => format!("__double_as_longlong{real}"),
            Some((letter, value)) if is_integer || matches!(letter, 'f' | 'd') => value.into(),
            None if !is_integer => return None,
            _ if word.starts_with('%') => register(word.trim_start_matches('%'))?,
            _ => {
                let digits = word.trim_start_matches('-');
                literal::number(digits, crate::Scalar::F64).ok().map(|_| word.into())?
            }
        };
        Some(format!("({ty})({value})"))
    }

    fn assign(&self, word: &str, suffix: &str, value: &str) -> Option<String> {
        let (letter, to) = self.operand(word).filter(|_| !word.starts_with('['))?;
        let bits = match (letter, suffix) {
            ('r', "b32" | "u32" | "s32")
            | ('l', "b64" | "u64" | "s64")
            | ('f', "f32")
            | ('d', "f64") => "",
            ('f', "b32") => "__uint_as_float",
            ('d', "b64") => "__longlong_as_double",
            _ => return None,
        };
        Some(format!("{to} = {bits}({value});"))
    }
}

fn c_type(suffix: &str) -> Option<&'static str> {
    Some(match suffix {
        "b32" | "u32" => "unsigned",
        "s32" => "int",
        "b64" | "u64" => "unsigned long long",
        "s64" => "long long",
        "f32" => "float",
        "f64" => "double",
        _ => return None,
    })
}

fn register(name: &str) -> Option<String> {
    let (name, axis) = name.split_once('.').unwrap_or((name, ""));
    let text = match (name, axis) {
        ("tid", "x" | "y" | "z") => "threadIdx.",
        ("ntid", "x" | "y" | "z") => "blockDim.",
        ("ctaid", "x" | "y" | "z") => "blockIdx.",
        ("nctaid", "x" | "y" | "z") => "gridDim.",
        ("clock" | "clock64", "") => "clock64()",
        ("laneid", "") => "$ % 32",
        ("warpid", "") => "$ / 32",
        ("lanemask_eq", "") => "1u << $ % 32",
        ("lanemask_lt", "") => "~(~0u << $ % 32)",
        ("lanemask_le", "") => "~(~1u << $ % 32)",
        ("lanemask_ge", "") => "~0u << $ % 32",
        ("lanemask_gt", "") => "~1u << $ % 32",
        _ => return None,
    };
    Some(text.replace('$', RANK) + axis)
}
