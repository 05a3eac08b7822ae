//! CUDA C++ for the host's C++ compiler: the device's code, after what it needs of the prelude.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bumpalo::Bump;

use super::edits::{self, Edits};
use super::entries::{self, CppKernel, CppProgram, INSTANCE};
use super::outline::{Item, Kind, Outline};
use super::reach::{Graph, OF_STD};
use super::{judge_skipped, lockstep, write};
use crate::emit::Writer;
use crate::error::Result;
use crate::lex::Token;
use crate::preprocess::preprocess_cuda;
use crate::report::Report;
use crate::sub_groups::SubGroups;
use crate::{Error, Options, Sources, Target, builtins, limits, literal, with_stack};

macro_rules! files {
    ($($name:literal),*) => {
        &[$((concat!("<ucl cuda>/", $name, ".h"), include_str!(concat!("../../prelude/cuda/", $name, ".h")))),*]
    };
}

const PRELUDE: &[(&str, &str)] = files!(
    "types",
    "threads",
    "memory",
    "math",
    "intrinsics",
    "half",
    "groups",
    "cub",
    "../builtins/texture",
    "textures"
);

/// What the entry points and the edits name.
const ALWAYS: [&str; 4] = ["threadIdx", "blockDim", "ucl_self", "ucl_shared_memory"];

/// The system's headers, by the names in `std` for which they are read.
const STANDARD: [(&str, &str); 8] = [
    ("limits", "numeric_limits"),
    ("array", "array"),
    ("tuple", "tuple make_tuple tie get"),
    ("complex", "complex"),
    ("algorithm", "clamp fill copy lower_bound upper_bound"),
    ("functional", "plus minus multiplies less greater"),
    ("initializer_list", "initializer_list"),
    ("cstddef", "byte"),
];

/// A kernel that reaches more tokens is not flattened.
const SMALL_TOKENS: usize = 4000;

/// Makes CUDA C++ fit for the host's C++ compiler, with these instances of its kernel templates.
pub fn cuda_as_cpp(
    sources: &Sources,
    options: &Options,
    target: &Target,
    instances: &[String],
) -> std::result::Result<CppProgram, Error> {
    options.check()?;
    let (mut sources, mut prelude) = (sources.clone(), Sources::default());
    let lines = instances.iter().enumerate();
    let lines = lines
        .map(|(number, name)| format!("static constexpr auto {INSTANCE}{number} = &{name};\n"));
    sources.embedded.insert("<instances>".into(), lines.collect::<String>().into());
    sources.roots.push("<instances>".into());
    for &(name, text) in PRELUDE {
        prelude.embedded.insert(name.into(), text.into());
        prelude.roots.push(name.into());
    }
    with_stack(limits::STACK_BYTES, || {
        let (arena, mut report) = (Bump::new(), Report::new(options));
        let mut read = || {
            let (mut tokens, ..) = preprocess_cuda(&arena, &prelude, options, target, &mut report)?;
            let (own, _, skipped, _) =
                preprocess_cuda(&arena, &sources, options, target, &mut report)?;
            let first_of_user = tokens.len();
            tokens.extend(own);
            let outline = Outline::new(&tokens, &report)?;
            let graph = Graph::new(&outline, first_of_user);
            judge_skipped(&skipped, &graph, &mut report)?;
            adapt(&graph, first_of_user, instances, target, &report)
        };
        read().map_err(|error| report.after_warnings(error))
    })?
}

fn adapt(
    graph: &Graph<'_, '_>,
    first_of_user: usize,
    instances: &[String],
    target: &Target,
    report: &Report,
) -> Result<CppProgram> {
    let (outline, items) = (graph.outline, &graph.outline.items);
    let is_instance =
        |&index: &usize| graph.names(&items[index]).any(|name| name.starts_with(INSTANCE));
    let roots = [graph.roots(), (0..items.len()).filter(is_instance).collect()].concat();
    let (roots, refused) = leave_out_refused(graph, roots, first_of_user, report)?;
    let mut own = graph.reach(&roots, &[]);
    own.retain(|&index| items[index].range.start >= first_of_user);
    let positions = graph.positions(&own);
    let words: HashSet<_> = positions.iter().map(|&at| outline.text(at)).collect();

    let mut edits = Edits { outline, texts: Default::default(), needs: ALWAYS.into() };
    positions.iter().for_each(|&at| edits.adapt_token(at, &items[graph.holders[at]]));
    own.iter().for_each(|&index| edits.adapt_item(&items[index], graph.is_variable(&items[index])));
    let in_step = match words.contains("__shared__") {
        true => keep_warps_in_step(&mut edits, graph, &own, &positions),
        false => BTreeSet::new(),
    };
    edits.needs.extend((!in_step.is_empty()).then_some("ucl_step"));
    let kept = graph.positions(&graph.reach(&roots, &Vec::from_iter(edits.needs.clone())));
    let of_prelude = &kept[..kept.partition_point(|&at| at < first_of_user)];

    let mut program = CppProgram {
        log: report.log.clone(),
        prints: words.contains("printf"),
        ..Default::default()
    };
    for (name, why) in &refused {
        let why = why.replacen(": error: ", ": note: ", 1);
        program.log += &format!("{why}; kernel `{name}` is left out\n");
    }
    program.refused = refused;
    for (mut kernel, root) in entries::declare_kernels(&mut edits, graph, &own, instances)? {
        let mut reached = graph.reach(&[root], &[]);
        // An object may have come from another kernel, and be of a class that this one does not name.
        if reached.iter().any(|&index| outline.says(&items[index], "virtual")) {
            let classes = own.iter().copied().filter(|&index| items[index].kind == Kind::Class);
            reached = graph.reach(&classes.chain([root]).collect::<Vec<_>>(), &[]);
        }
        survey(&mut kernel, graph, &reached, &in_step);
        program.kernels.push(kernel);
    }
    let variables = own.iter().map(|&index| &items[index]).filter(|item| graph.is_variable(item));
    let variables: BTreeSet<_> = variables.flat_map(|item| full_names(graph, item)).collect();
    program.variables = variables.into_iter().collect();
    let classes = own
        .iter()
        .map(|&index| &items[index])
        .filter(|it| it.kind != Kind::Function && it.kind != Kind::Namespace);
    let in_classes =
        graph.positions(&classes.map(|item| graph.holders[item.range.start]).collect());
    program.declarations = in_classes.into_iter().flat_map(|at| [outline.text(at), " "]).collect();

    let spell = |positions: &[usize]| {
        let mut writer = Writer::new(report);
        for &at in positions {
            let token = &outline.tokens[at];
            let edited = edits.texts.get(&at).map(|text| Token { text, spaced: true, ..*token });
            write(&mut writer, outline.before(at), edited.as_ref().unwrap_or(token));
        }
        writer.finish()
    };
    let portable = of_prelude.iter().filter(|&&at| outline.text(at) == "ucl_builtin");
    let portable = portable.map(|&at| outline.text(at + 2)).collect();
    let [headers, imports] = standard_library(graph, &positions, of_prelude, report);
    let [probes, questions] = program.probes();
    // Clang takes a `restrict` pointer's memory to stay as it is during a barrier.
    let restrict = match program.kernels.iter().any(|kernel| kernel.waits) {
        true => "#define __restrict__\n#define __restrict\n",
        false => "",
    };
    program.code = [
        "#line 1 \"<ucl prelude>\"\n",
        &headers,
        &probes,
        "namespace ucl_program {\n#define UCL_HOST 1\n",
        builtins::CORE,
        &builtins::prelude(target, SubGroups::SINGLE_ITEMS, &portable),
        "}\n#undef long\n",
        "namespace ucl_cuda {\nnamespace std { using namespace ucl_cuda; }\n#undef assert\n",
        &spell(of_prelude)?,
        "\n",
        &imports,
        // For the user's `::name`.
        "#line 1 \"<ucl prelude>\"\n}\nusing namespace ucl_cuda;\nnamespace ucl_cuda {\n",
        include_str!("../../prelude/cuda/qualifiers.h"),
        restrict,
        &spell(&positions)?,
        "\n#line 1 \"<ucl entry points>\"\n}\n",
        &questions,
    ]
    .concat();
    Ok(program)
}

/// The `roots` that the host can run, and the refusal of each other kernel, unless that is all of them.
fn leave_out_refused(
    graph: &Graph<'_, '_>,
    mut roots: Vec<usize>,
    first_of_user: usize,
    report: &Report,
) -> Result<(Vec<usize>, BTreeMap<String, String>)> {
    let (outline, items) = (graph.outline, &graph.outline.items);
    let refusal_of = |roots: &[usize]| {
        let positions = graph.positions(&graph.reach(roots, &[]));
        positions.into_iter().filter(|&at| at >= first_of_user).find_map(|at| {
            let why = edits::refusal(outline, at, &items[graph.holders[at]])?;
            Some(report.error(outline.tokens[at].place, why))
        })
    };
    let mut refused = BTreeMap::new();
    let Some(first) = refusal_of(&roots) else { return Ok((roots, refused)) };
    for root in std::mem::take(&mut roots) {
        let item = &items[root];
        match refusal_of(&[root]) {
            None => roots.push(root),
            Some(error) if graph.is_kernel(item) => {
                refused.extend(
                    full_names(graph, item).into_iter().map(|name| (name, error.message.clone())),
                );
            }
            Some(_) if graph.is_variable(item) => {}
            // It is an instance that was asked for.
            Some(error) => return Err(error),
        }
    }
    if roots.iter().any(|&root| graph.is_kernel(&items[root])) {
        Ok((roots, refused))
    } else {
        Err(first)
    }
}

fn full_names(graph: &Graph<'_, '_>, item: &Item) -> Vec<String> {
    let path = entries::path(graph.outline, item);
    item.declared.iter().map(|&at| format!("{path}{}", graph.outline.text(at))).collect()
}

/// Gives the functions whose warps run in lockstep.
fn keep_warps_in_step(
    edits: &mut Edits<'_, '_>,
    graph: &Graph<'_, '_>,
    own: &BTreeSet<usize>,
    positions: &[usize],
) -> BTreeSet<usize> {
    let (outline, items) = (graph.outline, &graph.outline.items);
    let declarations = lockstep::volatile_names(outline, positions);
    let is_in_step = |&index: &usize| {
        let (Kind::Function, Some(body)) = (items[index].kind, &items[index].body) else {
            return false;
        };
        let is_seen = |&&at: &&usize| {
            graph.holders[at] == index || items[graph.holders[at]].kind != Kind::Function
        };
        let names = declarations.iter().filter(is_seen).map(|&at| outline.text(at)).collect();
        lockstep::keep_in_step(edits, body.clone(), &names, &declarations)
    };
    own.iter().copied().filter(is_in_step).collect()
}

/// Notes what a kernel does, from the items that it has `reached`.
fn survey(
    kernel: &mut CppKernel,
    graph: &Graph<'_, '_>,
    reached: &BTreeSet<usize>,
    in_step: &BTreeSet<usize>,
) {
    let (outline, positions) = (graph.outline, graph.positions(reached));
    let words: HashSet<_> = positions.iter().map(|&at| outline.text(at)).collect();
    kernel.waits = words.contains("ucl_wait") || !reached.is_disjoint(in_step);
    kernel.stops = words.contains("ucl_fail");
    kernel.is_small = positions.len() <= SMALL_TOKENS;
    kernel.depends_on_block = words.contains("__shared__") || words.contains("__syncthreads");
    for item in
        reached.iter().map(|&index| &outline.items[index]).filter(|it| graph.is_variable(it))
    {
        let is_state = !item.has_value && !outline.says(item, "__constant__");
        kernel.variables.extend(full_names(graph, item).into_iter().map(|name| (name, is_state)));
    }
}

/// The `#include` lines for what the user names in `std` and the prelude lacks, and its `using` lines.
fn standard_library(
    graph: &Graph<'_, '_>,
    own: &[usize],
    of_prelude: &[usize],
    report: &Report,
) -> [String; 2] {
    let outline = graph.outline;
    let items = of_prelude.iter().chain(own).map(|&at| graph.holders[at]).collect::<BTreeSet<_>>();
    let (mut provided, mut declared) = (HashSet::new(), HashSet::new());
    for item in items.into_iter().map(|index| &outline.items[index]) {
        let is_prelude = own.first().is_none_or(|&first| item.range.start < first);
        if is_prelude && item.parent.is_none_or(|it| graph.names(&outline.items[it]).eq(["std"])) {
            provided.extend(graph.names(item));
        }
        declared.extend(graph.names(item));
    }
    let is_open =
        own.iter().any(|&at| (outline.before(at), outline.text(at)) == ("namespace", "std"));
    let (mut headers, mut imports) = (BTreeSet::new(), String::new());
    for &at in own.iter().filter(|&&at| outline.is_word(at)) {
        let (name, place) = (outline.text(at), outline.tokens[at].place);
        let is_qualified = outline.before(at) == "::" && outline.before(at - 1) == "std";
        let is_plain = is_open && !declared.contains(name) && super::is_among(name, OF_STD);
        if name == "new" {
            headers.insert("new");
        } else if name == "cuda" && outline.text(at + 1) == "::" && provided.insert(name) {
            imports += "namespace cuda { namespace std = ::ucl_cuda::std; }\n";
        } else if (is_qualified || is_plain) && provided.insert(name) {
            let found = STANDARD.iter().filter(|it| super::is_among(name, it.1)).map(|it| it.0);
            headers.extend(found.chain(["type_traits", "utility"]));
            let file = literal::quote(report.file_name(place));
            imports += &format!(
                "#line {} {file}\nnamespace std {{ using ::std::{name}; }}\n",
                place.line.max(1)
            );
        }
    }
    [headers.into_iter().map(|name| format!("#include <{name}>\n")).collect(), imports]
}
