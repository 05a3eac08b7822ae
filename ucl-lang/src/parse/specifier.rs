//! Reads what comes before a declarator: storage, qualifiers and the base type.

use super::Parser;
use crate::check::{Attributes, Declared, Storage};
use crate::error::Result;
use crate::images::Access;
use crate::lex::{Token, TokenKind};
use crate::types::{CppName, Kind, Qualifiers, Space, Type};
use crate::{Error, builtins, constant, names};

impl<'a> Parser<'a, '_> {
    /// Whether a declaration or a type's name starts with `token`.
    pub(super) fn starts_type(&self, token: Token<'a>) -> bool {
        token.kind == TokenKind::Word
            && (self.specifier(token.text).is_some() || self.check.type_named(token).is_some())
    }

    pub(super) fn specifiers(&mut self) -> Result<Declared<'a>> {
        let mut found = Declared {
            ty: Type::VOID,
            storage: Storage::None,
            is_kernel: false,
            attributes: Attributes::default(),
        };
        let (mut qualifiers, mut keywords, mut named) = (Qualifiers::default(), Vec::new(), None);
        let first = self.index;
        let mut access = None;
        loop {
            self.qualifiers(&mut qualifiers, &mut found.attributes)?;
            let has_type = named.is_some() || !keywords.is_empty();
            match self.specifier(self.peek()) {
                Some("struct" | "union") if !has_type => named = Some(self.nested(Self::record)?),
                Some("enum") if !has_type => named = Some(self.nested(Self::enumeration)?),
                Some("typeof") if !has_type => named = Some(self.nested(Self::type_of)?),
                Some("write_only") => (access, _) = (Some(Access::WriteOnly), self.bump()),
                Some("read_write") => (access, _) = (Some(Access::ReadWrite), self.bump()),
                Some("auto") if !has_type && self.check.is_cuda() => {
                    self.bump();
                    named = Some(Type::UNKNOWN);
                }
                Some(word) => {
                    self.bump();
                    if !self.storage(word, &mut found)? {
                        keywords.push(word);
                    }
                }
                None if has_type => break,
                None if self.index > first && !self.check.is_cuda() && self.at_untyped_name() => {
                    self.check
                        .warn(&format!("`{}` has no type, and so is an `int`", self.peek()))?;
                    keywords.push("int");
                }
                None => named = Some(self.named_type()?),
            }
        }
        let cpp_name = match keywords.iter().filter(|word| **word == "long").count() {
            2 => CppName::LONG_LONG,
            _ if keywords.contains(&"signed") && keywords.contains(&"char") => CppName::SIGNED_CHAR,
            _ => CppName::PLAIN,
        };
        let base = match (named, from_keywords(&keywords)) {
            (Some(named), _) if keywords.is_empty() => named,
            (None, Some(basic)) => Type { cpp_name, ..basic },
            _ => return Err(self.error("this names two types; is a `;` missing before it?")),
        };
        if qualifiers.is_restrict && base.target().is_none() {
            return Err(self.error("`restrict` belongs after the `*` of a pointer"));
        }
        let base = access.map_or(base, |access| self.check.with_access(base, access));
        self.check.check_offered(&base)?;
        found.ty = self.check.qualified(base, qualifiers);
        Ok(found)
    }

    /// Whether the name that is declared comes next, as it may in old C with no type before it.
    fn at_untyped_name(&self) -> bool {
        self.token().kind == TokenKind::Word
            && self.check.type_named(self.token()).is_none()
            && matches!(self.ahead(1).text, "=" | ";" | "," | "(" | "[" | ")")
    }

    /// Takes note of a keyword that is no part of the type, if `word` is one.
    fn storage(&mut self, word: &str, found: &mut Declared<'a>) -> Result<bool> {
        let storage = match word {
            "typedef" => Storage::Typedef,
            "static" => Storage::Static,
            "extern" => Storage::Extern,
            "kernel" => {
                found.is_kernel = true;
                return Ok(true);
            }
            "inline" | "register" | "read_only" => return Ok(true),
            "auto" => return Err(self.error("`auto` is not OpenCL C; name the type")),
            _ => return Ok(false),
        };
        if found.storage != Storage::None {
            return Err(self.error(format!("`{word}` conflicts with an earlier keyword")));
        }
        found.storage = storage;
        Ok(true)
    }

    pub(super) fn qualifiers(
        &mut self,
        found: &mut Qualifiers,
        attributes: &mut Attributes,
    ) -> Result<()> {
        loop {
            self.attributes(attributes)?;
            let before = found.space;
            match self.specifier(self.peek()) {
                Some("const") => found.is_const = true,
                Some("volatile") => found.is_volatile = true,
                Some("restrict") => found.is_restrict = true,
                Some("private" | "generic") => found.space = Space::Private,
                Some("global") => found.space = Space::Global,
                Some("local") => found.space = Space::Local,
                Some("constant") => found.space = Space::Constant,
                _ => return Ok(()),
            }
            self.bump();
            if before != Space::Private && before != found.space {
                return Err(self.error("this has two address spaces"));
            }
        }
    }

    fn named_type(&mut self) -> Result<Type<'a>> {
        let name = self.token();
        let ty = self.check.type_named(name).ok_or_else(|| self.not_a_type())?;
        self.bump();
        Ok(ty)
    }

    pub(super) fn not_a_type(&self) -> Error {
        let (token, name) = (self.token(), self.peek());
        if self.check.is_cuda() && self.is_name(token) {
            let unknown = || self.check.report.error(token.place, self.check.unknown_to_cuda(name));
            return self.check.check_readable(name).err().unwrap_or_else(unknown);
        }
        let tag = self.check.tagged(name, false).is_some();
        let why = match builtins::refusal(name) {
            _ if !self.is_name(token) => return self.expected("a type"),
            Some(reason) => format!("; {reason}"),
            None if tag => "; in C, a tag needs `struct`, `union` or `enum` before it".into(),
            None => names::advice(name).into(),
        };
        self.check.report.error(token.place, format!("`{name}` is not a known type{why}"))
    }

    fn type_of(&mut self) -> Result<Type<'a>> {
        self.bump();
        self.expect("(")?;
        let ty = match self.starts_type(self.token()) && !self.at_conversion(0) {
            true => self.type_name()?,
            false => self.expression().and_then(|expr| self.check.type_of(expr))?,
        };
        self.expect(")")?;
        Ok(ty)
    }
}

/// The type that keywords such as `unsigned short int` make, in any order.
fn from_keywords<'a>(keywords: &[&str]) -> Option<Type<'a>> {
    let is_sign = |word: &&str| matches!(*word, "signed" | "unsigned");
    let (signs, mut rest): (Vec<&str>, Vec<&str>) = keywords.iter().copied().partition(is_sign);
    rest.sort_unstable();
    let size = match rest[..] {
        _ if signs.len() > 1 => return None,
        ["char"] => 1,
        ["short"] | ["int", "short"] => 2,
        [] | ["int"] => 4,
        ["long"] | ["int", "long"] | ["long", "long"] | ["int", "long", "long"] => 8,
        ["void"] if signs.is_empty() => return Some(Type::VOID),
        ["bool"] if signs.is_empty() => return Some(Kind::Bool.into()),
        [float] if signs.is_empty() => return Type::named(float),
        _ => return None,
    };
    Some(constant::integer_of(size, signs != ["unsigned"]).into())
}
