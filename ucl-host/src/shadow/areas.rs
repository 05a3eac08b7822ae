//! The global and local memory that a launch can reach, with its names.

use std::fmt::Write;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use ucl_core::backend::watch::Scope;
use ucl_core::backend::{Argument, Launch, POISON_BYTE, Unwritten};
use ucl_core::{ParameterKind, Signature};

use super::cells::Cells;

/// An argument or a `__local` variable. Arguments that overlap are one area.
pub(super) struct Area {
    pub addresses: Range<usize>,
    pub scope: Scope,
    /// `None` if the launch only reads it.
    pub cells: Option<Cells>,
    /// `None` if all of it was written before the launch.
    pub unwritten: Option<Arc<Unwritten>>,
}

struct Name {
    addresses: Range<usize>,
    name: String,
    strides: Vec<usize>,
    may_write: bool,
}

#[derive(Default)]
pub(super) struct Areas {
    pub all: Vec<Area>,
    names: Vec<Name>,
}

impl Areas {
    /// `local_memory` is the address of the block's dynamic local memory.
    pub fn of(launch: &Launch<'_>, signature: &Signature, local_memory: usize) -> Self {
        let (mut areas, mut buffers) = (Self::default(), Vec::new());
        for (argument, parameter) in launch.arguments.iter().zip(&signature.parameters) {
            let name = parameter.name.clone().unwrap_or_default();
            let strides = vec![parameter.data.size().unwrap_or(1).max(1)];
            match *argument {
                Argument::Local { offset, bytes } => {
                    areas.add_local(local_memory + offset, bytes, &name, &strides);
                }
                Argument::Memory { buffer, offset, bytes: bytes @ 1.. } => {
                    let addresses = buffer.handle() + offset..buffer.handle() + offset + bytes;
                    let may_write = parameter.kind == ParameterKind::Global
                        && parameter.read_only != Some(true);
                    buffers.push((addresses.clone(), may_write));
                    areas.names.push(Name { addresses, name, strides, may_write });
                }
                Argument::Image { descriptor: image, writes: may_write, .. } => {
                    let texel = size_of::<u32>() * image.channels as usize;
                    let row = texel * image.width as usize;
                    let (start, slice) = (image.address as usize, row * image.height as usize);
                    let addresses = start..start + slice * image.depth as usize;
                    let strides =
                        [slice, row, texel][3 - parameter.kind.image_axes().unwrap_or(3)..].into();
                    buffers.push((addresses.clone(), may_write));
                    areas.names.push(Name { addresses, name, strides, may_write });
                }
                _ => {}
            }
        }
        buffers.sort_by_key(|(addresses, _)| addresses.start);
        buffers.dedup_by(|(next, writes_next), (last, writes_last)| {
            let overlap = next.start < last.end;
            if overlap {
                (last.end, *writes_last) = (last.end.max(next.end), *writes_last || *writes_next);
            }
            overlap
        });
        areas.all.extend(buffers.into_iter().map(|(addresses, may_write)| Area {
            scope: Scope::Global,
            cells: may_write.then(|| Cells::new(&addresses)),
            unwritten: Unwritten::at(addresses.start).filter(|it| it.any(addresses.clone())),
            addresses,
        }));
        areas
    }

    /// Local memory that the kernel may write. It counts as written until [`Area::forget`].
    pub fn add_local(&mut self, start: usize, bytes: usize, name: &str, strides: &[usize]) {
        let addresses = start..start + bytes;
        self.all.push(Area {
            addresses: addresses.clone(),
            scope: Scope::Local,
            cells: Some(Cells::new(&addresses)),
            unwritten: Some(Arc::new(Unwritten::new(addresses.clone()))),
        });
        let (name, strides) = (name.into(), strides.into());
        self.names.push(Name { addresses, name, strides, may_write: true });
    }

    /// The index of the area that has all of `bytes`. `guess` is where to look first.
    #[inline]
    pub fn find(&self, bytes: Range<usize>, guess: &mut usize) -> Option<usize> {
        let has = |area: &Area| {
            area.addresses.start <= bytes.start
                && bytes.start < bytes.end
                && bytes.end <= area.addresses.end
        };
        if !self.all.get(*guess).is_some_and(has) {
            *guess = self.all.iter().position(has)?;
        }
        Some(*guess)
    }

    /// The element at `address`, such as `tile[2][5]`.
    pub fn element_at(&self, address: usize) -> String {
        let holders = self.names.iter().filter(|it| it.addresses.contains(&address));
        let named = holders.min_by_key(|it| !it.may_write);
        named.map_or_else(String::new, |it| {
            element(&it.name, &it.strides, address - it.addresses.start)
        })
    }
}

impl Area {
    /// Makes local memory unwritten, as it is when a block begins.
    pub fn forget(&self) {
        if let (Scope::Local, Some(unwritten)) = (self.scope, &self.unwritten) {
            unwritten.set(self.addresses.clone(), true);
            // SAFETY: it is the local memory of this thread's block.
            unsafe { poison(self.addresses.clone()) };
        }
    }
}

/// The element `offset` bytes into a variable.
pub(super) fn element(name: &str, strides: &[usize], mut offset: usize) -> String {
    let mut text = name.to_owned();
    for stride in strides {
        _ = write!(text, "[{}]", offset / stride);
        offset %= stride;
    }
    text
}

/// # Safety
/// The bytes may be written.
pub(super) unsafe fn poison(bytes: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { with_exposed_provenance_mut::<u8>(bytes.start).write_bytes(POISON_BYTE, bytes.len()) }
}

/// # Safety
/// The bytes may be read, and do not change while the result lives.
pub(super) unsafe fn contents<'a>(bytes: Range<usize>) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(with_exposed_provenance_mut(bytes.start), bytes.len()) }
}
