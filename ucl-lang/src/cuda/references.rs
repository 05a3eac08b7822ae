//! Texture and surface references, which CUDA 12 removed. Each becomes an object that the kernels
//! which reach it take after their own parameters, in the order of the declarations.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::Splices;
use super::outline::{Item, Kind, Outline, Side};
use super::reach::Graph;
use crate::lex;

/// The type of an object, and that of what a read gives, if the reference tells it.
#[derive(Clone)]
struct Object {
    ty: &'static str,
    texel: Option<String>,
}

struct Reference<'a> {
    name: &'a str,
    object: Object,
    item: usize,
}

/// `instances` has the words of the templates' instances that were asked for.
pub(super) fn as_parameters<'t, 'a>(
    outline: &Outline<'t, 'a>,
    instances: &[&str],
) -> Splices<'t, 'a> {
    let (graph, items) = (Graph::new(outline, 0), &outline.items);
    let (mut texts, mut aliases, mut references) =
        (Vec::new(), HashMap::new(), Vec::<Reference<'a>>::new());
    let classes = items.iter().filter(|it| it.kind == Kind::Class);
    let classes: HashSet<_> = classes.flat_map(|it| graph.names(it)).collect();
    let is_users = |name| classes.contains(name);
    // The parameters that have such a type, by their function.
    let mut parameters = HashMap::new();
    for at in 0..outline.tokens.len() {
        let index = graph.holders[at];
        let item = &items[index];
        let is_in_head =
            item.kind != Kind::Class && item.body.as_ref().is_none_or(|it| at < it.start);
        let spelled =
            spelled_type(outline, at).filter(|_| is_in_head && !is_users(outline.text(at)));
        let is_used = item.declared.first() != Some(&at);
        let named = || Some((at + 1, aliases.get(outline.text(at)).filter(|_| is_used).cloned()?));
        let Some((end, object)) = spelled.or_else(named) else { continue };
        let Object { ty, .. } = object;
        texts.push((at..end, ty.to_owned()));
        match item.kind {
            Kind::Alias => aliases.extend(graph.names(item).map(|name| (name, object.clone()))),
            Kind::Variable => {
                for name in graph.names(item) {
                    references.push(Reference { name, object: object.clone(), item: index });
                }
            }
            _ => {
                let name = outline.text(end + usize::from(outline.text(end) == "&"));
                parameters.insert((index, name), object);
            }
        }
    }
    if texts.is_empty() {
        return Splices { tokens: outline.tokens, texts };
    }
    let declarations = BTreeSet::from_iter(references.iter().map(|it| it.item));
    let mut seen = HashSet::new();
    references.retain(|it| seen.insert(it.name));

    let kept = graph.reach(&graph.roots(), instances);
    let functions = kept.iter().copied().filter(|&it| items[it].kind == Kind::Function);
    let uses = Uses::find(&graph, &Vec::from_iter(functions), &references, instances);
    for index in declarations {
        let held = references
            .iter()
            .zip(&uses.is_held)
            .filter(|(it, is_held)| **is_held && it.item == index);
        let text = held.map(|(it, _)| format!("__shared__ {} {};", it.object.ty, it.name));
        texts.push((items[index].range.clone(), text.collect()));
    }

    let objects: HashMap<_, _> = references.iter().map(|it| (it.name, &it.object)).collect();
    for (index, item) in items.iter().enumerate().filter(|it| it.1.kind == Kind::Function) {
        let (Some(list), Some(name)) = (item.parameters.clone(), graph.names(item).next()) else {
            continue;
        };
        let is_kernel = item.side == Side::Kernel;
        let taken = uses.taken_by(name, is_kernel).map(|it| &references[it]);
        let all =
            Vec::from_iter(taken.map(|it| format!("{} {}", it.object.ty, it.name))).join(", ");
        if !all.is_empty() {
            let is_empty = list.is_empty() || (list.len(), outline.text(list.start)) == (1, "void");
            texts.push(match (is_empty, is_kernel) {
                (true, _) => (list, all),
                (false, true) => (list.end..list.end, format!(", {all}")),
                // Its own may have defaults.
                (false, false) => (list.start..list.start, format!("{all},")),
            });
        }
        let Some(body) = item.body.clone() else { continue };
        for it in uses.taken_by(name, true).filter(|&it| is_kernel && uses.is_held[it]) {
            let Reference { name, item, .. } = references[it];
            let path = super::entries::path(outline, &items[item]);
            texts.push((body.start..body.start, format!("::{path}{name} = {name};")));
        }
        for at in body.filter(|&at| outline.is_word(at)) {
            let first = outline.text(at + 2);
            let object = parameters.get(&(index, first)).or(objects.get(first).copied());
            if let Some(Object { texel: Some(texel), .. }) = object
                && outline.text(at).starts_with("tex")
                && outline.text(at)[3..].starts_with(['1', '2', '3', 'C'])
                && outline.text(at + 1) == "("
            {
                texts.push((at + 1..at + 1, format!("<{texel}>")));
            }
            let mut passed = Vec::from_iter(
                uses.taken_by(outline.text(at), false).map(|it| references[it].name),
            );
            if let Some(arguments) = arguments(outline, at).filter(|_| !passed.is_empty()) {
                passed.extend((!arguments.is_empty()).then_some(""));
                texts.push((arguments.start..arguments.start, passed.join(", ")));
            }
        }
    }
    Splices { tokens: outline.tokens, texts }
}

/// Where the likes of `texture<float, 2>` at `at` ends, and what it is.
fn spelled_type(outline: &Outline<'_, '_>, at: usize) -> Option<(usize, Object)> {
    let ty = match (outline.text(at), outline.text(at + 1)) {
        ("texture", "<") => "cudaTextureObject_t",
        ("surface", "<") => "cudaSurfaceObject_t",
        _ => return None,
    };
    let end = outline.after_angles(at + 1);
    let terms = outline.split(at + 2..end - 1);
    let mut texel = lex::spell(&outline.tokens[terms.first()?.clone()]);
    if outline.text(end - 2) == "cudaReadModeNormalizedFloat" {
        texel = format!(
            "float{}",
            texel.rmatches(['1', '2', '4']).next().filter(|it| texel.ends_with(it)).unwrap_or("")
        );
    }
    Some((end, Object { ty, texel: (outline.text(at) == "texture").then_some(texel) }))
}

/// Whether a function declares the name at `at` for itself. A reference is no operand of `*`, `&` or `>`.
fn follows_type(outline: &Outline<'_, '_>, at: usize) -> bool {
    let is_called = matches!(outline.text(at + 1), "(" | "<");
    !is_called
        && (outline.is_name(at.wrapping_sub(1)) || matches!(outline.before(at), "*" | "&" | ">"))
}

/// What is between the brackets, if the name at `at` is called.
fn arguments(outline: &Outline<'_, '_>, at: usize) -> Option<Range<usize>> {
    let open = if outline.text(at + 1) == "<" { outline.after_angles(at + 1) } else { at + 1 };
    (outline.text(open) == "(").then(|| outline.inside(open))
}

struct Uses<'a> {
    /// The references that the functions of each name reach, and whether those are kernels.
    reached: HashMap<(&'a str, bool), BTreeSet<usize>>,
    /// For each, whether a method or an operator reaches it. C++ may call those with no name, so
    /// kernels leave it in shared memory.
    is_held: Vec<bool>,
}

impl<'a> Uses<'a> {
    fn find(
        graph: &Graph<'_, 'a>,
        functions: &[usize],
        references: &[Reference<'a>],
        instances: &[&str],
    ) -> Self {
        let (outline, items) = (graph.outline, &graph.outline.items);
        let mut namers = HashMap::<&str, Vec<usize>>::new();
        for &index in functions {
            let words = items[index].range.clone().filter(|&at| outline.is_word(at));
            let (mut own, mut used) = (HashSet::new(), HashSet::new());
            for at in words.filter(|&at| !matches!(outline.before(at), "." | "->")) {
                let is_declared = follows_type(outline, at);
                (if is_declared { &mut own } else { &mut used }).insert(outline.text(at));
            }
            used.difference(&own).for_each(|word| namers.entry(word).or_default().push(index));
        }
        let mut uses = Self { reached: HashMap::new(), is_held: vec![false; references.len()] };
        for (number, reference) in references.iter().enumerate() {
            let mut names = vec![reference.name];
            while let Some(name) = names.pop() {
                for &index in namers.get(name).into_iter().flatten() {
                    let (item, name) =
                        (&items[index], graph.names(&items[index]).next().unwrap_or_default());
                    uses.is_held[number] |= is_method_or_operator(graph, item);
                    let is_kernel = item.side == Side::Kernel;
                    if uses.reached.entry((name, is_kernel)).or_default().insert(number)
                        && !is_kernel
                    {
                        names.push(name);
                    }
                }
            }
        }
        // An object whose operator reads one may come as a template's argument, or as a member of another.
        for kernel in functions
            .iter()
            .filter(|&&it| items[it].side == Side::Kernel && uses.is_held.contains(&true))
        {
            let words = if outline.is_generic(&items[*kernel]) { instances } else { &[] };
            let name = graph.names(&items[*kernel]).next().unwrap_or_default();
            let alike = functions.iter().copied().filter(|&it| graph.names(&items[it]).eq([name]));
            let positions = graph.positions(&graph.reach(&Vec::from_iter(alike), words));
            let said: HashSet<_> = positions.into_iter().map(|at| outline.text(at)).collect();
            let held = (0..references.len())
                .filter(|&it| uses.is_held[it] && said.contains(references[it].name));
            uses.reached.entry((name, true)).or_default().extend(held);
        }
        uses
    }

    /// The references that the kernels, or the other functions, of this name take.
    fn taken_by(&self, name: &'a str, is_kernel: bool) -> impl Iterator<Item = usize> {
        let all = self.reached.get(&(name, is_kernel)).into_iter().flatten().copied();
        all.filter(move |&it| is_kernel || !self.is_held[it])
    }
}

fn is_method_or_operator(graph: &Graph<'_, '_>, item: &Item) -> bool {
    let is_method = graph.outline.is_member(item) || item.owner.is_some();
    is_method || graph.names(item).eq(["operator"])
}
