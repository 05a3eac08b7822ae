//! CUDA's functions, which the files under `prelude/cuda_c` give in C over OpenCL's built-ins.
//!
//! A file is a list of sections, each with one function under one or more lines `//: NAMES | TYPES`.
//! Each name has an overload for each type, and of overloads that fit equally the first wins.
//!
//! | Written | Stands for |
//! |---|---|
//! | `math` as the types | `double` and `float`, and `float` again under the name with an `f` |
//! | `*` in a name | Each of the rounding modes `rn`, `rz`, `ru` and `rd` |
//! | `NAME=WORD` | A name with a word for `$B`, which otherwise is the name without its `f` |
//! | `$N`, `$V` | The name, with and without its `make_` |
//! | `$T`, `$R` | The type, and OpenCL's suffix for the rounding mode |

use std::collections::HashMap;
use std::sync::LazyLock;

const COMMON: [&str; 4] = [
    include_str!("../../prelude/cuda_c/math.h"),
    include_str!("../../prelude/cuda_c/bits.h"),
    include_str!("../../prelude/cuda_c/structs.h"),
    include_str!("../../prelude/cuda_c/threads.h"),
];
/// What the others ask of a warp.
const WARPS_IN_MEMORY: &str = include_str!("../../prelude/cuda_c/warp_memory.h");
const REAL_WARPS: &str = include_str!("../../prelude/cuda_c/warp_ptx.h");

#[derive(Clone, Copy)]
struct Overload {
    body: &'static str,
    word: &'static str,
    ty: &'static str,
    rounding: &'static str,
}

type Library = HashMap<String, Vec<Overload>>;

fn library(has_warps: bool) -> &'static Library {
    static IN_MEMORY: LazyLock<Library> = LazyLock::new(|| read(WARPS_IN_MEMORY));
    static REAL: LazyLock<Library> = LazyLock::new(|| read(REAL_WARPS));
    if has_warps { &REAL } else { &IN_MEMORY }
}

pub(crate) fn has(name: &str) -> bool {
    library(false).contains_key(name)
}

/// Each overload of `name` as one line, for a device that may have real warps.
pub(crate) fn texts(name: &str, has_warps: bool) -> Vec<String> {
    let text = |&Overload { body, word, ty, rounding }: &Overload| {
        let lines = body.lines().filter(|line| !line.trim_start().starts_with("//"));
        let line = Vec::from_iter(lines).join(" ");
        let made = name.trim_start_matches("make_");
        let fillings = [("$N", name), ("$B", word), ("$T", ty), ("$R", rounding), ("$V", made)];
        fillings.into_iter().fold(line, |line, (mark, text)| line.replace(mark, text))
    };
    library(has_warps).get(name).into_iter().flatten().map(text).collect()
}

fn read(warps: &'static str) -> Library {
    let (mut library, mut headers) = (Library::new(), Vec::new());
    for part in COMMON.into_iter().chain([warps]).flat_map(|file| file.split("\n//: ").skip(1)) {
        let (header, body) = part.split_once('\n').unwrap_or((part, ""));
        headers.push(header);
        if !body.is_empty() {
            headers.drain(..).for_each(|header| add(&mut library, header, body));
        }
    }
    library
}

fn add(library: &mut Library, header: &'static str, body: &'static str) {
    let (names, types) = header.split_once(" | ").unwrap_or((header, ""));
    let types = match types {
        "math" => vec![("double", ""), ("float", ""), ("float", "f")],
        _ => types.split(' ').map(|ty| (ty, "")).collect(),
    };
    for name in names.split(' ') {
        let (name, word) = name.split_once('=').unwrap_or((name, name));
        let modes = [("rn", "rte"), ("rz", "rtz"), ("ru", "rtp"), ("rd", "rtn")];
        for &(mode, rounding) in &modes[..if name.contains('*') { 4 } else { 1 }] {
            for &(ty, suffix) in &types {
                let overloads = library.entry(name.replace('*', mode) + suffix).or_default();
                overloads.push(Overload { body, word, ty, rounding });
            }
        }
    }
}
