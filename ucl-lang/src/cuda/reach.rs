//! Finds the device's part of a program: its kernels and variables, and all that they name.
//!
//! NVRTC takes a function with no qualifier for the device's, and `nvcc` takes it for the host's.
//! A source gets the second rule once it shows host code.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::outline::{Item, Kind, Outline, Side, is_among};

/// What only host code names, and what only it calls.
const HOST_WORDS: &str = "FILE stderr stdout cout cerr endl ostream istream ofstream ifstream \
    stringstream throw try thrust chrono timeval";
const HOST_CALLS: &str = "exit fopen fprintf sprintf snprintf atoi atof rand srand gettimeofday \
    checkCudaErrors";

/// The names for which a `using namespace` of a library is needed.
pub(super) const OF_STD: &str = "numeric_limits is_same is_same_v enable_if enable_if_t \
    conditional conditional_t is_integral is_floating_point swap move forward pair make_pair tuple \
    complex clamp";
pub(super) const OF_GROUPS: &str = "this_thread_block thread_block thread_group this_grid \
    grid_group thread_block_tile tiled_partition coalesced_threads coalesced_group";
/// What prelude/stand_ins/complex.h has.
pub(super) const OF_COMPLEX: &str =
    "complex abs arg norm conj polar exp log log10 sqrt pow sin cos tan sinh cosh tanh";
const OF_CUB: &str = "BlockReduce BlockScan BlockLoad BlockRadixSort WarpReduce WarpScan";

const TYPE_WORDS: &str =
    "const volatile struct class typename unsigned signed char short int long float double bool";

/// How a name is used. Each also counts as those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Use {
    Member,
    /// In a function that has a variable of that name.
    Shadowed,
    Plain,
    Call,
}

/// When an item is needed.
struct Rule<'a> {
    /// Once one of these is used. With none, it needs no use.
    names: Vec<&'a str>,
    least: Use,
    /// The class or namespace that has to be named too.
    scope: Option<&'a str>,
}

pub(super) struct Graph<'o, 'a> {
    pub outline: &'o Outline<'o, 'a>,
    /// Whether there is host code.
    pub is_whole: bool,
    /// An item of the host's has none.
    rules: Vec<Option<Rule<'a>>>,
    /// The items whose rules have each name.
    waiting: HashMap<&'a str, Vec<usize>>,
    members: Vec<Vec<usize>>,
    /// The innermost item around each token.
    pub holders: Vec<usize>,
    /// The tokens of each item that are not those of its members.
    own: Vec<Vec<usize>>,
    /// The items that apply to all code.
    ambient: Vec<usize>,
}

impl<'o, 'a> Graph<'o, 'a> {
    /// The tokens before `first_of_user` are a prelude, which is all the device's.
    pub fn new(outline: &'o Outline<'o, 'a>, first_of_user: usize) -> Self {
        let (items, count) = (&outline.items, outline.items.len());
        let mut graph = Self {
            outline,
            is_whole: false,
            rules: Vec::new(),
            waiting: HashMap::new(),
            members: vec![Vec::new(); count],
            holders: vec![0; outline.tokens.len()],
            own: vec![Vec::new(); count],
            ambient: Vec::new(),
        };
        for (index, item) in items.iter().enumerate() {
            graph.holders[item.range.clone()].fill(index);
            if let Some(parent) = item.parent.filter(|_| outline.is_member(item)) {
                graph.members[parent].push(index);
            }
        }
        graph.holders.iter().enumerate().for_each(|(at, &holder)| graph.own[holder].push(at));

        let is_users = |item: &Item| item.range.start >= first_of_user;
        let defined = items.iter().filter(|it| it.kind == Kind::Function && it.body.is_some());
        let defined = defined.flat_map(|item| graph.names(item)).collect();
        let shows_host: Vec<bool> = (0..count)
            .map(|index| is_users(&items[index]) && graph.shows_host(index, &defined))
            .collect();
        graph.is_whole = shows_host.contains(&true);

        // For each name and its class, whether any declaration is the device's, and whether all are.
        let mut marked = HashMap::new();
        for item in items.iter().filter(|it| it.kind == Kind::Function && it.owner.is_none()) {
            let is_marked = item.side >= Side::Either || !is_users(item);
            let (any, all) = marked.entry(graph.full_name(item)).or_insert((false, true));
            (*any, *all) = (*any || is_marked, *all && is_marked);
        }
        for (index, item) in items.iter().enumerate() {
            let least = match is_users(item) {
                true if shows_host[index] => None,
                true => graph.least_use(item, marked.get(&graph.full_name(item)).copied()),
                false => Some(Use::Plain),
            };
            let is_member = outline.is_member(item) || item.owner.is_some();
            let least = least.map(|least| match item.kind {
                _ if is_member => Use::Member,
                Kind::Function if item.side == Side::Kernel => Use::Call,
                Kind::Function => least,
                _ => Use::Shadowed,
            });
            let is_library =
                |&it: &usize| !is_users(item) || graph.names(&items[it]).eq(["thrust"]);
            let library = item.parent.filter(|it| !is_member && is_library(it));
            let scope = item.owner.or(library.and_then(|it| items[it].tags.first().copied()));
            let scope = scope.map(|at| outline.text(at));
            graph.rules.push(least.map(|least| Rule { names: graph.triggers(item), least, scope }));
        }
        // The user's own `uint` or `half` takes the place of the prelude's.
        let is_global = |it: &Item| it.parent.is_none() && it.kind != Kind::Namespace;
        let hides =
            |it: &Item| is_users(it) && it.kind != Kind::Function && it.kind != Kind::Directive;
        let hiding = items.iter().zip(&graph.rules).filter(|it| it.1.is_some()).map(|it| it.0);
        let hiding: HashSet<_> =
            hiding.filter(|it| is_global(it) && hides(it)).flat_map(|it| graph.names(it)).collect();
        for (index, item) in items.iter().enumerate() {
            if !is_users(item) && is_global(item) && graph.names(item).any(|it| hiding.contains(it))
            {
                graph.rules[index] = None;
            }
            let Some(rule) = &graph.rules[index] else { continue };
            for name in rule.names.iter().copied().chain(rule.scope) {
                graph.waiting.entry(name).or_default().push(index);
            }
            let is_free = !outline.is_member(item) && item.owner.is_none();
            if is_free && rule.names.is_empty() && matches!(item.kind, Kind::Function | Kind::Aside)
            {
                graph.ambient.push(index);
            }
        }
        graph
    }

    pub fn names<'i>(&self, item: &'i Item) -> impl Iterator<Item = &'a str> + use<'i, 'o, 'a> {
        let outline = self.outline;
        item.declared.iter().chain(&item.tags).map(move |&at| outline.text(at))
    }

    /// A function's class, if any, and its name.
    fn full_name(&self, item: &Item) -> (Option<&'a str>, Option<&'a str>) {
        let class = item.parent.filter(|_| self.outline.is_member(item));
        let class = class.and_then(|class| self.outline.items[class].tags.first().copied());
        (item.owner.or(class).map(|at| self.outline.text(at)), self.names(item).next())
    }

    fn shows_host(&self, index: usize, defined: &HashSet<&str>) -> bool {
        let (outline, item) = (self.outline, &self.outline.items[index]);
        let is_of_host = |&at: &usize| {
            let (word, next) = (outline.text(at), outline.text(at + 1));
            let is_runtimes =
                word.strip_prefix("cuda").is_some_and(|it| it.starts_with(char::is_uppercase));
            let is_container = (word == "vector" && next == "<")
                || (matches!(word, "vector" | "string" | "map") && outline.before(at) == "::");
            let is_call = next == "(" && !matches!(outline.before(at), "." | "->");
            outline.is_launch(at)
                || is_container
                || is_among(word, HOST_WORDS)
                    && !(word == "thrust" && is_among(outline.text(at + 2), OF_COMPLEX))
                || is_call && (is_runtimes || is_among(word, HOST_CALLS)) && !defined.contains(word)
        };
        item.side <= Side::Host
            && matches!(item.kind, Kind::Function | Kind::Variable | Kind::Alias)
            && (self.full_name(item) == (None, Some("main"))
                || self.own[index].iter().any(is_of_host))
    }

    /// The use that makes the device need an item of the user's, if any does.
    fn least_use(&self, item: &Item, marked: Option<(bool, bool)>) -> Option<Use> {
        let (outline, (is_any_marked, are_all_marked)) = (self.outline, marked.unwrap_or_default());
        let is_usable = match item.kind {
            _ if item.side == Side::Host => false,
            _ if item.side >= Side::Either || !self.is_whole => true,
            Kind::Aside => outline.text(item.head) != "static_assert",
            Kind::Variable => item.has_value && outline.says(item, "const"),
            Kind::Function if outline.is_member(item) => {
                item.has_value && outline.text(item.range.end - 2) != "0"
            }
            Kind::Function if item.owner.is_some() => are_all_marked,
            // Only a kernel's has any use.
            Kind::Function if self.is_instantiation(item) => {
                let mut kernels = outline.items.iter().filter(|it| self.is_kernel(it));
                kernels.any(|kernel| self.names(kernel).eq(self.names(item)))
            }
            Kind::Function => {
                let is_named = self.names(item).all(|name| name != "operator");
                return (is_named && !is_any_marked).then_some(Use::Call);
            }
            _ => true,
        };
        is_usable.then_some(Use::Plain)
    }

    /// Whether it is the likes of `template void scale<int>(int *);`.
    pub fn is_instantiation(&self, item: &Item) -> bool {
        self.outline.text(item.head) == "template"
    }

    fn triggers(&self, item: &Item) -> Vec<&'a str> {
        let (outline, names) = (self.outline, self.names(item).collect::<Vec<_>>());
        let (class, is_member) = (self.full_name(item).0, outline.is_member(item));
        match (item.kind, &names[..]) {
            (Kind::Aside, _) => Vec::new(),
            (Kind::Class, _) if is_member => Vec::new(),
            (Kind::Directive, &[name]) => {
                let library = match name {
                    "std" => OF_STD,
                    "cooperative_groups" | "cg" => OF_GROUPS,
                    "cub" => OF_CUB,
                    "nvcuda" => "wmma",
                    "thrust" => "complex",
                    _ => return names,
                };
                library.split(' ').collect()
            }
            // C++ calls these with no name.
            (Kind::Function, &[name]) if is_member || item.owner.is_some() => {
                let is_implicit = matches!(name, "operator" | "begin" | "end")
                    || class == Some(name)
                    || outline.says(item, "virtual");
                if is_implicit { Vec::new() } else { names }
            }
            // The types of its operands stand for an operator's name.
            (Kind::Function, ["operator"]) => {
                let generic: Vec<_> =
                    (item.range.start..item.head).map(|at| outline.text(at)).collect();
                let operands = outline.split(item.parameters.clone().unwrap_or_default());
                let types = operands.into_iter().filter_map(|operand| {
                    let mut words =
                        operand.filter(|&at| outline.is_word(at) && outline.text(at + 1) != "::");
                    words.find(|&at| !matches!(outline.text(at), "const" | "volatile" | "struct"))
                });
                let types = types.map(|at| outline.text(at));
                types.filter(|it| !is_among(it, TYPE_WORDS) && !generic.contains(it)).collect()
            }
            _ => names,
        }
    }

    pub fn is_kernel(&self, item: &Item) -> bool {
        item.side == Side::Kernel && item.kind == Kind::Function && item.body.is_some()
    }

    /// Whether it defines variables that the host can look up.
    pub fn is_variable(&self, item: &Item) -> bool {
        let says = |word| self.outline.says(item, word);
        item.kind == Kind::Variable
            && item.side == Side::Device
            && item.head == item.range.start
            && !says("__shared__")
            && (item.has_value || !says("extern"))
    }

    /// The kernels and variables.
    pub fn roots(&self) -> Vec<usize> {
        let items = self.outline.items.iter().enumerate();
        items.filter(|(_, it)| self.is_kernel(it) || self.is_variable(it)).map(|it| it.0).collect()
    }

    /// The items that `roots` need, or that these `words` do.
    pub fn reach(&self, roots: &[usize], words: &[&str]) -> BTreeSet<usize> {
        let outline = self.outline;
        let (mut kept, mut uses) = (BTreeSet::new(), HashMap::<&str, Use>::new());
        let mut fresh = [roots, &self.ambient].concat();
        let mut named: Vec<_> = words.iter().map(|&word| (word, Use::Call)).collect();
        let mut candidates = Vec::new();
        loop {
            if let Some(index) = fresh.pop() {
                if !kept.insert(index) {
                    continue;
                }
                fresh.extend(outline.items[index].parent);
                candidates.extend(&self.members[index]);
                let words = self.own[index].iter().filter(|&&at| outline.is_word(at));
                let is_declared = |&&at: &&usize| {
                    matches!(outline.before(at), "int" | "unsigned" | "float" | "double" | "auto")
                        && matches!(outline.text(at + 1), "=" | ";" | "," | ")" | "[")
                };
                let own: HashSet<_> =
                    words.clone().filter(is_declared).map(|&at| outline.text(at)).collect();
                named.extend(words.map(|&at| match (outline.before(at), outline.text(at + 1)) {
                    // It may be the type of a function's result.
                    ("->", _) if matches!(outline.before(at - 1), ")" | "const" | "noexcept") => {
                        (outline.text(at), Use::Shadowed)
                    }
                    ("." | "->", _) => (outline.text(at), Use::Member),
                    (_, next) if next != "(" && own.contains(outline.text(at)) => {
                        (outline.text(at), Use::Shadowed)
                    }
                    (_, "(" | "<" | "<<") => (outline.text(at), Use::Call),
                    _ => (outline.text(at), Use::Plain),
                }));
            } else if let Some((word, how)) = named.pop() {
                if uses.get(word).is_none_or(|&earlier| earlier < how) {
                    uses.insert(word, how);
                    candidates.extend(self.waiting.get(word).into_iter().flatten());
                }
            } else if let Some(&index) = candidates.pop() {
                let (item, Some(rule)) = (&outline.items[index], &self.rules[index]) else {
                    continue;
                };
                let is_used = |name: &&str| uses.get(name).is_some_and(|&how| how >= rule.least);
                let has_class = rule.scope.is_none_or(|scope| uses.contains_key(scope))
                    && item.parent.is_none_or(|it| !outline.is_member(item) || kept.contains(&it));
                if !kept.contains(&index)
                    && has_class
                    && (rule.names.is_empty() || rule.names.iter().any(is_used))
                {
                    fresh.push(index);
                }
            } else {
                return kept;
            }
        }
    }

    /// The positions of the tokens of these items, in order.
    pub fn positions(&self, kept: &BTreeSet<usize>) -> Vec<usize> {
        let mut positions: Vec<_> =
            kept.iter().flat_map(|&index| &self.own[index]).copied().collect();
        positions.sort_unstable();
        positions
    }
}
