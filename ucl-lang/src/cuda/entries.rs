//! The kernels and variables of CUDA C++ for the host: naming them for the compiler, and reading
//! what it says of their types from the library that it made.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::edits::Edits;
use super::outline::{Item, Kind, Outline};
use super::reach::Graph;
use crate::probe::{fields, scan, symbol, types};
use crate::{Detail, Error, ErrorKind, Parameter, Signature};

/// The variable that holds the address of the instance of this number is `ucl_instance_NUMBER`.
pub(super) const INSTANCE: &str = "ucl_instance_";

/// What is asked of each kernel, and of each variable, as the `ucl_kernel` called `K`.
const QUESTIONS: [&str; 4] =
    ["K::ucl_all_types", "K::ucl_all_bits", "ucl_trees<K::ucl_all_types>::ucl_all", "K"];

/// A kernel's signature, and its largest block if that is stated.
type Bounded = (Signature, Option<usize>);

/// A kernel of CUDA C++ for the host.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CppKernel {
    /// A part of a name, which no other kernel has.
    pub symbol: String,
    /// A constant expression for its address.
    pub address: String,
    /// Whether its threads may wait for each other.
    pub waits: bool,
    /// Whether a thread may end the launch, as by `assert`.
    pub stops: bool,
    /// Whether a compiler can afford to inline all that it calls.
    pub is_small: bool,
    /// Whether it heeds `ucl_pass`, so that threads which take its usual branches can run apart.
    pub has_guards: bool,
    /// A bit for each parameter that it only adds to, as in [`crate::Needs::sums`].
    pub sums: u64,
    /// A constant expression for its largest block, or for 0.
    bound: String,
    pub(super) name: String,
    pub(super) parameter_names: Vec<Option<String>>,
    pub(super) depends_on_block: bool,
    pub(super) variables: BTreeMap<String, bool>,
}

/// CUDA C++ as plain C++17, with CUDA's names supplied, in the namespace `ucl_cuda`.
///
/// The backend defines `ucl_host::fiber`, `UCL_HOST_EXPORT` and `UCL_LOCAL_BYTES` before this code,
/// and adds entry points after it, which set the variables at the top of `prelude/cuda/threads.h`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CppProgram {
    /// The text to compile.
    pub code: String,
    /// Its kernels.
    pub kernels: Vec<CppKernel>,
    /// The names of its `__device__` and `__constant__` variables, within `ucl_cuda`.
    pub variables: Vec<String>,
    /// Whether it can reach `printf`.
    pub prints: bool,
    /// Whether the compiler told of its conversions. If not, compiling it shows why, or else it must not run.
    pub is_examined: bool,
    /// Why each kernel that was left out cannot run, by its name.
    pub refused: BTreeMap<String, String>,
    /// The front end's warnings.
    pub log: String,
    /// The code that may name the fields of structs.
    pub(super) declarations: String,
}

impl CppProgram {
    /// Whether it has nothing to build.
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty() && self.variables.is_empty()
    }

    /// What has to come before the program's namespace, and what after it.
    pub(super) fn probes(&self) -> [String; 2] {
        let names = fields::Names::scan([&*self.declarations].into_iter());
        let before = format!(
            "#define __device__\n{}{}template <class, int> char ucl_told;\n",
            types::PROBES,
            names.probes()
        );
        let kernels = self
            .kernels
            .iter()
            .map(|it| (format!("decltype(ucl_pick({}))", it.address), &*it.bound));
        let variables = self
            .variables
            .iter()
            .map(|it| (format!("ucl_variable<decltype(ucl_cuda::{it})>"), "0"));
        let (mut after, mut told) = (String::new(), String::new());
        for (index, (subject, bound)) in kernels.chain(variables).enumerate() {
            after += &format!("typedef {subject} ucl_subject_{index};\n");
            let questions = QUESTIONS.map(|it| it.replace('K', &format!("ucl_subject_{index}")));
            for (number, question) in
                questions.into_iter().chain([format!("ucl_bits<{bound}>")]).enumerate()
            {
                told += &format!("&ucl_told<::{question}, {}>,\n", index * 5 + number);
            }
        }
        // A linker drops a symbol that nothing refers to.
        [
            before,
            after + &format!("UCL_HOST_EXPORT char *const ucl_answers[] = {{{told}nullptr}};\n"),
        ]
    }

    /// Its kernels, and each variable as a pointer to its elements.
    /// The answers are in the names of the library's symbols.
    pub fn describe(&self, library: &[u8]) -> Option<(Vec<Bounded>, Vec<Parameter>)> {
        let mut answers = HashMap::new();
        for text in library.split(|&byte| byte == 0) {
            // Apple's symbols have one more `_`.
            let text = if text.starts_with(b"__Z") { &text[1..] } else { text };
            if text.starts_with(b"_Z8ucl_toldI")
                && let Ok(text) = str::from_utf8(text)
                && let Some(Ok(number)) =
                    text.rsplit_once("Li").map(|it| it.1.trim_end_matches('E').parse::<usize>())
            {
                answers.insert(number, text);
            }
        }
        let names = fields::Names::scan([&*self.declarations].into_iter());
        let answer = |index: usize, number: usize| answers.get(&(index * 5 + number)).copied();
        let typed = |index: usize, name: &str| {
            let parameters = types::parameters(answer(index, 0)?, answer(index, 1)?)?;
            let mut signature = Signature::new(name, parameters, Detail::Types);
            // Without them, a struct is compared by its size.
            answer(index, 2).and_then(|fields| names.describe(&mut signature, fields));
            Some(signature)
        };
        let mut kernels = Vec::new();
        for (index, kernel) in self.kernels.iter().enumerate() {
            let mut signature = typed(index, &kernel.name)?;
            if self.kernels.iter().filter(|other| other.name == kernel.name).count() > 1 {
                let told = symbol::demangle(answer(index, 3)?, true)?;
                signature.name += &told[told.find('(')?..=told.rfind(')')?];
            }
            if kernel.parameter_names.len() == signature.parameters.len() {
                let named = signature.parameters.iter_mut().zip(&kernel.parameter_names);
                named.for_each(|(parameter, name)| parameter.name.clone_from(name));
            }
            signature.symbol.clone_from(&kernel.symbol);
            signature.variables.clone_from(&kernel.variables);
            signature.depends_on_block = kernel.depends_on_block;
            let bound = symbol::numbers(answer(index, 4)?).pop().filter(|&bound| bound > 0);
            kernels.push((signature, bound.map(|bound| bound as usize)));
        }
        let variables = self.variables.iter().enumerate().filter_map(|(index, name)| {
            let variable = typed(self.kernels.len() + index, name)?.parameters.pop()?;
            Some(Parameter { name: Some(name.clone()), ..variable })
        });
        Some((kernels, variables.collect()))
    }
}

/// The namespaces around an item, as in `a::b::`.
pub(super) fn path(outline: &Outline<'_, '_>, item: &Item) -> String {
    let parents = std::iter::successors(item.parent, |&parent| outline.items[parent].parent);
    let mut names: Vec<_> =
        parents.flat_map(|parent| outline.items[parent].tags.iter().rev()).collect();
    names.reverse();
    names.into_iter().chain(&item.owner).flat_map(|&at| [outline.text(at), "::"]).collect()
}

fn spell(outline: &Outline<'_, '_>, range: Range<usize>) -> String {
    let mut text = String::new();
    for token in &outline.tokens[range] {
        let joins_words = text.ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && token.text.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        text.extend([if token.spaced || joins_words { " " } else { "" }, token.text]);
    }
    text.trim_start().into()
}

/// A function's parameters without their defaults.
fn parameters(outline: &Outline<'_, '_>, item: &Item) -> String {
    let list =
        outline.split(item.parameters.clone().unwrap_or_default()).into_iter().map(|range| {
            let end = outline.level(range.clone()).find(|&at| outline.text(at) == "=");
            spell(outline, range.start..end.unwrap_or(range.end))
        });
    list.collect::<Vec<_>>().join(", ")
}

/// The first argument of its `__launch_bounds__`.
fn bound(outline: &Outline<'_, '_>, item: &Item) -> Option<String> {
    let mut head = outline.level(item.head..item.body.as_ref()?.start);
    let terms = outline.inside(head.find(|&at| outline.text(at) == "__launch_bounds__")? + 1);
    Some(spell(outline, outline.split(terms).into_iter().next()?))
}

/// The name at `at`, and the template arguments after it, if any.
fn with_arguments(outline: &Outline<'_, '_>, at: usize) -> Range<usize> {
    at..if outline.text(at + 1) == "<" { outline.after_angles(at + 1) } else { at + 1 }
}

/// Declares a constant for each kernel's address, and gives each with the item that it starts from.
/// `kept` has only the user's items.
pub(super) fn declare_kernels(
    edits: &mut Edits<'_, '_>,
    graph: &Graph<'_, '_>,
    kept: &BTreeSet<usize>,
    instances: &[String],
) -> Result<Vec<(CppKernel, usize)>, Error> {
    let outline = edits.outline;
    let items = || kept.iter().map(|&index| (index, &outline.items[index]));
    let mut templates = HashMap::<&str, Vec<_>>::new();
    for (index, item) in items().filter(|(_, it)| graph.is_kernel(it) && outline.is_generic(it)) {
        templates
            .entry(graph.names(item).next().unwrap_or_default())
            .or_default()
            .push((index, item));
        if let Some(bound) = bound(outline, item) {
            let (head, list) =
                (spell(outline, item.range.start..item.head), parameters(outline, item));
            let function = format!(
                "{head} constexpr long ucl_bound_{index}(void (*)({list})) {{ return {bound}; }}"
            );
            edits.suffix(item.range.end - 1, &function);
        }
    }

    let (mut kernels, mut spellings) = (Vec::new(), BTreeSet::new());
    for (index, item) in items() {
        let Some(&declared) = item.declared.first() else { continue };
        let instance = outline.text(declared).strip_prefix(INSTANCE);
        let instance = instance.and_then(|number| instances.get(number.parse::<usize>().ok()?));
        let name = match instance {
            Some(_) => (declared..item.range.end)
                .find(|&at| outline.text(at + 1) == "<")
                .unwrap_or(declared),
            None => declared,
        };
        let (named, place) = (with_arguments(outline, name), path(outline, item));
        let template = match templates.get(outline.text(name)).map(Vec::as_slice) {
            Some(&[only]) if named.len() > 1 => Some(only),
            _ => None,
        };
        let is_template = templates.contains_key(outline.text(name));
        let mut kernel = CppKernel {
            symbol: format!("cuda_{index}"),
            bound: "0".into(),
            ..CppKernel::default()
        };
        if let Some(instance) = instance {
            let is_plain = items().any(|(_, it)| {
                graph.is_kernel(it) && instance.rsplit("::").next() == graph.names(it).next()
            });
            if is_plain {
                continue;
            } else if !is_template {
                let message = format!("the source has no kernel template for `{instance}`");
                return Err(Error { kind: ErrorKind::NotFound, message });
            }
            kernel.name.clone_from(instance);
            kernel.address = format!("ucl_cuda::{}", outline.text(declared));
        } else if (graph.is_kernel(item) && !outline.is_generic(item))
            || (is_template && item.kind == Kind::Function && graph.is_instantiation(item))
        {
            let (own, list) = (spell(outline, named.clone()), parameters(outline, item));
            let scope = item.owner.map_or(String::new(), |at| format!("{}::", outline.text(at)));
            let outer = place.strip_suffix(&scope).unwrap_or_default();
            let mut constants =
                format!("static constexpr void (*ucl_kernel_{index})({list}) = {scope}{own};");
            if let Some(bound) = bound(outline, item) {
                constants += &format!(" static constexpr long ucl_bound_{index} = {bound};");
                kernel.bound = format!("ucl_cuda::{outer}ucl_bound_{index}");
            }
            if graph.is_instantiation(item) {
                edits.remove(item.range.clone());
            }
            edits.suffix(item.range.end - 1, &constants);
            let is_of_c = outline.text(item.head + 1) == "\"C\""
                || item
                    .parent
                    .is_some_and(|it| outline.text(outline.items[it].range.start) == "extern");
            kernel.name = if is_of_c { own } else { format!("{place}{own}") };
            kernel.address = format!("ucl_cuda::{outer}ucl_kernel_{index}");
        } else {
            continue;
        }
        let definition = template.filter(|_| item.body.is_none());
        if let Some((of, generic)) = definition.filter(|it| bound(outline, it.1).is_some()) {
            let arguments = spell(outline, name + 1..named.end);
            let call = format!(
                "::ucl_cuda::{}ucl_bound_{of}{arguments}(::{})",
                path(outline, generic),
                kernel.address
            );
            edits.suffix(
                item.range.end - 1,
                &format!("static constexpr long ucl_bound_{index} = {call};"),
            );
            let outer = kernel.address.rsplit_once("::").map_or("", |it| it.0);
            kernel.bound = format!("{outer}::ucl_bound_{index}");
        }
        let list = definition.map_or(item, |it| it.1).parameters.clone().unwrap_or_default();
        let words = list.flat_map(|at| match outline.text(at) {
            "::" => vec![":", ":"],
            ">>" => vec![">", ">"],
            word => vec![word],
        });
        kernel.parameter_names = scan::parameter_names(&words.collect::<Vec<_>>());
        if named.len() == 1 || spellings.insert(kernel.name.replace(' ', "")) {
            kernels.push((kernel, index));
        }
    }
    Ok(kernels)
}
