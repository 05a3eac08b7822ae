//! Matches the items of an initialiser with the parts of its object.

use std::collections::BTreeMap;

use super::Checker;
use crate::error::Result;
use crate::limits;
use crate::tree::{Expr, ExprKind, Initializer};
use crate::types::{Kind, Space, Type};

/// The aggregates that enclose an object, each with the index that leads to it.
pub(crate) type Path<'a> = Vec<(Type<'a>, u64)>;

/// The braces of one aggregate, as far as they have been read.
pub(crate) struct List<'a> {
    root: Node<'a>,
    /// It leads to the next object to initialise.
    path: Path<'a>,
}

enum Node<'a> {
    Whole(Initializer<'a>),
    /// By the index of each element or field.
    Parts(BTreeMap<u64, Node<'a>>),
}

impl<'a> List<'a> {
    pub fn of(ty: Type<'a>) -> Self {
        Self { root: Node::Parts(BTreeMap::new()), path: vec![(ty, 0)] }
    }

    /// The type of the next object, unless the aggregate is full.
    pub fn next_type(&self) -> Option<Type<'a>> {
        self.path.last().and_then(|(holder, index)| holder.part(*index))
    }

    /// Makes `path`, which designators gave, lead to the next object.
    pub fn designate(&mut self, path: Path<'a>) {
        self.path = path;
    }

    /// Goes into the next object, of type `ty`, whose braces were left out.
    pub fn descend(&mut self, ty: Type<'a>) {
        self.path.push((ty, 0));
    }

    /// Moves to the next object, out of every inner aggregate that is full.
    fn advance(&mut self) {
        while let [outer @ .., (holder, index)] = &mut self.path[..] {
            *index = if holder.is_union() { u64::MAX } else { *index + 1 };
            if outer.is_empty() || holder.part(*index).is_some() {
                return;
            }
            self.path.pop();
        }
    }
}

impl<'a> Checker<'a, '_> {
    /// Whether the initialiser being read must be known before any kernel runs.
    fn is_static(&self) -> bool {
        self.in_constant || self.body.is_none()
    }

    /// `expr` as the initialiser of a whole object.
    pub fn initial_value(&mut self, expr: &'a Expr<'a>, ty: &Type<'a>) -> Result<Initializer<'a>> {
        if let Kind::Array(..) = ty.kind {
            return Err(self.error("an array's initialiser needs braces"));
        } else if self.is_static() && !expr.is_constant && expr.value.is_none() {
            let is_address =
                expr.ty.target().is_some_and(|it| it.qualifiers.space == Space::Global);
            let advice = if is_address { "; store a `__global` address in a kernel" } else { "" };
            return Err(self.error(format!(
                "this variable exists before any kernel runs, so its initialiser must be constant{advice}"
            )));
        }
        self.convert(expr, ty).map(Initializer::Value)
    }

    /// A string as the initialiser of an array of bytes.
    pub fn initial_bytes(&self, mut bytes: Vec<u8>, ty: &Type<'a>) -> Result<Initializer<'a>> {
        match ty.size() {
            Some(room) if bytes.len() as u64 > room => {
                return Err(self.error("this string is too long"));
            }
            Some(_) => {}
            None => bytes.push(0),
        }
        Ok(Initializer::Bytes(self.module.arena.alloc_slice_copy(&bytes)))
    }

    pub fn initialize_next(&self, list: &mut List<'a>, item: Initializer<'a>) -> Result<()> {
        let mut slot = &mut list.root;
        for (holder, index) in &list.path {
            if let Node::Whole(Initializer::Parts(parts)) = *slot {
                *slot = Node::Parts(parts.iter().map(|&(at, it)| (at, Node::Whole(it))).collect());
            }
            let Node::Parts(parts) = slot else {
                return Err(self.error("this overrides part of an earlier initialiser"));
            };
            if holder.is_union() {
                parts.retain(|member, _| member == index);
            }
            slot = parts.entry(*index).or_insert(Node::Parts(BTreeMap::new()));
        }
        *slot = Node::Whole(item);
        list.advance();
        Ok(())
    }

    pub fn end_list(&self, list: &List<'a>) -> Initializer<'a> {
        self.settle(&list.root)
    }

    fn settle(&self, node: &Node<'a>) -> Initializer<'a> {
        match node {
            Node::Whole(whole) => *whole,
            Node::Parts(parts) => {
                let parts = parts.iter().map(|(&index, part)| (index, self.settle(part)));
                Initializer::Parts(self.module.arena.alloc_slice_fill_iter(parts))
            }
        }
    }

    /// The type of an object with this initialiser, which may give an array its length.
    pub(super) fn completed(
        &mut self,
        ty: Type<'a>,
        initializer: Initializer<'a>,
    ) -> Result<Type<'a>> {
        self.skipped_elements += skipped(initializer);
        if self.skipped_elements > limits::SKIPPED_ELEMENTS {
            let limit = limits::SKIPPED_ELEMENTS;
            return Err(self.error(format!("initialisers skip more than {limit} elements")));
        }
        let Kind::Array(element, None) = ty.kind else { return Ok(ty) };
        let length = match initializer {
            Initializer::Value(_) => None,
            Initializer::Bytes(bytes) => Some(bytes.len() as u64),
            Initializer::Parts(parts) => parts.last().map(|(last, _)| last + 1),
        };
        Ok(Type { aligned: ty.aligned, ..self.array_of(*element, length)? })
    }

    /// `(ty){...}`. In a function it is an object that may be written.
    pub fn compound_literal(
        &mut self,
        ty: Type<'a>,
        initializer: Initializer<'a>,
    ) -> Result<&'a Expr<'a>> {
        if ty.qualifiers.space != Space::Private {
            return Err(self.error("a compound literal has no address space"));
        }
        let (ty, build) = (self.completed(ty, initializer)?, self.build());
        self.size_of(&ty)?;
        if let (Initializer::Value(value), true) = (initializer, self.is_static()) {
            return Ok(value);
        }
        let literal = build.describe(ExprKind::Compound(build.arena.alloc(initializer)), ty);
        Ok(build.arena.alloc(Expr { is_constant: self.is_static(), ..literal }))
    }
}

/// How many elements and fields lie before one that is given, and are not given themselves.
fn skipped(initializer: Initializer<'_>) -> u64 {
    let Initializer::Parts(parts) = initializer else { return 0 };
    let own = parts.last().map_or(0, |(last, _)| last + 1 - parts.len() as u64);
    parts.iter().map(|&(_, part)| skipped(part)).sum::<u64>() + own
}
