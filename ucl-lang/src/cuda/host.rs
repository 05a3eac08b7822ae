//! CUDA C++ for the host's C++ compiler: the device's code, after what it needs of the prelude.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bumpalo::Bump;

use super::edits::{self, Edits};
use super::entries::{self, CppKernel, CppProgram, INSTANCE};
use super::expressions::Expressions;
use super::outline::{Item, Kind, Outline};
use super::reach::{Graph, OF_STD};
use super::{arithmetic, conversions, judge_skipped, lockstep, loops, read, write};
use crate::emit::Writer;
use crate::error::Result;
use crate::lex::Place;
use crate::preprocess::preprocess_cuda;
use crate::report::Report;
use crate::sub_groups::SubGroups;
use crate::{Error, Options, Signature, Sources, Target, builtins, limits, literal, with_stack};

macro_rules! files {
    ($($name:literal),*) => {
        &[$((concat!("<ucl cuda>/", $name, ".h"), include_str!(concat!("../../prelude/cuda/", $name, ".h")))),*]
    };
}

const PRELUDE: &[(&str, &str)] = files!(
    "types",
    "arithmetic",
    "threads",
    "memory",
    "math",
    "intrinsics",
    "half",
    "groups",
    "cub",
    "containers",
    "../builtins/texture",
    "textures"
);

/// What the entry points and the edits name.
const ALWAYS: &str = "threadIdx blockDim ucl_self ucl_shared_memory ucl_pass ucl_is_usual \
    ucl_guard ucl_to ucl_same ucl_converted";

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

/// What is wanted of [`cuda_as_cpp`].
#[derive(Clone, Copy)]
pub struct CppRequest<'r> {
    /// The instances of kernel templates.
    pub instances: &'r [String],
    /// The kernels to leave out, as they are built in another way.
    pub others: &'r [Signature],
    /// Gives the compiler's log for such code as a [`CppProgram`] has, with a warning for each
    /// floating-point number that becomes an integer with no cast. It is `None` if there is an error.
    pub conversions: &'r (dyn Fn(&str) -> Option<String> + Sync),
}

/// Makes CUDA C++ fit for the host's C++ compiler.
pub fn cuda_as_cpp(
    sources: &Sources,
    options: &Options,
    target: &Target,
    request: CppRequest<'_>,
) -> std::result::Result<CppProgram, Error> {
    let instances = request.instances;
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
        let mut run = || {
            let mut tokens =
                preprocess_cuda(&arena, &prelude, options, target, &mut report)?.tokens;
            let own = read(&arena, &sources, options, target, instances, &mut report)?;
            let first_of_user = tokens.len();
            tokens.extend(own.tokens);
            let outline = Outline::new(&tokens, &report)?;
            let graph = Graph::new(&outline, first_of_user);
            judge_skipped(&own.skipped, &graph, &mut report)?;
            let numbered = report.start_of(conversions::FILE);
            adapt(&graph, first_of_user, request, target, numbered, &report)
        };
        run().map_err(|error| report.after_warnings(error))
    })?
}

/// `numbered` is the start of the file in which the compiler gets a line for each token.
fn adapt(
    graph: &Graph<'_, '_>,
    first_of_user: usize,
    CppRequest { instances, others, conversions }: CppRequest<'_>,
    target: &Target,
    numbered: Place,
    report: &Report,
) -> Result<CppProgram> {
    let (outline, items) = (graph.outline, &graph.outline.items);
    let is_instance =
        |&index: &usize| graph.names(&items[index]).any(|name| name.starts_with(INSTANCE));
    let mut roots = [graph.roots(), (0..items.len()).filter(is_instance).collect()].concat();
    let others: HashSet<_> = others.iter().map(|it| short_name(&it.name)).collect();
    roots.retain(|&root| {
        let item = &items[root];
        let is_plain = graph.is_kernel(item) && item.head == item.range.start;
        !is_plain || !graph.names(item).any(|name| others.contains(name))
    });
    let (roots, refused) =
        leave_out_refused(graph, roots, first_of_user, !others.is_empty(), report)?;
    let mut own = graph.reach(&roots, &[]);
    own.retain(|&index| items[index].range.start >= first_of_user);
    let positions = graph.positions(&own);
    let words: HashSet<_> = positions.iter().map(|&at| outline.text(at)).collect();

    let mut edits =
        Edits { outline, texts: Default::default(), needs: ALWAYS.split(' ').collect() };
    let syntax = Expressions::new(graph, &positions);
    let held = || positions.iter().map(|&at| (at, &items[graph.holders[at]]));
    held().for_each(|(at, holder)| arithmetic::guard(&mut edits, &syntax, at, holder));
    held().for_each(|(at, holder)| edits.adapt_token(at, holder));
    own.iter().for_each(|&index| edits.adapt_item(&items[index], graph.is_variable(&items[index])));
    let in_step = match words.contains("__shared__") {
        true => keep_warps_in_step(&mut edits, graph, &own, &positions),
        false => BTreeSet::new(),
    };
    edits.needs.extend((!in_step.is_empty()).then_some("ucl_step"));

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
    speed_up(&mut edits, graph, &syntax, &own, &mut program.kernels);
    let kept = graph.positions(&graph.reach(&roots, &Vec::from_iter(edits.needs.clone())));
    let of_prelude = &kept[..kept.partition_point(|&at| at < first_of_user)];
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

    let spell = |edits: &Edits<'_, '_>, positions: &[usize], is_numbered: bool| {
        let (mut writer, mut place) = (Writer::new(report), numbered);
        for &at in positions {
            let mut token = outline.tokens[at];
            if let Some(text) = edits.texts.get(&at) {
                (token.text, token.spaced) = (text, true);
            }
            // C++ has one token in `->*` and `L"..."`.
            let is_joined = matches!(outline.before(at), "." | "->") && token.text == "*"
                || token.text.ends_with(['"', '\'']);
            place.line = if is_joined && !token.spaced { place.line } else { at as u32 + 1 };
            token.place = if is_numbered { place } else { token.place };
            write(&mut writer, outline.before(at), &token);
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
    let start = [
        "#line 1 \"<ucl prelude>\"\n",
        &headers,
        &probes,
        "namespace ucl_program {\n#define UCL_HOST 1\n",
        builtins::CORE,
        &builtins::prelude(target, SubGroups::SINGLE_ITEMS, &portable),
        "}\n#undef long\n",
        "namespace ucl_cuda {\nnamespace std { using namespace ucl_cuda; }\n#undef assert\n",
        &spell(&edits, of_prelude, false)?,
        "\n",
        &imports,
        // For the user's `::name`.
        "#line 1 \"<ucl prelude>\"\n}\nusing namespace ucl_cuda;\nnamespace ucl_cuda {\n",
        include_str!("../../prelude/cuda/qualifiers.h"),
        restrict,
    ]
    .concat();
    let ask = |edits: &Edits<'_, '_>| {
        Ok(conversions(&format!("{start}{}\n}}\n", spell(edits, &positions, true)?)))
    };
    program.is_examined =
        program.is_empty() || conversions::saturate(&mut edits, graph, &syntax, ask, report)?;
    let own = spell(&edits, &positions, false)?;
    program.code = [&start, &own, "\n#line 1 \"<ucl entry points>\"\n}\n", &questions].concat();
    Ok(program)
}

/// The `name` of `a::name<int>`.
fn short_name(kernel: &str) -> &str {
    kernel.split('<').next().and_then(|it| it.rsplit("::").next()).unwrap_or(kernel).trim()
}

/// Prepares the loops of those `kernels` whose name tells their body, which is among the `own` items.
fn speed_up(
    edits: &mut Edits<'_, '_>,
    graph: &Graph<'_, '_>,
    syntax: &Expressions<'_, '_>,
    own: &BTreeSet<usize>,
    kernels: &mut [CppKernel],
) {
    let items = || own.iter().map(|&index| &graph.outline.items[index]);
    let has_own_addition = items().any(|it| graph.names(it).eq(["atomicAdd"]));
    let mut named = HashMap::<&str, (Vec<_>, Vec<_>)>::new();
    for item in items().filter(|it| graph.is_kernel(it)) {
        named
            .entry(graph.names(item).next().unwrap_or_default())
            .or_default()
            .0
            .extend(item.body.clone());
    }
    for kernel in kernels {
        if let Some((_, all)) = named.get_mut(short_name(&kernel.name)) {
            all.push(kernel);
        }
    }
    for (bodies, kernels) in named.into_values() {
        let ([body], [first, ..]) = (&bodies[..], &kernels[..]) else { continue };
        let is_loop = kernels.iter().all(|it| it.is_small && !it.waits && !it.stops);
        let sums = match has_own_addition {
            true => 0,
            false => loops::find_sums(edits, body.clone(), &first.parameter_names),
        };
        let has_guards = is_loop && loops::lift_guards(edits, syntax, body.clone());
        kernels.into_iter().for_each(|it| (it.sums, it.has_guards) = (sums, has_guards));
    }
}

/// The `roots` that the host can run, and the refusal of each other kernel, unless that is all of them.
fn leave_out_refused(
    graph: &Graph<'_, '_>,
    mut roots: Vec<usize>,
    first_of_user: usize,
    has_others: bool,
    report: &Report,
) -> Result<(Vec<usize>, BTreeMap<String, String>)> {
    let (outline, items) = (graph.outline, &graph.outline.items);
    let refusal_of = |roots: &[usize]| {
        let positions = graph.positions(&graph.reach(roots, &[]));
        positions.into_iter().filter(|&at| at >= first_of_user).find_map(|at| {
            let why = edits::refusal(outline, at)?;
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
    if has_others || roots.iter().any(|&root| graph.is_kernel(&items[root])) {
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
