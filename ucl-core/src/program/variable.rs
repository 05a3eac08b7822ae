//! A program's own variables, as buffers.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytemuck::Pod;

use super::Program;
use crate::backend::MemoryKind;
use crate::caller::require_free_caller;
use crate::memory::{Allocation, Owner, Region};
use crate::order::Submission;
use crate::pool::Block;
use crate::sync::lock;
use crate::types::{Element, require_storable};
use crate::{Buffer, DynBuffer, DynType, Error, ErrorKind, Parameter, Result, Scalar, TypeLayout};

impl Program {
    /// A `__global` variable of portable source, or a `__device__` or `__constant__` one of CUDA C++
    /// or PTX, as a buffer. A `static` one in a function is called `function::name`. `T` is compared
    /// with its type as a struct is, except that `u8` gives its bytes.
    ///
    /// Kernels are ordered with copies of it. In CUDA C++ and PTX the first look-up waits for the
    /// device, and from then on each of the program's kernels counts as writing the variable.
    pub fn variable<T: Pod>(&self, name: &str) -> Result<Buffer<T>> {
        let device = self.device();
        require_free_caller()?;
        require_storable::<T>()?;
        device.require(
            device.info().capabilities.program_variables,
            "program variables; pass a buffer to a `__constant` parameter",
        )?;
        if self.0.is_kept {
            return Err(Error::invalid("a kept program hides its variables; use `build`"));
        }
        let allocation = match self.stored(name.trim_start_matches("::")) {
            Some((_, allocation)) => allocation.clone(),
            None => self.backend_variable(name)?,
        };
        if !allocation.bytes.is_multiple_of(size_of::<T>())
            || Region::whole(&allocation).alignment() < align_of::<T>()
        {
            let (bytes, element) = (allocation.bytes, Element::of::<T>());
            return Err(Error::invalid(format!(
                "`{name}` has {bytes} bytes, which are not whole, aligned `{element}`s of {}",
                element.size
            )));
        }
        self.require_variable_of(name, Element::of::<T>())?;
        Ok(Buffer::new(allocation))
    }

    /// One that the backend holds.
    fn backend_variable(&self, name: &str) -> Result<Arc<Allocation>> {
        let device = self.device();
        for (instance, program) in &*lock(&self.0.instances) {
            if program.variables_of(instance).any(|(used, _)| is_same(used, name)) {
                return Err(own_copy(instance, name));
            }
        }
        let mut variables = lock(&self.0.variables);
        let is_new = !variables.contains_key(name);
        if is_new {
            let missing = || {
                Error::new(ErrorKind::NotFound, format!("{} has no variable `{name}`", self.name()))
            };
            let (buffer, bytes) = self
                .backend()?
                .variable(name)
                .map_err(|error| device.explain(error))?
                .ok_or_else(missing)?;
            let block = Block { skew: buffer.handle(), ..Block::whole(buffer, bytes) };
            variables.insert(
                name.into(),
                Allocation::new(
                    device,
                    MemoryKind::Device,
                    Owner::Allocation,
                    Box::new(block),
                    0,
                    bytes,
                ),
            );
            self.0.has_variables.store(true, Ordering::SeqCst);
        }
        let allocation = variables[name].clone();
        drop(variables);
        if is_new {
            device.finish()?;
        }
        Ok(allocation)
    }

    /// [`Program::variable`], with a type that is known only at run time.
    pub fn variable_dyn(&self, name: &str, element: DynType) -> Result<DynBuffer> {
        let bytes = DynBuffer::from(self.variable::<u8>(name)?);
        let buffer = bytes.cast(element).map_err(|error| error.about(format!("`{name}`")))?;
        self.require_variable_of(name, element.0).map(|()| buffer)
    }

    fn require_variable_of(&self, name: &str, element: Element) -> Result<()> {
        let binary = &self.0.code.artifact.binary;
        let mut known =
            binary.variables.iter().chain(binary.storage.iter().map(|it| &it.parameter));
        let declared = known.find(|it| it.name.as_ref().is_some_and(|it| is_same(it, name)));
        declared.filter(|_| !element.is_cast()).map_or(Ok(()), |it| require_type(it, element))
    }

    /// Refuses `late`, the program that was built for `instance` alone, if that would work on its
    /// own copy of a variable that the host or another kernel uses too.
    pub(super) fn refuse_shared_variables<'p>(
        &'p self,
        instance: &str,
        late: &Self,
        earlier: impl Iterator<Item = &'p Self>,
    ) -> Result<()> {
        let kernels: Vec<_> = earlier.chain([self]).flat_map(Self::signatures).collect();
        let looked_up = lock(&self.0.variables);
        let shared = late.variables_of(instance).find(|&(name, &is_state)| {
            looked_up.keys().any(|written| is_same(name, written))
                || is_state && kernels.iter().any(|kernel| kernel.variables.contains_key(name))
        });
        shared.map_or(Ok(()), |(name, _)| Err(own_copy(instance, name)))
    }

    fn variables_of(&self, kernel: &str) -> impl Iterator<Item = (&String, &bool)> {
        self.signatures().iter().filter(move |it| it.name == kernel).flat_map(|it| &it.variables)
    }

    /// Those that have been looked up.
    pub(crate) fn variables(&self) -> Vec<Arc<Allocation>> {
        lock(&self.0.variables).values().cloned().collect()
    }

    #[inline(always)]
    pub(crate) fn order_variables(&self, submission: &mut Submission<'_>) {
        if self.0.has_variables.load(Ordering::SeqCst) {
            self.order_each_variable(submission);
        }
    }

    #[inline(never)]
    fn order_each_variable(&self, submission: &mut Submission<'_>) {
        let variables = lock(&self.0.variables);
        variables.values().for_each(|it| submission.order(Region::whole(it).using(true)));
    }
}

/// Compares the shortest run that is whole elements of both types.
fn require_type(variable: &Parameter, element: Element) -> Result<()> {
    let declared = variable.layout.clone().unwrap_or(TypeLayout::Plain(variable.data));
    let (ours, theirs) = (element.size, declared.size());
    if element.number == Some((Scalar::U8, 1)) || declared.is_opaque() || theirs == 0 {
        return Ok(());
    }
    let count = (1..theirs).find(|count| (count * ours).is_multiple_of(theirs)).unwrap_or(theirs);
    let run = |layout: TypeLayout, len| if len == 1 { layout } else { layout.array(len) };
    let host = run(element.layout().into_owned(), count);
    host.suits(&run(declared, count * ours / theirs)).map_err(|difference| {
        let name = variable.name.as_deref().unwrap_or_default();
        Error::invalid(format!(
            "`{name}` does not hold `{element}`: {difference}; ask for its own type, or for `u8`"
        ))
    })
}

fn is_same(variable: &str, written: &str) -> bool {
    variable == written.trim_start_matches("::")
}

fn own_copy(instance: &str, variable: &str) -> Error {
    Error::invalid(format!(
        "`{instance}` is compiled apart from its program, so it would not share the variable \
         `{variable}`; build the program with `.instantiate(\"{instance}\")`"
    ))
}
