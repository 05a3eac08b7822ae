//! Building and launching the two kernels.

use super::problem::Sample;
use crate::{
    Buffer, Device, DynArg, DynType, Kernel, Language, Null, Pod, Queue, Result, Shape, Source,
    Submit, View, ViewMut,
};

/// One of the programs, each with one kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Code {
    /// The largest `radix` is 8 or 16. Unless it `is_general`, it takes only powers
    /// of two from 8 on, with fewer registers and instructions.
    Pass {
        radix: usize,
        is_general: bool,
    },
    Rearrange,
}

impl Code {
    /// How many elements an item loads at once.
    pub fn held(self) -> usize {
        if self == Self::Rearrange { 4 } else { 8 }
    }

    pub fn kernel(self, device: &Device, sample: Sample) -> Result<Kernel> {
        let (name, text, radix, is_general) = match self {
            Self::Pass { radix, is_general } => {
                ("pass", include_str!("pass.cl"), radix, is_general)
            }
            Self::Rearrange => ("rearrange", include_str!("rearrange.cl"), 0, true),
        };
        let source = || {
            let real = if sample.is_double { "double" } else { "float" };
            let macros = [
                format!("REAL {real}"),
                format!("COMPLEX {real}2"),
                format!("HELD {}", self.held()),
                format!("RADIX {radix}"),
                format!("GENERAL {}", u8::from(is_general)),
            ];
            let source = Source::from_text(macros.map(|it| format!("#define {it}\n")).concat());
            let source = source.embed("ucl/fft/common.cl", include_str!("common.cl"));
            let path = format!("ucl/fft/{name}.cl");
            Ok(source.embed(&path, text).file(&path).language(Language::Portable))
        };
        device.kept_program(&(self, sample.is_double), source)?.kernel(&format!("fft_{name}"))
    }
}

/// The bytes and type of a kernel's `layout`.
pub(super) fn layout<T: Pod>(layout: &T) -> Result<(Vec<u8>, DynType)> {
    Ok((bytemuck::bytes_of(layout).to_vec(), DynType::bytes(size_of::<T>())?))
}

/// Uploads complex numbers in the precision of `sample`.
pub(super) fn upload(queue: &Queue, sample: Sample, table: &[[f64; 2]]) -> Result<Buffer<u8>> {
    if sample.is_double {
        return queue.upload(bytemuck::cast_slice::<_, u8>(table));
    }
    let rounded: Vec<_> = table.as_flattened().iter().map(|&part| part as f32).collect();
    queue.upload(bytemuck::cast_slice::<_, u8>(&rounded))
}

/// What a launch has besides its input and output.
pub(super) struct Launch {
    pub kernel: Kernel,
    pub shape: Shape,
    pub sample: Sample,
    pub table: Option<Buffer<u8>>,
    /// A pass's places, and the complex numbers of its local memory.
    pub tile: Option<(Buffer<u16>, usize)>,
    pub layout: (Vec<u8>, DynType),
}

impl Launch {
    /// `factors` are the kernel's `sign` and `scale`.
    ///
    /// # Safety
    /// The memory has the sizes in the layout, and is aligned for complex numbers.
    pub unsafe fn submit(
        &self,
        on: &impl Submit,
        from: Option<View<'_, u8>>,
        mut to: ViewMut<'_, u8>,
        factors: [f64; 3],
    ) -> Result<()> {
        let narrow = factors.map(|factor| factor as f32);
        let (real, pair, factors): (_, _, &[u8]) = match self.sample.is_double {
            true => (DynType::of::<f64>(), DynType::of::<[f64; 2]>(), bytemuck::bytes_of(&factors)),
            false => (DynType::of::<f32>(), DynType::of::<[f32; 2]>(), bytemuck::bytes_of(&narrow)),
        };
        fn input<'a>(view: &'a Option<View<'_, u8>>, real: DynType) -> Result<DynArg<'a>> {
            view.as_ref().map_or(Ok(Null.into()), |view| DynArg::view(view, real.data_type()))
        }
        let (table, (sign, scale)) =
            (self.table.as_ref().map(Buffer::view), factors.split_at(real.size()));
        let places = self.tile.as_ref().map(|tile| tile.0.view().cast::<u8>()).transpose()?;
        let mut args = smallvec::SmallVec::<[_; 8]>::from_slice(&[
            input(&from, real)?,
            DynArg::view_mut(&mut to, real.data_type())?,
            input(&table, real)?,
            DynArg::typed(sign, real)?,
            DynArg::typed(scale, pair)?,
        ]);
        if let Some((_, len)) = self.tile {
            args.extend([input(&places, DynType::of::<u16>())?, DynArg::typed_local(len, pair)]);
        }
        args.push(DynArg::typed(&self.layout.0, self.layout.1)?);
        // SAFETY: the tables suit the layout, and the caller vouches for the rest.
        unsafe { on.launch(&self.kernel, self.shape, &args[..]) }
    }
}
