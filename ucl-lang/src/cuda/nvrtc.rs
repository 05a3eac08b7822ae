//! The device's part of a whole program, as text for NVRTC.

use std::collections::HashSet;

use bumpalo::Bump;

use super::outline::{Kind, Outline, Side};
use super::reach::{Graph, OF_GROUPS, OF_STD};
use super::{as_operator, judge_skipped, read, words_of, write};
use crate::emit::Writer;
use crate::error::Result;
use crate::lex::{self, TokenKind};
use crate::preprocess::{CudaSource, UNROLL};
use crate::report::Report;
use crate::{Bundle, Error, Options, Sources, Target, limits, with_stack};

/// The toolkit's headers, by how their names start, and the words for which the device needs them.
const LIBRARIES: [(&str, &str); 10] = [
    ("cuda_fp16", "half __half half2 __half2 __float2half __half2float"),
    ("cuda_bf16", "nv_bfloat16 __nv_bfloat16 nv_bfloat162 __nv_bfloat162"),
    ("cuda_fp8", "__nv_fp8_e4m3 __nv_fp8_e5m2"),
    ("cuComplex", "cuComplex cuFloatComplex cuDoubleComplex"),
    ("cooperative_groups", OF_GROUPS),
    ("curand_kernel", "curandState curandState_t curand curand_init curand_uniform curand_normal"),
    ("cuda_pipeline", "__pipeline_commit"),
    ("cuda/", "cuda"),
    ("cub/", "cub"),
    ("mma", "wmma"),
];

/// The unsigned types that `nvcc` has from the system's headers.
const SHORT_NAMES: [(&str, &str); 13] = [
    ("uchar", "char"),
    ("ushort", "short"),
    ("uint", "int"),
    ("ulong", "long"),
    ("u_char", "char"),
    ("u_short", "short"),
    ("u_int", "int"),
    ("u_long", "long"),
    ("u_int8_t", "char"),
    ("u_int16_t", "short"),
    ("u_int32_t", "int"),
    ("u_int64_t", "long long"),
    ("CUtexObject", "long long"),
];

/// With `nvcc`, these also take integers, and numbers of two types, as `double`.
const PROMOTING: &str = "acos asin atan atan2 cbrt ceil copysign cos cosh erf exp exp2 fabs floor fma \
    fmax fmin fmod hypot log log10 log2 pow round sin sinh sqrt tan tanh trunc";
const PROMOTED: &str = "template <bool> struct ucl_numbers {};
template <> struct ucl_numbers<true> { typedef double type; };
template <class... T> struct ucl_promoted : ucl_numbers<(!__is_class(T) && ...)> {};
";

/// CUDA C++ without its host code, and the warnings about that. `None` if NVRTC would gain nothing.
pub fn without_host_code(
    sources: &Sources,
    options: &Options,
    target: &Target,
    instances: &[String],
) -> std::result::Result<Option<(Bundle, String)>, Error> {
    with_stack(limits::STACK_BYTES, || run(sources, options, target, instances))?
}

fn run(
    sources: &Sources,
    options: &Options,
    target: &Target,
    instances: &[String],
) -> Result<Option<(Bundle, String)>> {
    let (arena, mut report) = (Bump::new(), Report::new(options));
    let CudaSource { tokens, skipped, is_beyond_nvrtc, .. } =
        read(&arena, sources, options, target, instances, &mut report)?;
    let outline = Outline::new(&tokens, &report)?;
    let graph = Graph::new(&outline, 0);
    judge_skipped(&skipped, &graph, &mut report)?;
    let kept = graph.reach(&graph.roots(), &words_of(instances));
    let drops_function = outline.items.iter().enumerate().any(|(index, item)| {
        item.kind == Kind::Function && item.side <= Side::Host && !kept.contains(&index)
    });

    let positions = graph.positions(&kept);
    let declared: HashSet<_> =
        kept.iter().flat_map(|&it| graph.names(&outline.items[it])).collect();
    let used = positions.iter().map(|&at| outline.text(at)).chain(words_of(instances));
    let used: HashSet<_> = used.filter(|word| !declared.contains(word)).collect();
    let needs = |words: &str| words.split(' ').any(|word| used.contains(word));
    let is_sized = |word: &&str| word.contains("int") && word.ends_with("_t");
    // `nvcc` reads C's headers unasked, and NVRTC does not.
    let expects_headers = is_beyond_nvrtc
        || used.iter().any(is_sized)
        || SHORT_NAMES.iter().any(|(name, _)| used.contains(name));
    if !graph.is_whole && !drops_function && skipped.is_empty() && !expects_headers {
        return Ok(None);
    }
    let mut headers = vec!["math.h", "stdio.h", "stdlib.h", "string.h"];
    headers.extend(used.iter().any(is_sized).then_some("stdint.h"));
    for (start, _) in LIBRARIES.iter().filter(|(_, words)| needs(words)) {
        headers.extend(skipped.iter().map(|it| &*it.name).filter(|name| name.starts_with(start)));
    }
    let mut code = String::from(PROMOTED);
    for name in PROMOTING.split(' ').filter(|name| used.contains(name)) {
        code += &format!(
            "template <class... T> __device__ typename ucl_promoted<T...>::type {name}(T... x) \
             {{ return {name}(double(x)...); }}\n"
        );
    }
    code.extend(headers.iter().map(|name| format!("#include <{name}>\n")));
    if needs("unique_ptr shared_ptr vector") {
        code += include_str!("../../prelude/cuda/containers.h");
    }
    if needs(OF_STD) {
        code += "#if __has_include(<cuda/std/limits>)\n#include <cuda/std/limits>\n\
                 #include <cuda/std/type_traits>\n#include <cuda/std/utility>\n\
                 namespace std { using namespace ::cuda::std; }\n#endif\n";
    }
    for (name, meaning) in SHORT_NAMES.iter().filter(|(name, _)| used.contains(name)) {
        code += &format!("typedef unsigned {meaning} {name};\n");
    }

    let (mut writer, mut next) = (Writer::new(&report), 0);
    for at in positions {
        let token = &tokens[at];
        if at < next {
            continue;
        } else if token.kind == TokenKind::Pragma {
            let mut pragma = token.text.to_owned();
            if token.text == UNROLL {
                pragma += &format!(" {}", lex::spell(&tokens[outline.inside(at + 1)]));
                next = outline.after(at + 1);
            }
            writer.go_to(token.place);
            writer.push(&format!(" {}", as_operator(&pragma)));
        } else {
            write(&mut writer, outline.before(at), token);
        }
    }
    code += &writer.finish()?;
    code.push('\n');
    Ok(Some((Bundle { code, complete: true, ..Bundle::default() }, report.log)))
}
