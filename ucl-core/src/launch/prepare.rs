//! From a kernel, a shape and arguments to a launch that a backend can trust.

use std::slice::from_raw_parts;

use smallvec::SmallVec;

use super::matching::{self, Mismatch};
use super::shape::Geometry;
use super::{Pass, PassAll, Passed, Shape};
use crate::backend::{Access, Argument, Command, INLINE_ARGUMENTS, Launch};
use crate::memory::Region;
use crate::order::Use;
use crate::program::may_write;
use crate::{Addressing, DataType, Detail, Device, Error, ErrorKind, Kernel, Parameter};
use crate::{ParameterKind, Result, Sampler};

/// Each part of dynamic local memory is aligned for the widest load at least.
const LOCAL_ALIGNMENT: usize = 16;

/// Checks a launch, and lends it and the memory that it uses. One of no items is `None`.
///
/// It is compiled for each tuple. What is usual takes a few instructions, and the rest a call.
#[inline(always)]
pub(crate) fn prepare<'a, R>(
    device: &Device,
    kernel: &Kernel,
    shape: &Shape,
    args: &'a impl PassAll,
    with: impl FnOnce(Option<&Command<'_>>, &[Use<'a>]) -> Result<R>,
) -> Result<R> {
    let (info, usual, mut count) = (device.info(), kernel.usual(), args.count());
    let refuse = |error: Error| error.about(kernel.subject());
    device.require_same(kernel.device(), "it").map_err(refuse)?;
    if count != usual.len() {
        kernel.allow_other_count(count).map_err(refuse)?;
    }
    let mut room = SmallVec::<[Argument<'a>; INLINE_ARGUMENTS]>::new();
    let mut room_for_uses = SmallVec::<[Use<'a>; INLINE_ARGUMENTS]>::new();
    if count > INLINE_ARGUMENTS {
        room.grow(count);
        room_for_uses.grow(count);
    }
    let (arguments, uses) = (room.as_mut_ptr(), room_for_uses.as_mut_ptr());
    let (mut used, mut local_bytes) = (0, 0);
    let lowered = args.pass_each(
        #[inline(always)]
        |index, arg| {
            let (argument, memory) = match (arg.pass(), usual.get(index)) {
                (Passed::Value { bytes, element }, Some(usual))
                    if usual.is_value(&element, bytes) =>
                {
                    (Argument::Value(bytes), None)
                }
                (Passed::Memory { region, element, mutable }, Some(usual))
                    if usual.is_buffer(&element, &region, device) =>
                {
                    (pointer_to(region), Some(region.using(mutable || usual.may_write)))
                }
                _ => kernel.lower(index, arg, &mut local_bytes)?,
            };
            // SAFETY: both have room for `count`, and `used <= index < count`.
            unsafe {
                arguments.add(index).write(argument);
                memory.inspect(|&memory| uses.add(used).write(memory));
            }
            used += usize::from(memory.is_some());
            Ok(())
        },
    );
    lowered.map_err(refuse)?;
    // SAFETY: so many were written.
    let (arguments, uses) =
        unsafe { (from_raw_parts(arguments, count), from_raw_parts(uses, used)) };
    if count > usual.len()
        && kernel.is_native_cuda()
        && let [.., Argument::Local { .. }] = arguments
    {
        // It is the size of `extern __shared__`, which is no parameter.
        count -= 1;
    }
    if kernel.resources().local_memory.saturating_add(local_bytes) > info.max_local_memory {
        return Err(refuse(kernel.too_much_local_memory(local_bytes)));
    }
    let Geometry { dimensions, grid, block } =
        match shape.resolve_line(kernel, info, local_bytes > 0) {
            Some(geometry) => geometry,
            None => shape.resolve(kernel, info, local_bytes > 0).map_err(refuse)?,
        };
    let (offset, arguments) = (shape.first_id(), &arguments[..count]);
    let kernel = match offset {
        [0, 0, 0] => kernel.backend(),
        _ => kernel.backend_for_offset().map_err(refuse)?,
    };
    let launch = Launch { kernel, dimensions, grid, block, offset, arguments, local_bytes };
    with((dimensions > 0).then_some(&Command::Launch(launch)), uses)
}

#[inline(always)]
pub(crate) fn pointer_to(region: Region<'_>) -> Argument<'_> {
    Argument::Memory {
        buffer: &region.allocation.block.buffer,
        offset: region.buffer_offset(),
        bytes: region.bytes(),
    }
}

impl<'a> Passed<'a> {
    /// The memory that it names, and whether the kernel may write that.
    #[inline]
    pub(crate) fn memory(&self, parameter: Option<&Parameter>) -> Option<(Region<'a>, bool)> {
        match *self {
            Self::Memory { region, mutable, .. } => {
                // Where the program does not tell, only the memory's hint rules a write out.
                let is_told = parameter.is_some_and(|parameter| parameter.read_only.is_some());
                let is_unknown = !is_told && region.allocation.block.access != Access::ReadOnly;
                Some((region, mutable || is_unknown || parameter.is_some_and(may_write)))
            }
            Self::Image { texels, mutable, .. } => Some((texels.memory.region(), mutable)),
            _ => None,
        }
    }
}

impl Kernel {
    /// An error unless the count is unknown, or the last argument may size `extern __shared__`.
    #[inline(never)]
    fn allow_other_count(&self, count: usize) -> Result<()> {
        let may_size = self.is_native_cuda() && count == self.usual().len() + 1;
        let is_unknown = self.signature().detail == Detail::Nothing;
        if may_size || is_unknown { Ok(()) } else { Err(self.wrong_count(count)) }
    }

    /// Checks an argument by the full rules, and gives what a backend takes for it and the memory
    /// that it uses. Local memory is placed after `local_bytes`, and added to them.
    #[inline(never)]
    fn lower<'a>(
        &self,
        index: usize,
        arg: &'a dyn Pass,
        local_bytes: &mut usize,
    ) -> Result<(Argument<'a>, Option<Use<'a>>)> {
        let passed = arg.pass();
        self.check_argument(index, &passed)?;
        let parameter = self.signature().parameters.get(index);
        let argument = match passed {
            Passed::Value { bytes, .. } => Argument::Value(bytes),
            Passed::Memory { region, .. } => pointer_to(region),
            Passed::Null => Argument::Null,
            Passed::Local { len, element } => {
                let align = parameter.map_or(1, |it| it.data.align()).max(LOCAL_ALIGNMENT);
                let offset = local_bytes.checked_next_multiple_of(align).unwrap_or(usize::MAX);
                let bytes = len.saturating_mul(element.size).max(1);
                *local_bytes = offset.saturating_add(bytes);
                Argument::Local { offset, bytes }
            }
            Passed::Image { texels, mutable, sampler } => {
                let is_typed = self.signature().detail == Detail::Types;
                let is_object = self.is_native_cuda()
                    || (is_typed && parameter.is_some_and(|it| it.kind != texels.kind));
                let bits = match texels.kind {
                    ParameterKind::Texture => 0,
                    _ => sampler.unwrap_or(Sampler::nearest(Addressing::ClampToEdge)).0,
                };
                let (object, descriptor) = (texels.object.as_ref(), &texels.descriptor);
                Argument::Image {
                    object,
                    descriptor,
                    writes: mutable,
                    sampler: is_object.then_some(bits),
                }
            }
            Passed::Sampler(sampler) => Argument::Sampler(sampler.0),
        };
        Ok((argument, passed.memory(parameter).map(|(region, write)| region.using(write))))
    }

    #[cold]
    fn too_much_local_memory(&self, dynamic: usize) -> Error {
        let (fixed, info) = (self.resources().local_memory, self.device().info());
        let (limit, id) = (info.max_local_memory, &info.id);
        let message = format!(
            "{fixed} static and {dynamic} dynamic bytes of local memory exceed the limit of {limit} on {id}"
        );
        Error::new(ErrorKind::Shape, message)
    }

    #[inline]
    pub(super) fn check_argument(&self, index: usize, passed: &Passed<'_>) -> Result<()> {
        let (signature, device) = (self.signature(), self.device());
        let parameter = signature.parameters.get(index);
        let verdict = match parameter {
            Some(parameter) => {
                let accepted = &self.usual()[index].accepted;
                matching::check(signature, parameter, accepted, passed, device.info())
            }
            None if signature.detail == Detail::Nothing => {
                matching::check_untyped(DataType::Unknown, passed)
            }
            None if index == signature.parameters.len()
                && self.is_native_cuda()
                && matches!(passed, Passed::Local { .. }) =>
            {
                Ok(())
            }
            None => return Err(self.wrong_count(index + 1)),
        };
        let refuse = |mismatch: Mismatch| {
            Error::new(ErrorKind::Argument, matching::describe(mismatch, index, parameter, passed))
        };
        verdict.map_err(refuse)?;
        if let Some((region, _)) = passed.memory(parameter) {
            let usable = device
                .require_same(region.device(), "the buffer")
                .and_then(|()| region.allocation.require_current());
            usable.map_err(|error| error.about(matching::position(index, parameter)))?;
        }
        Ok(())
    }

    #[cold]
    fn wrong_count(&self, passed: usize) -> Error {
        let (signature, takes) = (self.signature(), self.signature().parameters.len());
        let (noun, verb) = (
            if takes == 1 { "argument" } else { "arguments" },
            if passed == 1 { "was" } else { "were" },
        );
        Error::new(
            ErrorKind::Argument,
            format!(
                "it takes {takes} {noun}, but {passed} {verb} passed; its signature is {signature}"
            ),
        )
    }
}
