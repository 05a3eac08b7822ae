//! Declares CUDA's functions, and finds the one that a call means.

use crate::builtins;
use crate::check::overloaded::Rank;
use crate::check::{Checker, Declared, Parameter};
use crate::error::Result;
use crate::lex::{Place, Token};
use crate::tree::{Callee, Expr, ExprKind, FunctionId};
use crate::types::{Kind, Type};

/// A function that a call may mean: one of the user's, or the text of one of CUDA's.
#[derive(Clone, Copy)]
pub(crate) enum Candidate<'a> {
    Own(FunctionId),
    Library(&'a str),
}

impl<'a> Checker<'a, '_> {
    pub(in crate::check) fn declare_cuda_function(
        &mut self,
        name: Token<'a>,
        declared: &Declared<'a>,
        parameters: &[Parameter<'a>],
    ) -> Result<FunctionId> {
        let refuse =
            |why: &str| Err(self.report.error(name.place, format!("`{}` {why}", name.text)));
        let types = || parameters.iter().map(|it| &it.ty);
        if types().chain([&declared.ty]).any(|ty| ty.base().is_unknown()) {
            return refuse("has `auto` in its declaration; name the type");
        } else if matches!(declared.ty.kind, Kind::Array(..)) {
            return refuse("cannot return an array");
        } else if declared.is_kernel
            && (!declared.ty.is_void() || types().any(|ty| ty.is_reference))
        {
            return refuse("is a kernel, so it must return `void` and take no reference");
        } else if declared.is_kernel {
            self.check_argument_bytes(parameters, name.place)?;
        }
        let known = self.own_functions(name.text);
        let is_same = |&id: &FunctionId| {
            let own = self.module.parameters_of(&self.module[id]);
            self.has_parameters(id, parameters)
                && own.zip(types()).all(|(a, b)| a.ty.is_reference == b.is_reference)
        };
        let is_stand_in = self.report.file_name(name.place).starts_with("<ucl cuda>");
        let id = match known.iter().copied().find(is_same) {
            Some(id) => id,
            // CUDA's own are often given forms for vectors, which a kernel need not use.
            None if !known.is_empty() && !builtins::cuda::has(name.text) && !is_stand_in => {
                return refuse("is overloaded, which is C++ that is no spelling of C");
            }
            None => {
                let is_first = known.is_empty() && !self.helpers.is_open;
                let id = self.add_function(name, declared, parameters);
                if !is_first {
                    self.module[id].spelling = self.module.fresh_name("cuda", name.text);
                }
                if !self.helpers.is_open {
                    self.cuda.functions.entry(name.text).or_default().push(id);
                }
                id
            }
        };
        for (position, parameter) in parameters.iter().enumerate() {
            self.cuda.defaults.extend(parameter.default.map(|value| ((id, position), value)));
        }
        let (function, new) = (&mut self.module[id], declared.attributes);
        function.inlining = new.inlining.or(function.inlining);
        function.cuda.most_items = new.most_items.or(function.cuda.most_items);
        function.is_static = !function.is_kernel;
        Ok(id)
    }

    /// The user's functions of this name.
    pub fn own_functions(&self, name: &str) -> &[FunctionId] {
        self.cuda.functions.get(name).filter(|_| !self.helpers.is_open).map_or(&[], |it| it)
    }

    /// Chooses between the user's functions and those of the `library`, each with its [`Self::cost`].
    pub fn choose_in_cuda(
        &self,
        name: Token<'a>,
        arguments: &[&'a Expr<'a>],
        library: &[(&'a str, Option<u32>)],
    ) -> Result<Candidate<'a>> {
        let own = self.own_functions(name.text);
        let cost = |id: FunctionId| {
            let parameters = self.module.parameters_of(&self.module[id]).enumerate();
            let parameters =
                parameters.map(|(at, it)| (it.ty, self.cuda.defaults.contains_key(&(id, at))));
            Some((id, self.cost(arguments, &Vec::from_iter(parameters))?))
        };
        let viable = Vec::from_iter(own.iter().filter_map(|&id| cost(id)));
        // Of equals, the library lists first the one that C++'s promotions lead to.
        let best =
            library.iter().filter_map(|&(text, cost)| Some((text, cost?))).min_by_key(|it| it.1);
        let text = name.text;
        let why = match (own, viable.iter().find(|it| it.1 == 0), &viable[..], best) {
            ([], ..) if library.is_empty() => self.unknown_to_cuda(text),
            (&[id], ..) if library.is_empty() => return Ok(Candidate::Own(id)),
            (_, Some(&(id, _)), ..) | (_, _, &[(id, _)], None) => return Ok(Candidate::Own(id)),
            (.., Some((text, 0))) | (.., [], Some((text, _))) => {
                return Ok(Candidate::Library(text));
            }
            (.., [], None) => {
                let given = Vec::from_iter(arguments.iter().map(|it| it.ty.value().to_string()));
                format!("`{text}` does not take ({})", given.join(", "))
            }
            _ => format!("`{text}` is overloaded, and only C++'s rules can choose for this call"),
        };
        Err(self.report.error(name.place, why))
    }

    /// How far `arguments` are from these parameters, which may have defaults, if they fit at all.
    pub fn cost(&self, arguments: &[&'a Expr<'a>], parameters: &[(Type<'a>, bool)]) -> Option<u32> {
        let rest = parameters.get(arguments.len()..)?;
        let one = |(argument, (ty, _)): (&&Expr<'a>, &(Type<'a>, bool))| {
            let to = ty.target().filter(|_| ty.is_reference).unwrap_or(ty);
            match self.rank(argument, &to.value())? {
                Rank::Exact | Rank::Qualified => Some(0),
                Rank::Promoted => Some(1),
                Rank::Converted => Some(2),
                Rank::Widened => None,
            }
        };
        rest.iter().all(|it| it.1).then(|| arguments.iter().zip(parameters).map(one).sum())?
    }

    /// A call whose arguments are not converted yet, and may leave out those with defaults.
    pub fn cuda_call(
        &mut self,
        id: FunctionId,
        mut arguments: Vec<&'a Expr<'a>>,
        place: Place,
    ) -> Result<&'a Expr<'a>> {
        if self.module[id].is_kernel {
            return Err(self.report.error(place, "only the host can launch a kernel"));
        }
        while let Some(&default) = self.cuda.defaults.get(&(id, arguments.len())) {
            arguments.push(default);
        }
        let (callee, mut stores) = (Callee::Function(id), Vec::new());
        for (position, argument) in arguments.iter_mut().enumerate() {
            *argument = self.argument(callee, position, argument)?;
            // The host's inliner can do without an address that it sees.
            let is_bound = self.module[id]
                .parameters
                .get(position)
                .is_some_and(|&it| self.module[it].ty.is_reference);
            if let (true, ExprKind::Comma(store, address)) = (is_bound, argument.kind) {
                stores.push(store);
                *argument = address;
            }
        }
        let (call, build) = (self.call(callee, arguments, place)?, self.module.at(place));
        let after = |last: &'a Expr<'a>, first| build.node(ExprKind::Comma(first, last), last.ty);
        Ok(self.referred(stores.into_iter().rfold(call, after)))
    }

    /// A format of C's as OpenCL C spells it.
    pub(in crate::check) fn cuda_format(&self, format: &[u8]) -> &'a [u8] {
        let (mut out, mut is_inside) = (Vec::new(), false);
        for &byte in format {
            match byte {
                b'l' if is_inside && out.last() == Some(&b'l') => {}
                b'z' if is_inside => out.push(b'l'),
                _ => out.push(byte),
            }
            let goes_on = byte.is_ascii_digit() || b"-+ #.hlz".contains(&byte);
            is_inside = if is_inside { goes_on } else { byte == b'%' };
        }
        self.module.arena.alloc_slice_copy(&out)
    }
}
