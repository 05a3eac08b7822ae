//! Which words are keywords, and which of the user's names must change before a compiler sees them.

use crate::types::Type;
use crate::{builtins, library};

pub(crate) fn is_keyword(word: &str) -> bool {
    is_of_statements(word) || specifier(word).is_some()
}

/// Whether it is a keyword that starts no declaration.
pub(crate) fn is_of_statements(word: &str) -> bool {
    let statement = matches!(
        word,
        "break" | "case" | "continue" | "default" | "do" | "else" | "for" | "goto" | "if"
    );
    statement
        || matches!(word, "return" | "sizeof" | "switch" | "while" | "true" | "false" | "vec_step")
}

/// The usual spelling of a keyword that can start a declaration.
pub(crate) fn specifier(word: &str) -> Option<&str> {
    let bare = word.strip_prefix("__").map_or(word, |bare| bare.trim_end_matches("__"));
    match bare {
        "global" | "local" | "constant" | "private" | "kernel" | "read_only" | "write_only"
        | "read_write" => Some(bare).filter(|_| !word.ends_with("__")),
        "const" | "volatile" | "restrict" | "inline" | "signed" => Some(bare),
        "attribute" | "typeof" if bare != word => Some(bare),
        _ => match word {
            "ucl_inline" => Some("inline"),
            "_Bool" => Some("bool"),
            "void" | "bool" | "char" | "short" | "int" | "long" | "half" | "float" | "double"
            | "unsigned" | "struct" | "union" | "enum" | "typedef" | "static" | "extern"
            | "auto" | "register" => Some(word),
            _ => None,
        },
    }
}

/// The same in CUDA, where OpenCL's words are free.
pub(crate) fn cuda_specifier(word: &str) -> Option<&str> {
    match word {
        "__global__" => Some("kernel"),
        "constexpr" => Some("const"),
        "decltype" => Some("typeof"),
        "__forceinline__" | "__inline_hint__" => Some("inline"),
        "__device__" | "__host__" | "__shared__" | "__constant__" | "__managed__"
        | "__noinline__" | "__launch_bounds__" | "__maxnreg__" | "__grid_constant__"
        | "__align__" | "__builtin_align__" | "alignas" => Some("attribute"),
        "half" | "restrict" | "ucl_inline" => None,
        _ => specifier(word).filter(|&it| {
            !matches!(it, "global" | "local" | "constant" | "private" | "kernel")
                && !matches!(it, "read_only" | "write_only" | "read_write")
        }),
    }
}

/// Words that are free in OpenCL C 1.2, but that C++ or some compiler has taken.
const TAKEN: &str = "alignas alignof and and_eq asm assert bitand bitor catch char16_t char32_t \
    char8_t class co_await co_return co_yield compl concept const_cast consteval constexpr \
    constinit decltype delete dynamic_cast explicit export friend generic linux main mutable \
    namespace new noexcept not not_eq nullptr NULL offsetof operator or or_eq pipe protected \
    public reinterpret_cast requires static_assert static_cast template this thread_local throw \
    try typeid typename typeof unix using va_arg va_copy va_end va_start virtual wchar_t xor xor_eq";

fn is_taken(name: &str) -> bool {
    static WORDS: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| TAKEN.split(' ').collect());
    WORDS.contains(name)
}

/// Another spelling for a name that the user declares, if it needs one. Only at file scope does
/// a name clash with a built-in function, rather than hide it.
pub(crate) fn respelled(name: &str, at_file_scope: bool) -> Option<String> {
    let reserved = ["__", "ucl_", "UCL_", "CLK_", "cl_", "CUDA", "CU_", "cuda"];
    let clashes = !name.is_ascii()
        || reserved.iter().any(|prefix| name.starts_with(prefix))
        || matches!(name.as_bytes(), [b'_', b'A'..=b'Z', ..])
        || is_taken(name)
        || Type::named(name).is_some()
        || library::constant(name).is_some()
        || (at_file_scope && (builtins::is_function(name) || builtins::refusal(name).is_some()));
    clashes.then(|| prefixed("ucl_user", name))
}

/// `name` behind a prefix, in ASCII. Different names stay different.
pub(crate) fn prefixed(prefix: &str, name: &str) -> String {
    if name.is_ascii() {
        return format!("{prefix}_{name}");
    }
    name.bytes().fold(format!("{prefix}x"), |text, byte| format!("{text}{byte:02x}"))
}

/// What to write instead of a name from CUDA or C++.
pub(crate) fn advice(name: &str) -> &'static str {
    match name {
        "threadIdx" | "blockIdx" | "blockDim" | "gridDim" | "__syncthreads" | "__global__"
        | "__device__" | "__shared__" | "__constant__" | "atomicAdd" => {
            "; it is CUDA C++, and this source is read as portable OpenCL C"
        }
        "template" | "class" | "namespace" | "using" | "constexpr" | "nullptr" | "static_cast"
        | "reinterpret_cast" | "new" => "; it is C++, and this source is read as OpenCL C",
        "asm" | "__asm" | "__asm__" => "; assembly is not portable",
        _ => "",
    }
}
