//! Arguments that Python has converted already.

use pyo3::prelude::*;
use ucl::{Addressing, DynArg, DynBuffer, DynImage, DynType, Null, Parameter, Sampler};

use crate::error::{Result, choose};
use crate::types::Type;

#[pyclass(frozen, subclass, module = "ucl._ucl")]
pub struct Argument(Kind);

#[derive(Clone)]
enum Kind {
    Null,
    Value(Vec<u8>, DynType),
    /// With whether it is written, unless the parameter tells.
    Buffer(DynBuffer, Option<bool>),
    /// With the type of its elements, unless the parameter tells.
    Local(usize, Option<DynType>),
    Image(DynImage),
    /// CUDA's texture object or, with no sampler, its surface object.
    Object(DynImage, Option<Sampler>),
    Sampler(Sampler),
}

impl Argument {
    pub fn of_buffer(buffer: DynBuffer, is_written: Option<bool>) -> Self {
        Self(Kind::Buffer(buffer, is_written))
    }

    /// Whether another library may have a part in it.
    pub fn has_memory(&self) -> bool {
        matches!(self.0, Kind::Buffer(..) | Kind::Image(_))
    }

    pub fn image(&self) -> ucl::Result<&DynImage> {
        let Kind::Image(image) = &self.0 else { return Err(wrong("it is no image")) };
        Ok(image)
    }

    pub fn arg(&self, parameter: Option<&Parameter>) -> ucl::Result<DynArg<'_>> {
        Ok(match &self.0 {
            Kind::Null => Null.into(),
            Kind::Value(bytes, element) => DynArg::typed(bytes, *element)?,
            Kind::Buffer(buffer, None) => buffer.arg_for(parameter),
            Kind::Buffer(buffer, Some(true)) => buffer.arg_mut(),
            Kind::Buffer(buffer, Some(false)) => buffer.arg(),
            Kind::Local(len, Some(element)) => DynArg::typed_local(*len, *element),
            Kind::Local(len, None) => match parameter {
                Some(parameter) if parameter.data.size().is_some() => {
                    DynArg::local(*len, parameter.data)?.cast()
                }
                _ => {
                    let message = "the kernel does not tell the type of its local memory; pass `ucl.Local(n, dtype)`";
                    return Err(wrong(message));
                }
            },
            Kind::Image(image) => image.arg_for(parameter),
            Kind::Object(image, Some(sampler)) => image.sampled(*sampler),
            Kind::Object(image, None) => image.arg_mut(),
            Kind::Sampler(sampler) => (*sampler).into(),
        })
    }

    pub fn all<'a>(
        all: &'a [Bound<'_, Self>],
        parameters: &[Parameter],
    ) -> ucl::Result<Vec<DynArg<'a>>> {
        all.iter().enumerate().map(|(index, it)| it.get().arg(parameters.get(index))).collect()
    }
}

fn wrong(message: &str) -> ucl::Error {
    ucl::Error::new(ucl::ErrorKind::Argument, message)
}

impl From<DynImage> for Argument {
    fn from(image: DynImage) -> Self {
        Self(Kind::Image(image))
    }
}

#[pymethods]
impl Argument {
    /// The same as `other`, or else a null pointer.
    #[new]
    fn new(other: Option<&Self>) -> Self {
        Self(other.map_or(Kind::Null, |other| other.0.clone()))
    }

    fn _object(&self, sampler: Option<&Self>) -> Result<Self> {
        let sampler = match sampler {
            Some(Self(Kind::Sampler(sampler))) => Some(*sampler),
            Some(_) => return Err(wrong("it takes a `ucl.Sampler`").into()),
            None => None,
        };
        Ok(Self(Kind::Object(self.image()?.clone(), sampler)))
    }

    #[staticmethod]
    fn _value(bytes: &[u8], element: &Type) -> Self {
        Self(Kind::Value(bytes.into(), element.0))
    }

    #[staticmethod]
    fn _local(len: usize, element: Option<&Type>) -> Self {
        Self(Kind::Local(len, element.map(|it| it.0)))
    }

    #[staticmethod]
    fn _sampler(filter: &str, outside: &str, is_normalized: bool) -> PyResult<Self> {
        use Addressing::{Border, ClampToEdge, Mirror, Repeat};
        let ways =
            [("edge", ClampToEdge), ("border", Border), ("repeat", Repeat), ("mirror", Mirror)];
        let addressing = choose("outside", outside, &ways)?;
        let filters =
            [("nearest", Sampler::nearest(addressing)), ("linear", Sampler::linear(addressing))];
        let sampler = choose("filter", filter, &filters)?;
        Ok(Self(Kind::Sampler(if is_normalized { sampler.normalized() } else { sampler })))
    }
}
