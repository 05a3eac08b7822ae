//! The options that describe a launch, and putting its arguments on a device.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use ucl::{
    BoundKernel, Buffer, DataType, DynArg, DynBuffer, DynImage, Kernel, MemoryKind, Null,
    ParameterKind, Queue, Shape, TypeLayout,
};

use crate::data::{Argument, Array, Elements, Image, file_of, parse_all};

const ARGUMENTS: &str = "\
One for each parameter:
  2.5  -3  [1,2,3,4]   a number, or a vector's lanes
  [1,2,3]  zeros:N     a buffer
  x.npy                a buffer from a NumPy file
  local:N              local memory for N elements
  null                 a null pointer
  [[1,2],[3,4]]        an image, in any form that a buffer has: height, width, perhaps channels
  linear,repeat,normalized   a sampler
  image2d,linear:x.npy a texture object of CUDA C++; also texture: and surface2d:
The type comes from the kernel, or from a prefix that is then checked: f32:2.5, u32:zeros:8";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("items").required(true))]
pub struct LaunchOptions {
    /// The kernel's name
    pub kernel: String,

    #[arg(value_name = "ARG", help = ARGUMENTS)]
    arguments: Vec<OsString>,

    /// Run exactly this many items
    #[arg(long, group = "items", value_name = "N[,M[,K]]", value_parser = lengths)]
    size: Option<Lengths>,

    /// Run at least this many items, rounded up to whole blocks
    #[arg(long, group = "items", value_name = "N[,M[,K]]", value_parser = lengths)]
    cover: Option<Lengths>,

    /// The global id of the first item
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = lengths)]
    offset: Option<Lengths>,
}

#[derive(Clone, Copy)]
pub enum Lengths {
    One([usize; 1]),
    Two([usize; 2]),
    Three([usize; 3]),
}

/// Calls a function that takes any `ucl::Extent`.
macro_rules! with_extent {
    ($lengths:expr, |$extent:ident| $call:expr) => {
        match $lengths {
            Lengths::One($extent) => $call,
            Lengths::Two($extent) => $call,
            Lengths::Three($extent) => $call,
        }
    };
}

pub(crate) use with_extent;

pub fn lengths(text: &str) -> Result<Lengths, &'static str> {
    let parts: Result<Vec<usize>, _> = text.split(',').map(|part| part.trim().parse()).collect();
    match parts.as_deref() {
        Ok(&[x]) => Ok(Lengths::One([x])),
        Ok(&[x, y]) => Ok(Lengths::Two([x, y])),
        Ok(&[x, y, z]) => Ok(Lengths::Three([x, y, z])),
        _ => Err("give one to three whole numbers with commas between them, such as 640,480"),
    }
}

impl LaunchOptions {
    /// The items, with no block.
    pub fn shape(&self) -> Shape {
        let cover = self.cover.unwrap_or(Lengths::One([0]));
        let shape = match self.size {
            Some(size) => with_extent!(size, |items| Shape::exact(items)),
            None => with_extent!(cover, |items| Shape::covering(items)),
        };
        self.offset.map_or(shape, |offset| with_extent!(offset, |first| shape.offset(first)))
    }

    /// The file that each argument names, if it does.
    pub fn files(&self) -> Vec<Option<&Path>> {
        self.arguments.iter().map(|argument| file_of(argument)).collect()
    }

    /// Uploads the arguments, and binds them and the shape to `kernel`.
    pub fn prepare(&self, kernel: &Kernel, queue: &Queue) -> Result<Launch> {
        let mut bound = kernel.bind();
        bound.set_shape(self.shape());
        let mut written = Vec::new();
        let most_bytes = kernel.device().info().max_allocation;
        let arguments = parse_all(&self.arguments, kernel.signature(), most_bytes)?;
        for (index, argument) in arguments.into_iter().enumerate() {
            let parameter = kernel.signature().parameters.get(index);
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
                    written.extend(form.is_written.then_some((index, data, Written::Image(image))));
                    continue;
                }
                Argument::Local { element, count } => {
                    bound.add_arg(checked(DynArg::local(count, element)?, element))?
                }
                Argument::Value(value) => bound.add_arg(checked(
                    DynArg::value(&value.kernel_bytes(), value.element)?,
                    value.element,
                ))?,
                Argument::Buffer(data) if is_input => {
                    let buffer = queue.upload(&data.kernel_bytes())?;
                    bound.add_arg(checked(
                        DynArg::view(&buffer.view(), data.element)?,
                        data.element,
                    ))?
                }
                Argument::Buffer(mut data) => {
                    let mut buffer = queue.upload(&data.kernel_bytes())?;
                    bound.add_arg(checked(
                        DynArg::view_mut(&mut buffer.view_mut(), data.element)?,
                        data.element,
                    ))?;
                    data.array.bytes = Vec::new();
                    written.push((index, data, Written::Buffer(buffer)));
                    continue;
                }
            };
        }
        Ok(Launch { bound, written })
    }
}

/// Structs were made for the kernel's fields as they were read. The library checks all else.
fn checked(argument: DynArg<'_>, element: DataType) -> DynArg<'_> {
    if matches!(element, DataType::Record { .. }) { argument.cast() } else { argument }
}

/// A kernel that is ready to run.
pub struct Launch {
    pub bound: BoundKernel,
    /// The buffers and images that it may write, with their positions and forms.
    written: Vec<(usize, Elements, Written)>,
}

enum Written {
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
        self.written.iter().map(|written| written.0)
    }

    pub fn download(self, queue: &Queue) -> Result<Vec<Output>> {
        let parameters = &self.bound.kernel().signature().parameters;
        let download = |(index, mut data, written): (usize, Elements, Written)| {
            data.set_kernel_bytes(match written {
                Written::Buffer(buffer) => queue.download(&buffer)?,
                Written::Image(image) => image.download(queue)?,
            });
            let name = parameters.get(index).and_then(|parameter| parameter.name.clone());
            let layout = parameters.get(index).and_then(|parameter| parameter.layout.clone());
            let layout = layout.filter(|layout| !layout.is_opaque());
            Ok(Output { index, name, array: data.array, layout })
        };
        self.written.into_iter().map(download).collect()
    }
}
