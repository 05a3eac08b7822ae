//! The options that describe a launch, and putting its arguments on a device.

use std::ffi::OsString;

use anyhow::{Context, Result, bail, ensure};
use ucl::npy::array::Array;
use ucl::{
    BoundKernel, Buffer, DataType, DynArg, DynBuffer, DynImage, Kernel, MemoryKind, Null,
    ParameterKind, Queue, Shape, TypeLayout,
};

use crate::data::{
    Argument, Elements, Image, Input, assign, input_of, name_of, parse_all, position_of,
};
use crate::sizes::{Formulas, Macros, formulas, with_extent};

const ARGUMENTS: &str = "\
One for each parameter, in order or by name, as in nx=64:
  2.5  -3  [1,2,3,4]   a number, or a vector's lanes
  [1,2,3]  zeros:N     a buffer
  x.npy                a buffer from a NumPy file
  like:x.npy           zeros of its type and shape
  all.npz              every parameter for which it has an array; all.npz:x is one array
  local:N              local memory for N elements
  null                 a null pointer
  [[1,2],[3,4]]        an image, in any form that a buffer has: height, width, perhaps channels
  linear,repeat,normalized   a sampler
  image2d,linear:x.npy a texture object of CUDA C++; also texture: and surface2d:
The type comes from the kernel, or from a prefix that is then checked: f32:2.5, u32:zeros:8
Each N, here and in the options, may depend on macros: --cover 4096/PER, local:TILE*TILE";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("items").required(true))]
pub struct LaunchOptions {
    /// The kernel's name
    pub kernel: String,

    #[arg(value_name = "ARG", help = ARGUMENTS)]
    arguments: Vec<OsString>,

    /// Run exactly this many items
    #[arg(long, group = "items", value_name = "N[,M[,K]]", value_parser = formulas)]
    size: Option<Formulas>,

    /// Run at least this many items, rounded up to whole blocks
    #[arg(long, group = "items", value_name = "N[,M[,K]]", value_parser = formulas)]
    cover: Option<Formulas>,

    /// The global id of the first item
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = formulas)]
    offset: Option<Formulas>,
}

impl LaunchOptions {
    /// The items, with no block.
    pub fn shape(&self, macros: Macros<'_>) -> Result<Shape> {
        let exactly = |formula: &str| macros.evaluate_exactly(formula);
        let shape = match (&self.size, &self.cover) {
            (Some(size), _) => with_extent!(size.lengths(exactly)?, |items| Shape::exact(items)),
            (None, cover) => {
                let cover = cover.as_ref().context("give --size or --cover")?;
                with_extent!(cover.lengths(|it| macros.evaluate(it))?, |items| Shape::covering(
                    items
                ))
            }
        };
        let Some(offset) = &self.offset else { return Ok(shape) };
        Ok(with_extent!(offset.lengths(exactly)?, |first| shape.offset(first)))
    }

    /// Uploads the arguments, and binds them and the shape to `kernel`.
    pub fn prepare(&self, kernel: &Kernel, queue: &Queue, macros: Macros<'_>) -> Result<Launch> {
        let (mut bound, signature) = (kernel.bind(), kernel.signature());
        bound.set_shape(self.shape(macros)?);
        let (texts, mut held) = (assign(&self.arguments, signature)?, Vec::new());
        let most_bytes = kernel.device().info().max_allocation;
        let arguments = parse_all(&texts, signature, most_bytes, macros)?;
        for (index, argument) in arguments.into_iter().enumerate() {
            let parameter = signature.parameters.get(index);
            let is_input = parameter.is_some_and(|parameter| {
                parameter.read_only == Some(true) || parameter.kind == ParameterKind::Constant
            });
            match argument {
                Argument::Null => bound.add_arg(Null)?,
                Argument::Sampler(sampler) => bound.add_arg(sampler)?,
                Argument::Image(Image { form, mut array, size, texel }) => {
                    let bytes = std::mem::take(&mut array.bytes);
                    let image = if form.is_texture {
                        let mut line = DynBuffer::zeros(queue, MemoryKind::Device, texel, size[0])?;
                        queue.write(&bytes, &mut line)?;
                        line.texture()?
                    } else {
                        DynImage::new(queue, &size, texel, &bytes)?
                    };
                    bound.add_arg(match form.sampler {
                        Some(sampler) => image.sampled(sampler),
                        None if form.is_written => image.arg_mut(),
                        None => image.arg(),
                    })?;
                    let data = Elements { array, element: texel.data_type() };
                    let is_written = form.is_written;
                    held.push(Held { index, data, memory: Memory::Image(image), is_written });
                    continue;
                }
                Argument::Local { element, count } => {
                    bound.add_arg(checked(DynArg::local(count, element)?, element))?
                }
                Argument::Value(value) => bound.add_arg(checked(
                    DynArg::value(&value.kernel_bytes(), value.element)?,
                    value.element,
                ))?,
                Argument::Buffer(mut data) => {
                    let mut buffer = queue.upload(&data.kernel_bytes())?;
                    let is_written = !is_input;
                    pass(&mut buffer, data.element, is_written, |it| bound.add_arg(it).map(drop))?;
                    data.array.bytes = Vec::new();
                    held.push(Held { index, data, memory: Memory::Buffer(buffer), is_written });
                    continue;
                }
            };
        }
        let inputs = texts.iter().enumerate();
        let inputs =
            inputs.map(|(index, text)| input_of(text, &name_of(signature, index))).collect();
        Ok(Launch { bound, inputs, held })
    }
}

/// Lets `set` bind a buffer of `element`s.
fn pass<T>(
    buffer: &mut Buffer<u8>,
    element: DataType,
    is_written: bool,
    set: impl FnOnce(DynArg<'_>) -> ucl::Result<T>,
) -> ucl::Result<T> {
    match is_written {
        true => set(checked(DynArg::view_mut(&mut buffer.view_mut(), element)?, element)),
        false => set(checked(DynArg::view(&buffer.view(), element)?, element)),
    }
}

/// Structs were made for the kernel's fields as they were read. The library checks all else.
fn checked(argument: DynArg<'_>, element: DataType) -> DynArg<'_> {
    if matches!(element, DataType::Record { .. }) { argument.cast() } else { argument }
}

/// A kernel that is ready to run.
pub struct Launch {
    pub bound: BoundKernel,
    /// The file that each argument came from, if it did.
    pub inputs: Vec<Option<Input>>,
    held: Vec<Held>,
}

/// An argument in the device's memory.
struct Held {
    index: usize,
    /// Its form, with no bytes.
    data: Elements,
    memory: Memory,
    is_written: bool,
}

enum Memory {
    Buffer(Buffer<u8>),
    Image(DynImage),
}

/// A buffer that a kernel may have written.
pub struct Output {
    /// Its position among the arguments, from 0.
    pub index: usize,
    pub name: Option<String>,
    pub array: Array,
    /// The fields of its structs, where the program tells them.
    pub layout: Option<TypeLayout>,
}

impl Launch {
    /// The positions of the buffers that it may write.
    pub fn output_positions(&self) -> impl Iterator<Item = usize> {
        self.held.iter().filter(|held| held.is_written).map(|held| held.index)
    }

    /// Finds the buffers that `--swap` names, for [`Launch::swap`].
    pub fn pair(&self, names: &str) -> Result<[usize; 2]> {
        let (first, second) = names.split_once(',').context("give two names, such as `old,new`")?;
        let find = |name: &str| {
            let index = position_of(self.bound.kernel().signature(), name.trim())?;
            let place = self.held.iter().position(|held| held.index == index);
            match place.map(|place| (place, &self.held[place])) {
                Some((place, Held { memory: Memory::Buffer(buffer), data, .. })) => {
                    Ok((place, (buffer.len(), data.element)))
                }
                _ => bail!("`{name}` is not a buffer"),
            }
        };
        let (first, second) = (find(first)?, find(second)?);
        ensure!(first.0 != second.0, "give two different buffers");
        ensure!(first.1 == second.1, "the two buffers differ in type or length");
        Ok([first.0, second.0])
    }

    /// Gives each of two parameters the other's buffer.
    pub fn swap(&mut self, pair: [usize; 2]) -> Result<()> {
        let [first, second] = self.held.get_disjoint_mut(pair)?;
        std::mem::swap(&mut first.memory, &mut second.memory);
        for Held { index, data, memory, is_written } in [first, second] {
            if let Memory::Buffer(buffer) = memory {
                pass(buffer, data.element, *is_written, |it| {
                    self.bound.set_arg(*index, it).map(drop)
                })?;
            }
        }
        Ok(())
    }

    pub fn download(self, queue: &Queue) -> Result<Vec<Output>> {
        let parameters = &self.bound.kernel().signature().parameters;
        let download = |Held { index, mut data, memory, .. }| {
            data.set_kernel_bytes(match memory {
                Memory::Buffer(buffer) => queue.download(&buffer)?,
                Memory::Image(image) => image.download(queue)?,
            });
            let name = parameters.get(index).and_then(|parameter| parameter.name.clone());
            let layout = parameters.get(index).and_then(|parameter| parameter.layout.clone());
            let layout = layout.filter(|layout| !layout.is_opaque());
            Ok(Output { index, name, array: data.array, layout })
        };
        self.held.into_iter().filter(|held| held.is_written).map(download).collect()
    }
}
