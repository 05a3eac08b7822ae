//! Reads declarators: the name, with the pointers, arrays and parameters around it.

use super::Parser;
use crate::check::{Attributes, Declared, Parameter, Storage};
use crate::error::Result;
use crate::lex::Token;
use crate::limits;
use crate::types::{Qualifiers, Type};

pub(super) struct Declarator<'a> {
    pub name: Option<Token<'a>>,
    /// What the specifiers say, with what the declarator adds.
    pub declared: Declared<'a>,
    pub parameters: Option<Vec<Parameter<'a>>>,
}

/// One step from the base type towards the declared one.
enum Step<'a> {
    Pointer(Qualifiers),
    Reference,
    Array(Option<u64>, Qualifiers),
    Function(Vec<Parameter<'a>>),
}

impl<'a> Parser<'a, '_> {
    pub(super) fn declarator(&mut self, specifiers: &Declared<'a>) -> Result<Declarator<'a>> {
        let mut found = Declarator { name: None, declared: *specifiers, parameters: None };
        for step in self.steps(&mut found)? {
            if found.parameters.is_some() {
                return Err(self.error("OpenCL C has no pointers to functions"));
            }
            let ty = &mut found.declared.ty;
            match step {
                Step::Function(parameters) => found.parameters = Some(parameters),
                Step::Pointer(qualifiers) => {
                    *ty = Type { qualifiers, ..self.check.declared_pointer(*ty) }
                }
                Step::Reference => *ty = self.check.reference_to(*ty),
                Step::Array(length, qualifiers) => {
                    *ty = self.check.array_of(*ty, length)?;
                    // The `restrict` of a parameter `x[restrict]` belongs to the pointer.
                    ty.qualifiers.is_restrict = qualifiers.is_restrict;
                }
            }
            self.check.check_depth(ty.depth)?;
        }
        Ok(found)
    }

    fn steps(&mut self, found: &mut Declarator<'a>) -> Result<Vec<Step<'a>>> {
        let (mut steps, mut inner) = (Vec::new(), Vec::new());
        while self.peek() == "*" || (self.check.is_cuda() && self.peek() == "&") {
            let (is_pointer, mut qualifiers) = (self.bump().text == "*", Qualifiers::default());
            self.qualifiers(&mut qualifiers, &mut found.declared.attributes)?;
            steps.push(if is_pointer { Step::Pointer(qualifiers) } else { Step::Reference });
        }
        let next = self.ahead(1);
        if self.peek() == "(" && next.text != ")" && !self.starts_type(next) {
            self.bump();
            inner = self.nested(|parser| parser.steps(found))?;
            self.expect(")")?;
        } else if self.is_name(self.token()) {
            found.name = Some(self.bump());
        }
        let pointers = steps.len();
        loop {
            if self.eat("[") {
                steps.push(self.nested(Self::array_step)?);
            } else if !self.at_first_value() && self.eat("(") {
                steps.push(Step::Function(self.nested(|parser| parser.scoped(Self::parameters))?));
            } else {
                break;
            }
        }
        self.attributes(&mut found.declared.attributes)?;
        steps[pointers..].reverse();
        steps.extend(inner);
        Ok(steps)
    }

    fn array_step(&mut self) -> Result<Step<'a>> {
        let mut qualifiers = Qualifiers::default();
        self.eat("static");
        self.qualifiers(&mut qualifiers, &mut Attributes::default())?;
        if qualifiers.is_const {
            return Err(self.error("`[const]` is not supported; declare a pointer"));
        } else if self.eat("]") {
            return Ok(Step::Array(None, qualifiers));
        }
        let length = self.integer_constant("an array's length")?;
        let valid = u64::try_from(length).ok();
        let length =
            valid.ok_or_else(|| self.error(format!("an array cannot have {length} elements")))?;
        self.expect("]")?;
        Ok(Step::Array(Some(length), qualifiers))
    }

    fn parameters(&mut self) -> Result<Vec<Parameter<'a>>> {
        let mut list = Vec::new();
        if self.peek() == "void" && self.ahead(1).text == ")" {
            self.bump();
        }
        while !self.eat(")") {
            if !list.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            } else if list.len() == limits::PARAMETERS {
                let limit = limits::PARAMETERS;
                return Err(self.error(format!("this exceeds the limit of {limit} parameters")));
            }
            list.push(self.parameter()?);
        }
        Ok(list)
    }

    fn parameter(&mut self) -> Result<Parameter<'a>> {
        let first = self.token();
        if self.eat("...") {
            return Err(self.error("OpenCL C has no functions with a variable number of arguments"));
        }
        let Declarator { name, declared, .. } = self.plain_declarator()?;
        let mut parameter = self.check.parameter(first, name, declared.ty)?;
        if self.check.is_cuda() && self.eat("=") {
            parameter.default = Some(self.assignment()?);
        }
        Ok(parameter)
    }

    /// Specifiers that give only a type, and one declarator that is no function.
    fn plain_declarator(&mut self) -> Result<Declarator<'a>> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        if specifiers.storage != Storage::None || specifiers.is_kernel {
            return Err(self.error("only a type and its qualifiers can stand here"));
        } else if declarator.parameters.is_some() {
            return Err(self.error("OpenCL C has no pointers to functions"));
        }
        Ok(declarator)
    }

    /// A type as a cast or `sizeof` names it.
    pub(super) fn type_name(&mut self) -> Result<Type<'a>> {
        match self.plain_declarator()? {
            Declarator { name: None, declared, .. } => Ok(declared.ty),
            _ => Err(self.error("a type alone must stand here, with no name")),
        }
    }
}
