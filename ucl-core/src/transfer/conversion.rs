//! The host's side of a transfer: its rows, and how their elements are converted.

use std::any::TypeId;
use std::ops::Range;
use std::panic::catch_unwind;

use bytemuck::Pod;

use super::stores::{Stores, prefetch_after};
use crate::caller::InHostFunction;
use crate::float_mode::StandardFloats;
use crate::memory::HostAccess;
use crate::types::Element;
use crate::vector::*;
use crate::{CastTo, DynType, Error, ErrorKind};

/// Rows of host memory, in bytes. Whoever makes one keeps the memory valid while it is used.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostRows {
    pub address: usize,
    pub width: usize,
    pub pitch: usize,
}

impl HostRows {
    pub(crate) fn line<T>(start: *const T, len: usize) -> Self {
        let width = len * size_of::<T>();
        Self { address: start.expose_provenance(), width, pitch: width }
    }

    pub(crate) fn of(access: &HostAccess<'_>) -> Self {
        let (address, layout) = access.rows();
        Self { address, width: layout.width, pitch: layout.pitch }
    }

    pub(crate) fn is_packed(self) -> bool {
        self.width == self.pitch
    }

    /// The start of the element at `index`, and how many follow in its row, itself included.
    fn run_at(self, index: usize, size: usize) -> (*mut u8, usize) {
        if size == 1 && index < self.width {
            return (
                std::ptr::with_exposed_provenance_mut(self.address + index),
                self.width - index,
            );
        }
        let (row, byte) = (index * size / self.width, index * size % self.width);
        (
            std::ptr::with_exposed_provenance_mut(self.address + row * self.pitch + byte),
            (self.width - byte) / size,
        )
    }
}

/// Turns elements of one size into elements of another. A plain copy's elements are bytes.
#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    pub from_size: usize,
    pub to_size: usize,
    cast: Option<Cast>,
    /// The index that errors give the first element.
    first: usize,
    stores: Stores,
}

#[derive(Clone, Copy)]
struct Cast {
    /// Converts so many elements, or gives the index of the first that does not fit.
    run: unsafe fn(*const u8, *mut u8, usize) -> Result<(), usize>,
    types: fn() -> [Element; 2],
}

unsafe fn cast_run<T: CastTo<U>, U: Pod>(
    from: *const u8,
    to: *mut u8,
    count: usize,
) -> Result<(), usize> {
    const RUN: usize = 64;
    // SAFETY: `apply` passes runs of `count` elements.
    let value = |index| unsafe { from.cast::<T>().add(index).read_unaligned() };
    for start in (0..count).step_by(RUN) {
        let source = from.wrapping_add(start * size_of::<T>());
        (0..RUN * size_of::<T>())
            .step_by(64)
            .for_each(|at| prefetch_after(source.wrapping_add(at)));
        let mut run = start..count.min(start + RUN);
        // With no early exit, the loop is vectorised.
        let mut all_fit = true;
        for index in run.clone() {
            let value = value(index);
            all_fit &= value.fits();
            // SAFETY: as above.
            unsafe { to.cast::<U>().add(index).write_unaligned(value.cast()) };
        }
        if !all_fit {
            return Err(run.find(|&index| !value(index).fits()).unwrap_or(start));
        }
    }
    Ok(())
}

impl Conversion {
    pub(crate) const PLAIN: Self =
        Self { from_size: 1, to_size: 1, cast: None, first: 0, stores: Stores::Ordinary };

    pub(crate) fn between<T: CastTo<U>, U: Pod>() -> Self {
        if TypeId::of::<T>() == TypeId::of::<U>() {
            return Self::PLAIN;
        }
        let cast =
            Cast { run: cast_run::<T, U>, types: || [Element::of::<T>(), Element::of::<U>()] };
        Self { from_size: size_of::<T>(), to_size: size_of::<U>(), cast: Some(cast), ..Self::PLAIN }
    }

    /// Inlined, so that only the crates that call it compile the conversion of each pair.
    #[inline]
    pub(crate) fn between_types(from: DynType, to: DynType) -> Result<Self, Error> {
        macro_rules! find_among {
            ($($all:ty),*) => { find_among!(@each [$($all),*] $($all),*) };
            (@each $all:tt $($from:ty),*) => {$(
                if from == DynType::of::<$from>() {
                    find_among!(@to $from $all);
                }
            )*};
            (@to $from:ty [$($to:ty),*]) => {$(
                if to == DynType::of::<$to>() {
                    return Ok(Self::between::<$from, $to>());
                }
            )*};
        }
        if from.0.number.is_some() && to.0.number.is_some() {
            find_among!(f64, f32, i32, u32, i64, u64, i16, u16, i8, u8);
            find_among!(Float2, Double2);
            find_among!(Float3, Double3);
            find_among!(Float4, Double4);
            find_among!(Float8, Double8);
            find_among!(Float16, Double16);
        }
        let message = || format!("ucl cannot convert `{from}` to `{to}`; do that with a map");
        let refusal = |_| Error::new(ErrorKind::Unsupported, message());
        from.require_copy_to(to).map(|()| Self::PLAIN).map_err(refusal)
    }

    /// For what comes after so many elements.
    pub(crate) fn after(self, elements: usize) -> Self {
        Self { first: self.first + elements, ..self }
    }

    #[cold]
    fn refusal(self, index: usize) -> Error {
        let [from, to] = self.cast.map_or([Element::of::<u8>(); 2], |cast| (cast.types)());
        let index = self.first + index;
        let message =
            format!("the `{from}` at index {index} does not fit `{to}`; use a type that holds it");
        Error::new(ErrorKind::Overflow, message)
    }

    /// How a plain copy writes.
    pub(super) fn storing(self, stores: Stores) -> Self {
        Self { stores, ..self }
    }

    /// The elements in `bytes` of the source.
    pub(crate) fn count_from(self, bytes: usize) -> usize {
        if self.is_plain() { bytes } else { bytes / self.from_size }
    }

    /// The elements in `bytes` of the target.
    pub(crate) fn count_to(self, bytes: usize) -> usize {
        if self.is_plain() { bytes } else { bytes / self.to_size }
    }

    pub(crate) fn is_plain(self) -> bool {
        self.cast.is_none()
    }

    /// Converts the `elements` of `from` into those of `to` from `first` on. An error has the index
    /// in `from` of the first that does not fit.
    ///
    /// # Safety
    /// Both ranges are valid and apart. Nothing else writes the one or uses the other meanwhile.
    pub(crate) unsafe fn apply(
        self,
        from: HostRows,
        elements: Range<usize>,
        to: HostRows,
        first: usize,
    ) -> Result<(), Error> {
        let _inside = self.cast.map(|_| (InHostFunction::enter(), StandardFloats::enter()));
        let mut done = 0;
        while done < elements.len() {
            let (source, readable) = from.run_at(elements.start + done, self.from_size);
            let (target, writable) = to.run_at(first + done, self.to_size);
            let count = readable.min(writable).min(elements.len() - done);
            // SAFETY: `count` elements lie in one row on either side.
            unsafe {
                match self.cast {
                    Some(Cast { run, .. }) => catch_unwind(|| run(source, target, count))
                        .map_err(|panic| Error::from_panic(panic).about("a conversion failed"))?
                        .map_err(|at| self.refusal(elements.start + done + at))?,
                    None => self.stores.copy(source, target, count),
                }
            }
            done += count;
        }
        Ok(())
    }
}
