//! Types calls of the user's functions and of built-ins.

use super::Checker;
use crate::error::Result;
use crate::lex::Place;
use crate::tree::{Callee, Expr, ExprKind};
use crate::types::{Kind, Type};
use crate::{Scalar, builtins, library};

impl<'a> Checker<'a, '_> {
    /// Converts the argument at `position`.
    pub fn argument(
        &mut self,
        callee: Callee<'a>,
        position: usize,
        argument: &'a Expr<'a>,
    ) -> Result<&'a Expr<'a>> {
        match (callee, argument.ty.kind) {
            (Callee::Function(id), _) => match self.module[id].parameters.get(position) {
                Some(&parameter) => self.convert(argument, &{ self.module[parameter].ty }),
                None => Ok(argument),
            },
            (_, Kind::Bool) => Ok(self.promote(argument)),
            _ => self.operand(argument),
        }
    }

    /// A call whose name stands at `place`.
    pub fn call(
        &mut self,
        callee: Callee<'a>,
        mut arguments: Vec<&'a Expr<'a>>,
        place: Place,
    ) -> Result<&'a Expr<'a>> {
        let (callee, ty) = match callee {
            Callee::Function(id) => {
                let function = &self.module[id];
                let (name, wanted, given) =
                    (function.name, function.parameters.len(), arguments.len());
                if given != wanted {
                    let message =
                        format!("`{name}` takes {wanted} arguments, but {given} were given");
                    return Err(self.report.error(place, message));
                }
                (callee, function.returns)
            }
            Callee::Builtin("printf") | Callee::Printf(_) => {
                (Callee::Printf(self.take_format(&mut arguments, place)?), Scalar::I32.into())
            }
            Callee::Builtin(name) if self.asks_for_space(name) => {
                (callee, self.answer_type(name, &arguments)?)
            }
            Callee::Builtin(name) => self.call_builtin(name, &mut arguments)?,
            Callee::Foreign(_) => (callee, Type::UNKNOWN),
        };
        let build = self.module.at(place);
        if let Callee::Builtin(name) = callee
            && let Some(call) = self.in_float(build, name, &arguments, ty)
        {
            return Ok(call);
        }
        Ok(build.call(callee, &arguments, ty))
    }

    /// Whether `name` is one of the built-ins that tell where a generic pointer leads.
    pub(super) fn asks_for_space(&self, name: &str) -> bool {
        self.module.has_generic_pointers
            && (name == "get_fence" || library::asked_space(name).is_some())
    }

    fn answer_type(&self, name: &str, arguments: &[&'a Expr<'a>]) -> Result<Type<'a>> {
        let target =
            arguments.first().and_then(|it| it.ty.target()).filter(|_| arguments.len() == 1);
        let target = target.ok_or_else(|| self.error(format!("`{name}` takes one pointer")))?;
        let pointer = |space| self.pointer_to(self.moved(*target, space));
        Ok(library::asked_space(name).map_or(Scalar::U32.into(), pointer))
    }

    /// Gives the function that is called, and the type of its result.
    fn call_builtin(
        &self,
        name: &'a str,
        arguments: &mut [&'a Expr<'a>],
    ) -> Result<(Callee<'a>, Type<'a>)> {
        let types =
            |arguments: &[&Expr<'a>]| Vec::from_iter(arguments.iter().map(|it| it.ty.value()));
        let given = types(arguments);
        let refuse = |why: String| {
            let given = Vec::from_iter(given.iter().map(Type::to_string)).join(", ");
            self.error(format!("`{name}` does not take ({given}){why}"))
        };
        let name = self.resolve(name, arguments).map_err(|why| refuse(format!(": {why}")))?;
        let unknown = given.iter().any(Type::is_unknown).then_some(Type::UNKNOWN);
        let ty = library::result(name, &types(arguments)).or(unknown);
        let ty = ty.ok_or_else(|| refuse(String::new()))?;
        self.check_offered(&ty)?;
        Ok((Callee::Builtin(name), ty))
    }

    /// Takes the format from the arguments of `printf`, and checks the rest against it.
    fn take_format(&mut self, arguments: &mut Vec<&'a Expr<'a>>, place: Place) -> Result<&'a [u8]> {
        let Some(ExprKind::Decay(&Expr { kind: ExprKind::String(format), .. })) =
            arguments.first().map(|first| first.kind)
        else {
            return Err(self
                .report
                .error(place, "the format of `printf` must be a string literal"));
        };
        let format = if self.is_cuda() { self.cuda_format(format) } else { format };
        arguments.remove(0);
        for argument in arguments.iter_mut().filter(|argument| argument.ty.is_half()) {
            *argument = self.build().with_lanes(argument, Scalar::F32);
        }
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty).collect();
        let checked = builtins::Format::read(format).and_then(|format| format.check(&types));
        for (position, warning) in checked.map_err(|why| self.report.error(place, why))? {
            self.report.warn(place, &warning)?;
            // Processors differ in what a cast makes of a value that is out of range.
            if let Some((_, lanes)) =
                types[position].number().filter(|_| types[position].is_float())
            {
                arguments[position] = self.saturated(arguments[position], Scalar::I64, lanes);
            }
        }
        Ok(format)
    }
}
