//! Finds the files that a source would read on any device, by following every branch of its
//! conditions that some device could take.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use bumpalo::Bump;

use super::Preprocessor;
use super::definition::read_macro;
use super::possible::{Changes, Choice, Meaning, Meanings, Possibilities};
use crate::constant::Value;
use crate::lex::{self, Lexer, Place, Token, TokenKind};
use crate::report::Report;
use crate::{Dialect, Error, Files, Include, Includes, Options, Sources, Target};
use crate::{finder, limits, with_stack};

/// Past this many combinations of its macros' meanings, a condition may go either way.
const MOST_TRIALS: usize = 256;

/// `#if` has no value for it.
const ANY_VALUE: &str = "(1 / 0)";

/// What a source needs, whichever device it is built for.
#[derive(Debug, Default)]
pub struct Inventory {
    /// A file that only `__has_include` asks about is empty.
    pub files: Files,
    /// Where each `#include` leads.
    pub includes: Includes,
    /// Those whose name a macro gives.
    pub(crate) computed: Vec<Include>,
}

/// Takes stock of portable source, or CUDA C++. What is wrong or missing is left for a build to report.
pub fn inventory(sources: &Sources, options: &Options, is_cuda: bool) -> Result<Inventory, Error> {
    with_stack(limits::STACK_BYTES, || walk(sources, options, is_cuda, |it| it.inventory(sources)))?
}

/// The integer that a macro stands for at the end of a source, if it is the same on every device.
pub fn macro_value(
    sources: &Sources,
    options: &Options,
    is_cuda: bool,
    name: &str,
) -> Result<Option<i128>, Error> {
    with_stack(limits::STACK_BYTES, || walk(sources, options, is_cuda, |it| it.integer(name)))?
}

fn walk<T>(
    sources: &Sources,
    options: &Options,
    is_cuda: bool,
    finish: impl FnOnce(Walker<'_, '_>) -> T,
) -> Result<T, Error> {
    let (arena, mut report) = (Bump::new(), Report::default());
    let target = Target::new(Dialect::OpenCl);
    let mut inner = Preprocessor::new(&arena, sources, options, &target, &mut report);
    let any_value = inner.tokens_of(ANY_VALUE, Place::default())?;
    let any_value = read_macro(&any_value).map_err(Error::refusal)?;
    inner.possible = Some(Possibilities::new(is_cuda, options, &target, any_value));
    let (probed, computed, is_cut_short) = Default::default();
    let mut walker = Walker { inner, probed, computed, is_cut_short };

    for line in finder::definitions(&sources.defines).flatten() {
        walker.define(&walker.inner.tokens_of(&line, Place::default())?);
    }
    for path in walker.inner.finder.top_files().unwrap_or_default() {
        walker.read(&path, 0);
    }
    Ok(finish(walker))
}

struct Walker<'a, 'r> {
    /// Expands macros and works out conditions.
    inner: Preprocessor<'a, 'r>,
    probed: Vec<PathBuf>,
    computed: Vec<Include>,
    /// Whether it met a limit, so that all that a build has read must count as needed.
    is_cut_short: bool,
}

/// An `#if` whose `#endif` is still to come.
#[derive(Default)]
struct Group<'a> {
    is_live: bool,
    /// Whether no device takes a later branch.
    is_settled: bool,
    forks: Vec<Fork<'a>>,
}

/// A branch that some devices take and others do not.
struct Fork<'a> {
    mark: usize,
    /// Absent until the branch ends.
    changes: Option<Changes<'a>>,
    /// What a macro must mean on the other devices.
    otherwise: Option<(&'a str, Meanings<'a>)>,
}

impl<'a> Walker<'a, '_> {
    fn inventory(self, sources: &Sources) -> Inventory {
        let Walker { inner: Preprocessor { finder, .. }, probed, computed, is_cut_short } = self;
        let mut inventory = Inventory { files: finder.files, includes: finder.includes, computed };
        if is_cut_short {
            inventory.files.extend(sources.seen.clone());
            inventory.includes.extend(sources.includes.clone());
        }
        for path in probed {
            inventory.files.entry(path).or_default();
        }
        inventory
    }

    fn integer(mut self, name: &str) -> Option<i128> {
        let place = Place::default();
        let name = self.inner.tokens_of(name, place).ok()?;
        let trials = self.try_all(|inner| {
            let tokens = inner.expand_alone(&name, place).ok()?;
            // To `#if`, any other name would be 0.
            let is_known = tokens.iter().all(|token| token.kind != TokenKind::Word);
            inner.value_of(tokens, place).ok().filter(|_| is_known)
        })?;
        let Value::Integer(first) = trials.first()?.1? else { return None };
        trials.iter().all(|trial| trial.1 == trials[0].1).then_some(first)
    }

    fn possible(&mut self) -> &mut Possibilities<'a> {
        self.inner.possible.as_mut().expect("an inventory has them")
    }

    fn read(&mut self, path: &Path, depth: usize) {
        // `#pragma once` is a guard, with a macro that no source can spell.
        let guard = &*self.inner.arena.alloc_str(&format!("#{path:?}"));
        if self.possible().of(guard).iter().all(|it| matches!(it, Meaning::Defined(_))) {
            return;
        }
        let text = (depth <= limits::INCLUDE_DEPTH).then(|| self.inner.finder.read(path));
        let Some(Ok(text)) = text else {
            self.is_cut_short |= text.is_none() || self.inner.finder.is_full();
            return;
        };
        // Only directives matter.
        let Some(last) = text.rfind('#') else { return };
        let text = self.inner.arena.alloc_str(&lex::splice(&text).0);
        let (mut lexer, mut groups) = (Lexer::new(text, Vec::new(), Place::default()), Vec::new());
        while lexer.offset <= last
            && !lexer.is_done()
            && let Ok(line) = lexer.line()
        {
            let [Token { text: "#", .. }, directive, rest @ ..] = &line[..] else { continue };
            let is_live = groups.last().is_none_or(|group: &Group<'a>| group.is_live);
            if matches!(directive.text, "if" | "ifdef" | "ifndef") {
                groups.push(Group { is_settled: !is_live, ..Group::default() });
            }
            match (directive.text, groups.last_mut(), rest) {
                ("if" | "ifdef" | "ifndef" | "elif" | "else", Some(group), _) => {
                    self.branch(group, directive.text, rest, path);
                }
                ("endif", ..) => groups.pop().into_iter().for_each(|group| self.end(group)),
                _ if !is_live => {}
                ("define", ..) => self.define(rest),
                ("undef", _, [name, ..]) => {
                    self.possible().set(name.text, [Meaning::Undefined].into());
                }
                ("pragma", _, [Token { text: "once", .. }]) => {
                    self.possible().set(guard, [Meaning::Defined(Rc::default())].into());
                }
                ("include", ..) => self.include(rest, path, depth + 1),
                _ => {}
            }
        }
    }

    fn define(&mut self, tokens: &[Token<'a>]) {
        if let [name, rest @ ..] = tokens
            && let Ok(definition) = read_macro(rest)
        {
            self.possible().set(name.text, [Meaning::Defined(Rc::new(definition))].into());
        }
    }

    fn include(&mut self, tokens: &[Token<'a>], includer: &Path, depth: usize) {
        let written = lex::header_name(tokens);
        let computed = |inner: &mut Preprocessor<'a, '_>| {
            lex::header_name(&inner.expand_alone(tokens, Place::default()).ok()?)
        };
        let mut headers: Vec<_> = match written.clone() {
            Some(header) => vec![header],
            None => {
                let trials = self.try_all(computed);
                self.is_cut_short |= trials.is_none();
                trials.into_iter().flatten().filter_map(|trial| trial.1).collect()
            }
        };
        headers.sort();
        headers.dedup();
        let (mut group, count) = (Group::default(), headers.len());
        for (index, (name, quoted)) in headers.into_iter().enumerate() {
            self.leave_fork(&mut group);
            if index + 1 < count {
                let mark = self.possible().mark();
                group.forks.push(Fork { mark, changes: None, otherwise: None });
            }
            let includer = quoted.then_some(includer);
            if written.is_none() {
                self.computed.push((includer.map(PathBuf::from), PathBuf::from(&name)));
            }
            match self.inner.finder.find(Path::new(&name), includer) {
                Some(found) => self.read(&found, depth),
                None => self.possible().has_library = true,
            }
        }
        self.end(group);
    }

    fn branch(&mut self, group: &mut Group<'a>, directive: &str, rest: &[Token<'a>], file: &Path) {
        self.leave_fork(group);
        group.is_live = false;
        if group.is_settled {
            return;
        }
        let condition = self.answer_has_include(rest, file);
        let trials = self.try_all(|inner| match directive {
            "else" => Some(true),
            "if" | "elif" => inner.condition(&condition, Place::default()).ok(),
            _ => Some(inner.is_defined(rest.first()?.text) == (directive == "ifdef")),
        });
        let trials = trials.unwrap_or_else(|| vec![(Vec::new(), None)]);
        group.is_live = trials.iter().any(|trial| trial.1 != Some(false));
        group.is_settled = trials.iter().all(|trial| trial.1 == Some(true));
        if !group.is_live || group.is_settled {
            return;
        }
        // A condition on one macro tells what that means on either side, as a header's guard does.
        let possible = self.possible();
        let is_simple = trials.iter().all(|trial| trial.0.len() == 1);
        let [taken, otherwise] = [false, true].map(|excluded| {
            let name = trials[0].0.first().filter(|_| is_simple)?.name;
            let (all, left) =
                (possible.of(name), trials.iter().filter(|it| it.1 != Some(excluded)));
            Some((name, left.map(|trial| all[trial.0[0].index].clone()).collect()))
        });
        group.forks.push(Fork { mark: possible.mark(), changes: None, otherwise });
        taken.into_iter().for_each(|(name, meanings)| possible.set(name, meanings));
    }

    fn leave_fork(&mut self, group: &mut Group<'a>) {
        if let Some(fork) = group.forks.last_mut().filter(|fork| fork.changes.is_none()) {
            let possible = self.possible();
            fork.changes = Some(possible.rewind(fork.mark));
            fork.otherwise.take().into_iter().for_each(|(name, left)| possible.set(name, left));
        }
    }

    fn end(&mut self, mut group: Group<'a>) {
        self.leave_fork(&mut group);
        for fork in group.forks.into_iter().rev() {
            let others = self.possible().rewind(fork.mark);
            self.possible().join(&fork.changes.unwrap_or_default(), &others);
        }
    }

    /// The outcome for each combination of the meanings that it depends on, unless they are many.
    fn try_all<T>(
        &mut self,
        mut outcome: impl FnMut(&mut Preprocessor<'a, '_>) -> Option<T>,
    ) -> Option<Vec<(Vec<Choice<'a>>, Option<T>)>> {
        let mut trials = Vec::new();
        while trials.len() < MOST_TRIALS {
            let result = outcome(&mut self.inner);
            (self.inner.pending, self.inner.depth, self.inner.in_condition) = Default::default();
            trials.push((self.possible().trial.clone(), result));
            if !self.possible().next_trial() {
                return Some(trials);
            }
        }
        self.possible().trial.clear();
        None
    }

    /// A header that is not found may be one of the compiler's.
    fn answer_has_include(&mut self, mut rest: &[Token<'a>], file: &Path) -> Vec<Token<'a>> {
        let mut answered = Vec::new();
        while let Some(&first) = rest.first() {
            let Some((name, quoted, length)) = lex::has_include(rest) else {
                answered.push(first);
                rest = &rest[1..];
                continue;
            };
            let found = self.inner.finder.find(Path::new(&name), quoted.then_some(file));
            let answer = match found {
                Some(_) => Token::new(TokenKind::Number, "1", first.place),
                None => first,
            };
            answered.push(answer);
            self.probed.extend(found);
            rest = &rest[length..];
        }
        answered
    }
}
