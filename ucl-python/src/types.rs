//! Element types, and Python's numbers as a kernel's.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyType};
use ucl::{CastTo, DataType, DynType, Field, Fields, MacroValue, Scalar, TypeLayout};

use crate::error::Result;

/// From here on, a `float` may be a neighbour of the integer that was meant.
const EXACT_FLOATS: f64 = (1_u64 << 53) as f64;

/// A type, and the layout that it was made of.
#[pyclass(frozen, module = "ucl._ucl")]
pub struct Type(pub DynType, TypeLayout);

impl Type {
    pub fn new(layout: TypeLayout) -> Result<Self> {
        Ok(Self(DynType::new(&layout)?, layout))
    }
}

#[pymethods]
impl Type {
    /// The number or vector of that name in the kernel language.
    #[staticmethod]
    fn named(name: &str) -> Result<Option<Self>> {
        DataType::from_kernel_name(name).map(|data| Self::new(TypeLayout::Plain(data))).transpose()
    }

    #[staticmethod]
    fn unchecked(size: usize) -> Result<Self> {
        let element = DynType::bytes(size)?;
        Ok(Self(element, element.layout().into_owned()))
    }

    #[staticmethod]
    fn record(
        name: String,
        size: usize,
        fields: Vec<(String, usize, PyRef<'_, Self>)>,
    ) -> Result<Self> {
        let field = |(name, offset, it): (_, _, PyRef<'_, Self>)| Field {
            name,
            offset,
            layout: it.1.clone(),
        };
        let fields = fields.into_iter().map(field).collect();
        Self::new(TypeLayout::Struct(Fields { name, size, align: 1, fields }))
    }

    /// Three of it as a vector, without the gap after them.
    fn packed(&self) -> Result<Self> {
        let scalar = self.0.as_scalar().ok_or_else(|| PyValueError::new_err("it is no number"))?;
        let (size, align) = (3 * scalar.size(), scalar.size());
        Self::new(TypeLayout::Plain(DataType::Number { scalar, lanes: 3, size, align }))
    }

    fn array(&self, len: usize) -> Result<Self> {
        Self::new(self.1.clone().array(len))
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    /// The name of its scalar and its lanes, if it is a number or a vector.
    #[getter]
    fn lanes(&self) -> Option<(&'static str, usize)> {
        let TypeLayout::Plain(DataType::Number { scalar, lanes, .. }) = self.1 else { return None };
        Some((scalar.kernel_name(), lanes))
    }

    /// The type and the number of its elements, if it is an array.
    #[getter]
    fn elements(&self) -> Result<Option<(Self, usize)>> {
        let TypeLayout::Array { element, len } = &self.1 else { return Ok(None) };
        Ok(Some((Self::new((**element).clone())?, *len)))
    }

    #[getter]
    fn fields(&self) -> Result<Vec<(String, usize, Self)>> {
        let TypeLayout::Struct(all) = &self.1 else { return Ok(Vec::new()) };
        let part = |it: &Field| Ok((it.name.clone(), it.offset, Self::new(it.layout.clone())?));
        all.fields.iter().map(part).collect()
    }

    /// Whether it is an integer of unknown sign, which is all that PTX tells.
    #[getter]
    fn is_word(&self) -> bool {
        matches!(self.1, TypeLayout::Plain(DataType::Word { .. }))
    }
}

/// The bytes of `value` as a `scalar`, at the start of the result, if it is a number that fits. A
/// fraction is rounded, but neither to zero nor to infinity.
#[inline]
pub fn convert(value: Borrowed<'_, '_, PyAny>, scalar: Scalar) -> Option<[u8; 8]> {
    static INTEGER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static FLOATING: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let is_numpys = |class: &PyOnceLock<Py<PyType>>, name| {
        class
            .import(value.py(), "numpy", name)
            .is_ok_and(|it| value.is_instance(it).unwrap_or(false))
    };
    let is_float = match () {
        () if value.is_instance_of::<PyInt>() => false,
        () if value.is_instance_of::<PyFloat>() || is_numpys(&FLOATING, "floating") => true,
        () => is_numpys(&INTEGER, "integer").then_some(false)?,
    };
    if scalar.is_float() {
        let number: f64 = value.extract().ok()?;
        let fits_single = CastTo::<f32>::fits(number) && (number as f32 != 0.0 || number == 0.0);
        return match scalar {
            Scalar::F64 => Some(number.to_ne_bytes()),
            Scalar::F32 if fits_single => Some(padded((number as f32).to_ne_bytes())),
            _ => None,
        };
    }
    let whole: i128 = if is_float {
        value.extract().ok().filter(|it: &f64| it.fract() == 0.0 && it.abs() < EXACT_FLOATS)?
            as i128
    } else {
        value
            .extract::<i64>()
            .map(i128::from)
            .or_else(|_| value.extract::<u64>().map(i128::from))
            .ok()?
    };
    macro_rules! narrow {
        ($($scalar:ident $integer:ty),*) => {
            match scalar {
                $(Scalar::$scalar => <$integer>::try_from(whole).ok().map(|it| padded(it.to_ne_bytes())),)*
                _ => None,
            }
        };
    }
    narrow!(I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64)
}

#[inline]
fn padded<const N: usize>(bytes: [u8; N]) -> [u8; 8] {
    let mut all = [0; 8];
    all[..N].copy_from_slice(&bytes);
    all
}

/// [`convert`], for Python.
#[pyfunction]
pub fn number(value: &Bound<'_, PyAny>, to: &Type) -> Option<Vec<u8>> {
    let scalar = to.0.as_scalar()?;
    convert(value.as_borrowed(), scalar).map(|bytes| bytes[..scalar.size()].to_vec())
}

/// A number as the text of a macro that keeps its type.
#[pyfunction]
pub fn spell(value: &Bound<'_, PyAny>, element: &Type) -> PyResult<String> {
    fn text(value: impl MacroValue) -> String {
        value.spell()
    }
    macro_rules! spell {
        ($($scalar:ident $number:ty),*) => {
            match element.0.as_scalar() {
                $(Some(Scalar::$scalar) => value.extract::<$number>().map(text),)*
                _ => Err(PyValueError::new_err(format!("a macro cannot be {value:?}"))),
            }
        };
    }
    spell!(I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64, F32 f32, F64 f64)
}
