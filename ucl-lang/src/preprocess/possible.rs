//! What each macro may mean, over all the devices that a source could be built for.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Macro, predefined};
use crate::{Options, Target};

/// Past this many meanings, a macro counts as having any value.
const MOST_MEANINGS: usize = 64;

#[derive(Clone)]
pub(super) enum Meaning<'a> {
    /// Whatever OpenCL C makes of the name.
    Standard,
    Undefined,
    Defined(Rc<Macro<'a>>),
}

pub(super) type Meanings<'a> = Rc<[Meaning<'a>]>;

/// The macros that a branch changed, as it left them.
pub(super) type Changes<'a> = HashMap<&'a str, Meanings<'a>>;

/// One of a macro's meanings, by its place among them.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub name: &'a str,
    pub index: usize,
    count: usize,
}

pub(super) struct Possibilities<'a> {
    is_cuda: bool,
    /// Whether CUDA C++ has included a header that only the compiler has.
    pub has_library: bool,
    options: &'a Options,
    target: &'a Target,
    /// A macro whose value `#if` cannot work out.
    any_value: Meaning<'a>,
    known: Changes<'a>,
    /// What each change replaced, in order.
    replaced: Vec<(&'a str, Option<Meanings<'a>>)>,
    /// The choices of the trial under way, in the order in which it came to them.
    pub trial: Vec<Choice<'a>>,
    expanded: Vec<Rc<Macro<'a>>>,
}

impl<'a> Possibilities<'a> {
    pub fn new(is_cuda: bool, options: &'a Options, target: &'a Target, any: Macro<'a>) -> Self {
        let (known, replaced, trial, expanded) = Default::default();
        let (has_library, any_value) = (false, Meaning::Defined(Rc::new(any)));
        Self { is_cuda, has_library, options, target, any_value, known, replaced, trial, expanded }
    }

    pub fn of(&self, name: &str) -> Meanings<'a> {
        self.known.get(name).cloned().unwrap_or_else(|| self.untouched(name))
    }

    /// The meanings of a name that the source has neither defined nor removed.
    fn untouched(&self, name: &str) -> Meanings<'a> {
        let starts = |starts: &str| starts.split(' ').any(|start| name.starts_with(start));
        let either = || [Meaning::Undefined, self.any_value.clone()].into();
        if !self.is_cuda {
            let is_of_device = starts(
                "cl_ cles_ __opencl_c_ __IMAGE_SUPPORT__ __ENDIAN_LITTLE__ __UCL_HOST__ HALF_",
            );
            return if is_of_device { either() } else { [Meaning::Standard].into() };
        }
        let is_of_library = || {
            starts("_ CU cu CCCL THRUST NV_TARGET NV_IF NV_IS NV_PROVIDES INT UINT SIZE_ PRI")
                || ["assert", "offsetof", "INFINITY", "NAN", "HUGE_VAL"].contains(&name)
                || ["_MAX", "_MIN"].iter().any(|end| name.ends_with(end))
                || predefined::definition(name, self.options, self.target).is_some()
        };
        let is_in_flag = |flag: &String| {
            flag.trim_start_matches("-D").split(['=', ' ', ',']).any(|word| word == name)
        };
        match name {
            "__CUDACC__" | "__CUDACC_RTC__" | "__CUDA_ARCH__" | "__cplusplus" => {
                [self.any_value.clone()].into()
            }
            _ if self.options.raw_flags.iter().any(is_in_flag) => either(),
            _ if starts("__OPENCL") => [Meaning::Undefined].into(),
            _ if starts("__ _WIN _LP64 CUDART_VERSION NULL") => either(),
            _ if self.has_library && is_of_library() => either(),
            _ => [Meaning::Undefined].into(),
        }
    }

    pub fn set(&mut self, name: &'a str, meanings: Meanings<'a>) {
        let old = self.known.insert(name, meanings);
        self.replaced.push((name, old));
    }

    /// A point for [`Possibilities::rewind`].
    pub fn mark(&self) -> usize {
        self.replaced.len()
    }

    /// Takes back the changes since `mark`, and gives them.
    pub fn rewind(&mut self, mark: usize) -> Changes<'a> {
        let mut changes = Changes::new();
        for (name, old) in self.replaced.drain(mark..).rev() {
            let new = match old {
                Some(old) => self.known.insert(name, old),
                None => self.known.remove(name),
            };
            changes.entry(name).or_insert(new.unwrap_or_default());
        }
        changes
    }

    /// Goes on from either of two branches, which are both rewound.
    pub fn join(&mut self, first: &Changes<'a>, second: &Changes<'a>) {
        for &name in first.keys().chain(second.keys().filter(|name| !first.contains_key(*name))) {
            let after = |branch: &Changes<'a>| branch.get(name).cloned().unwrap_or(self.of(name));
            let mut all = after(first).to_vec();
            for meaning in after(second).iter() {
                if !all.iter().any(|known| known.same_as(meaning)) {
                    all.push(meaning.clone());
                }
            }
            if all.len() > MOST_MEANINGS {
                all = vec![Meaning::Undefined, self.any_value.clone()];
            }
            self.set(name, all.into());
        }
    }

    /// What `name` means in the trial under way.
    pub fn choose(&mut self, name: &'a str) -> Meaning<'a> {
        let meanings = self.of(name);
        let chosen = self.trial.iter().find(|choice| choice.name == name).map(|it| it.index);
        if chosen.is_none() && meanings.len() > 1 {
            self.trial.push(Choice { name, index: 0, count: meanings.len() });
        }
        let meaning = meanings[chosen.unwrap_or(0)].clone();
        if let Meaning::Defined(definition) = &meaning {
            self.expanded.push(definition.clone());
        }
        meaning
    }

    /// Moves on to the next combination of meanings, if one is left.
    pub fn next_trial(&mut self) -> bool {
        // A trial that failed leaves its macros in mid-expansion.
        self.expanded.drain(..).for_each(|definition| definition.expanding.set(false));
        while self.trial.pop_if(|last| last.index + 1 == last.count).is_some() {}
        self.trial.last_mut().map(|last| last.index += 1).is_some()
    }
}

impl Meaning<'_> {
    fn same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Defined(one), Self::Defined(other)) => one.same_as(other),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}
