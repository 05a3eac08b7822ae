//! Reads initialisers, with their designators and the braces that they may leave out.

use super::Parser;
use crate::Scalar;
use crate::check::{List, Path};
use crate::error::Result;
use crate::lex::TokenKind;
use crate::tree::Initializer;
use crate::types::{Kind, Type};

impl<'a> Parser<'a, '_> {
    pub(super) fn initializer(&mut self, ty: Type<'a>) -> Result<Initializer<'a>> {
        if let Some(zero) = self.cuda_braces(ty)? {
            return Ok(zero);
        } else if self.at_string_for(&ty) {
            let bytes = self.string_bytes()?;
            return self.check.initial_bytes(bytes, &ty);
        } else if !self.eat("{") {
            let value = self.assignment()?;
            return self.check.initial_value(value, &ty);
        }
        let initializer = self.nested(|parser| {
            if ty.is_aggregate() && !parser.at_string_for(&ty) {
                parser.list(ty)
            } else if ty.number().is_some() && parser.peek() == "}" {
                parser.check.initial_value(parser.check.build().int(0), &ty)
            } else if ty.vector().is_some() && parser.peek() != "{" {
                let value = parser.vector_parts(ty, true)?;
                parser.check.initial_value(value, &ty)
            } else {
                parser.initializer(ty)
            }
        })?;
        self.eat(",");
        self.expect("}")?;
        Ok(initializer)
    }

    fn at_string_for(&self, ty: &Type<'a>) -> bool {
        let is_byte = |ty: &Type<'_>| matches!(ty.kind, Kind::Number(Scalar::I8 | Scalar::U8, 1));
        let mut after =
            self.tokens[self.index..].iter().skip_while(|t| t.kind == TokenKind::String);
        self.token().kind == TokenKind::String
            && matches!(ty.kind, Kind::Array(element, _) if is_byte(element))
            && after.next().is_some_and(|token| matches!(token.text, "," | "}" | ";"))
    }

    /// Reads up to the closing brace of an aggregate.
    fn list(&mut self, ty: Type<'a>) -> Result<Initializer<'a>> {
        let (mut list, outer_operators) = (List::of(ty), self.operators);
        while self.peek() != "}" {
            if matches!(self.peek(), "." | "[") {
                list.designate(self.designators(ty)?);
            }
            self.operators = outer_operators;
            if list.next_type().is_none() && self.peek() != "{" {
                self.assignment()?;
                self.check.warn("there are too many initialisers, and this one is ignored")?;
            } else {
                let item = self.item(&mut list)?;
                self.check.initialize_next(&mut list, item)?;
            }
            if !self.eat(",") {
                break;
            }
        }
        Ok(self.check.constructed(&ty, self.check.end_list(&list)))
    }

    /// Reads the next item of a list, going further in where braces were left out.
    fn item(&mut self, list: &mut List<'a>) -> Result<Initializer<'a>> {
        let mut read = None;
        while let Some(ty) = list.next_type() {
            let at_string = self.token().kind == TokenKind::String;
            if read.is_none() && (self.peek() == "{" || self.at_string_for(&ty)) {
                return self.initializer(ty);
            } else if read.is_none() && !(ty.is_aggregate() && at_string) {
                read = Some(self.assignment()?);
            }
            match read {
                Some(value)
                    if !ty.is_aggregate() || (ty.layout().is_some() && ty.same_as(&value.ty)) =>
                {
                    return self.check.initial_value(value, &ty);
                }
                _ => list.descend(ty),
            }
        }
        Err(self.check.report.error(self.place(), "there are too many initialisers"))
    }

    fn designators(&mut self, mut ty: Type<'a>) -> Result<Path<'a>> {
        let mut path = Path::new();
        while !self.eat("=") {
            if self.eat(".") {
                let name = self.name()?.text;
                for (index, field) in self.check.fields_to(&ty, name)? {
                    path.push((ty, index as u64));
                    ty = field.ty;
                }
                continue;
            } else if !matches!(ty.kind, Kind::Array(..)) || !self.eat("[") {
                return Err(self.expected("`=`"));
            }
            let index = u32::try_from(self.integer_constant("an index")?).ok().map(u64::from);
            let element = index.and_then(|index| Some((index, ty.part(index)?)));
            let (index, element) =
                element.ok_or_else(|| self.error("this index is outside the array"))?;
            self.expect("]")?;
            path.push((ty, index));
            ty = element;
        }
        Ok(path)
    }
}
