//! Reads structs, unions and enums.

use super::Parser;
use crate::check::{Attributes, Member};
use crate::error::Result;
use crate::types::{Kind, Type};

impl<'a> Parser<'a, '_> {
    /// Reads a keyword's attributes and tag, and finds the type that the tag already names.
    fn tag(&mut self, attributes: &mut Attributes) -> Result<(Option<&'a str>, Option<Type<'a>>)> {
        self.attributes(attributes)?;
        if matches!(self.peek(), "{" | ":") {
            return Ok((None, None));
        }
        let tag = self.name()?.text;
        Ok((Some(tag), self.check.tagged(tag, matches!(self.peek(), "{" | ";"))))
    }

    pub(super) fn record(&mut self) -> Result<Type<'a>> {
        let keyword = self.bump();
        let mut attributes = Attributes::default();
        let (tag, known) = self.tag(&mut attributes)?;
        let record = match known.map(|ty| ty.kind) {
            None => self.check.new_record(keyword.text, tag),
            Some(Kind::Record(record)) if record.is_union == (keyword.text == "union") => record,
            Some(_) => return Err(self.error(format!("this tag is not of a {}", keyword.text))),
        };
        if self.check.is_cuda() && self.peek() == ":" {
            return Err(self
                .error("a struct with a base is a class, which is C++ that is no spelling of C"));
        } else if self.eat("{") {
            let (mut members, limit) = (Vec::new(), self.packing.limit);
            while !self.eat("}") {
                self.members(&mut members)?;
            }
            self.attributes(&mut attributes)?;
            self.check.complete_record(record, &members, attributes, limit, keyword.place)?;
        }
        Ok(Kind::Record(record).into())
    }

    /// Reads one declaration inside a record.
    fn members(&mut self, members: &mut Vec<Member<'a>>) -> Result<()> {
        if self.eat(";") || self.pragma()? {
            return Ok(());
        }
        if self.eat("_Static_assert") {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        let has_braces = matches!(self.previous().text, "}" | ")");
        if self.eat(";") {
            let (ty, attributes) = (specifiers.ty, specifiers.attributes);
            if has_braces && matches!(ty.kind, Kind::Record(record) if record.is_nameless()) {
                members.push(Member { name: "", ty, attributes });
            }
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers)?;
            if self.eat(":") {
                return Err(self.error("OpenCL C has no bit-fields"));
            }
            let name = declarator.name.ok_or_else(|| self.expected("a member's name"))?;
            if declarator.parameters.is_some() {
                return Err(self.error("a member of a struct can only be data"));
            }
            members.push(self.check.member(name.text, &declarator.declared)?);
            if !self.eat(",") {
                return if self.peek() == "}" { Ok(()) } else { self.expect(";") };
            }
        }
    }

    pub(super) fn enumeration(&mut self) -> Result<Type<'a>> {
        self.bump();
        if self.check.is_cuda() && self.check.at_file_scope() && !self.eat("class") {
            self.eat("struct");
        }
        let mut attributes = Attributes::default();
        let ((tag, known), base) = (self.tag(&mut attributes)?, self.enum_base()?);
        if !self.eat("{") {
            return known
                .filter(Type::is_integer)
                .ok_or_else(|| self.error("this enum is not defined"));
        } else if known.is_some() {
            return Err(self.error("this tag is already defined"));
        }
        let mut values = Vec::new();
        while values.is_empty() || (self.eat(",") && self.peek() != "}") {
            self.operators = 0;
            let (name, next) =
                (self.name()?, values.last().map_or(0, |last: &(_, i128)| last.1 + 1));
            let value = if self.eat("=") { self.integer_constant("an enumerator")? } else { next };
            self.check.enumerator(name, value, base)?;
            values.push((name.text, value));
        }
        self.expect("}")?;
        self.attributes(&mut attributes)?;
        self.check.complete_enum(tag, &values, base, attributes)
    }
}
