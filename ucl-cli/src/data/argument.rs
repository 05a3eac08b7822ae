//! From an argument's text to the data for a kernel's parameter.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap_lex::OsStrExt;
use ucl::npy::array::{Array, Grouping, byte_count, group, restride};
use ucl::npy::number::Number;
use ucl::{DataType, Detail, Parameter, ParameterKind, Sampler, Scalar, Signature, TypeLayout};

use super::file::{Input, ends_with};
use super::image::{self, Form, Image};
use super::names::name_of;
use super::number::{self, is_number, rounding};
use super::{list, records};
use crate::sizes::Macros;

const FORMS: &str = "a number, `[1,2,3]`, `zeros:N`, `FILE.npy`, `FILE.npz:NAME`, `like:FILE.npy`, `local:N` or `null`";

/// What is passed for one parameter. The library checks its type against the kernel's.
#[derive(Clone, Debug)]
pub enum Argument {
    Value(Elements),
    Buffer(Elements),
    Local { element: DataType, count: usize },
    Null,
    Image(Image),
    Sampler(Sampler),
}

/// An array, as whole elements of a kernel's type.
#[derive(Clone, Debug)]
pub struct Elements {
    pub array: Array,
    pub element: DataType,
}

impl Elements {
    /// The bytes of an element here and in a kernel, if they differ, as a `float3`'s do.
    fn padding(&self) -> Option<(usize, usize)> {
        let DataType::Number { scalar, lanes, size, .. } = self.element else { return None };
        Some((scalar.size() * lanes, size)).filter(|(packed, padded)| packed != padded)
    }

    pub fn kernel_bytes(&self) -> Cow<'_, [u8]> {
        match self.padding() {
            Some((packed, padded)) => restride(&self.array.bytes, packed, padded).into(),
            None => Cow::from(&self.array.bytes),
        }
    }

    pub fn set_kernel_bytes(&mut self, bytes: Vec<u8>) {
        self.array.bytes = match self.padding() {
            Some((packed, padded)) => restride(&bytes, padded, packed),
            None => bytes,
        };
    }
}

/// The arguments for a kernel, one from each text. Zeros past `most_bytes` are refused unmade.
pub fn parse_all(
    texts: &[&OsStr],
    signature: &Signature,
    most_bytes: u64,
    macros: Macros<'_>,
) -> Result<Vec<Argument>> {
    let (name, wanted) = (&signature.name, signature.parameters.len());
    let unknown = Parameter::new(ParameterKind::Value, DataType::Unknown, "unknown type");
    let parse = |(index, text): (usize, &&OsStr)| {
        let parameter = signature.parameters.get(index).unwrap_or(&unknown);
        let typed = signature.detail == Detail::Types && index < wanted;
        let place = || format!("kernel `{name}`: argument {} (`{parameter}`)", index + 1);
        let own_name = name_of(signature, index);
        let slot = Slot::new(text, (&own_name, parameter), typed, most_bytes, macros);
        let argument = match (Form::split(slot.text), Form::of(parameter)) {
            (Some((form, text)), _) => {
                form.and_then(|form| Slot { text, ..slot }.image(form, parameter))
            }
            (None, Some(form)) => slot.image(form, parameter),
            (None, None) => slot.argument(),
        };
        argument.with_context(place)
    };
    texts.iter().enumerate().map(parse).collect()
}

/// The file that the argument called `name` comes from, if it does.
pub fn input_of(argument: &OsStr, name: &str) -> Option<Input> {
    let text = split_prefix(argument).1;
    let text = Form::split(text).map_or(text, |it| it.1);
    Some(Input::new(split_like(text).1, name)).filter(|input| input.path.is_file())
}

/// Whether it starts with `like:`, unless that is part of a file's name, and the rest.
fn split_like(text: &OsStr) -> (bool, &OsStr) {
    let rest = text.strip_prefix("like:").filter(|_| !Path::new(text).exists());
    (rest.is_some(), rest.unwrap_or(text))
}

fn split_prefix(whole: &OsStr) -> (Option<Scalar>, &OsStr) {
    let prefixed = whole.split_once(":").and_then(|(name, rest)| {
        let named = |s: &&Scalar| name == s.rust_name() || name == s.kernel_name();
        Some((Some(*Scalar::ALL.iter().find(named)?), rest))
    });
    prefixed.unwrap_or((None, whole))
}

/// One argument's text, and what is known of its parameter.
struct Slot<'a> {
    text: &'a OsStr,
    /// Its array in an archive has this name.
    name: &'a str,
    prefix: Option<Scalar>,
    /// `None` where the program does not tell pointers from values.
    kind: Option<ParameterKind>,
    data: DataType,
    /// The fields of a struct, where the program tells them.
    layout: Option<&'a TypeLayout>,
    most_bytes: u64,
    macros: Macros<'a>,
}

impl<'a> Slot<'a> {
    fn new(
        whole: &'a OsStr,
        (name, parameter): (&'a str, &'a Parameter),
        typed: bool,
        most_bytes: u64,
        macros: Macros<'a>,
    ) -> Self {
        let (prefix, text) = split_prefix(whole);
        let told = typed || parameter.kind != ParameterKind::Value;
        // Untyped, a record may be just the bytes of a number or a pointer.
        let opaque = !told && matches!(parameter.data, DataType::Record { .. });
        let data = if opaque { DataType::Unknown } else { parameter.data };
        let layout = parameter.layout.as_ref().filter(|layout| !layout.is_opaque());
        let kind = told.then_some(parameter.kind);
        Self { text, name, prefix, kind, data, layout, most_bytes, macros }
    }

    fn argument(&self) -> Result<Argument> {
        use ParameterKind::{Constant, Global, Local, Value};
        let text = self.text.to_string_lossy();
        let text = text.trim();
        match (self.kind, text.strip_prefix("local:")) {
            (Some(Local) | None, Some(count)) => {
                let element =
                    if self.is_record() { self.data } else { self.element(self.scalar()?) };
                return Ok(Argument::Local { element, count: self.length(count)?.try_into()? });
            }
            (Some(Local), None) => bail!("give local memory as `local:N`, for N elements"),
            (_, Some(_)) => bail!("`local:N` is only for a `__local` pointer"),
            (Some(Value | Global | Constant) | None, None) => {}
            (Some(ParameterKind::Sampler), None) => {
                return image::sampler(text).map(Argument::Sampler);
            }
            _ => bail!("give an image, such as `f32:image2d:FILE.npy`"),
        }
        if text == "null" {
            return Ok(Argument::Null);
        }
        if is_number(text) {
            ensure!(
                matches!(self.kind, Some(Value) | None),
                "it takes a buffer, such as `[{text}]`, `zeros:N` or `FILE.npy`, not a number"
            );
            return self.value(self.list(&[text], vec![1], || self.number_type(text))?);
        }
        let array = self.array(text)?;
        let is_one = array.shape.is_empty();
        let is_archived = || Input::new(self.text, self.name).member.is_some();
        if !self.kind.map_or_else(|| is_one && is_archived(), |kind| kind == Value) {
            return Ok(Argument::Buffer(self.elements(array)?));
        }
        ensure!(
            is_one || self.lanes() > 1 || self.is_record() || self.data == DataType::Unknown,
            "it takes a number, not a buffer"
        );
        self.value(array)
    }

    fn image(self, form: Form, parameter: &Parameter) -> Result<Argument> {
        let data =
            parameter.read_as.first().map_or(DataType::Unknown, |&it| DataType::number(it, 1));
        let array =
            Self { data, layout: None, ..self }.array(self.text.to_string_lossy().trim())?;
        form.image(array).map(Argument::Image)
    }

    fn array(&self, text: &str) -> Result<Array> {
        let (is_like, file) = split_like(self.text);
        let input = Input::new(file, self.name);
        let is_file = is_like || input.member.is_some() || ends_with(&input.path, "npy");
        if let Some(lengths) = text.strip_prefix("zeros:").filter(|_| !is_file) {
            self.zeros(lengths)
        } else if text.starts_with('[') && !is_file {
            let (items, shape) = list::split(text)?;
            self.list(&items, shape, || self.scalar())
        } else if is_file || input.path.exists() {
            let stored = input.open()?;
            let array = if is_like { stored.zeros(self.most_bytes) } else { stored.array() }?;
            self.convert(array).with_context(|| input.to_string())
        } else {
            bail!("`{text}` is none of {FORMS}, with or without a type such as `f32:` in front")
        }
    }

    fn zeros(&self, lengths: &str) -> Result<Array> {
        ensure!(
            !lengths.starts_with("0x"),
            "write the length in decimal, or an empty shape as `0,N`"
        );
        // An `x` may also be part of a macro's name.
        let has_macros = lengths.contains(|c: char| c != 'x' && (c.is_alphabetic() || c == '_'));
        let lengths = lengths.split(|c| c == ',' || (c == 'x' && !has_macros));
        let mut shape = lengths.map(|it| self.length(it)).collect::<Result<Vec<_>>>()?;
        let (scalar, each) = match (self.data, self.prefix) {
            (DataType::Record { size, .. }, prefix) => {
                let scalar = prefix.unwrap_or(Scalar::U8);
                ensure!(size % scalar.size() == 0, "the struct has {size} bytes; drop the prefix");
                if let Some(layout) = self.layout.filter(|_| scalar != Scalar::U8) {
                    records::require_scalar(layout, scalar)?;
                }
                (scalar, size / scalar.size())
            }
            _ => (self.scalar()?, self.lanes()),
        };
        let (bytes, most) = (byte_count(&shape, each * scalar.size())? as u64, self.most_bytes);
        ensure!(
            bytes <= most,
            "{bytes} bytes are too large for the device, which allocates {most} at most"
        );
        if let (Some(layout), None) = (self.layout, self.prefix) {
            return records::zeros(layout, shape);
        }
        shape.extend((each != 1).then_some(each as u64));
        Ok(Array::zeros(scalar, shape)?)
    }

    fn list(
        &self,
        items: &[&str],
        shape: Vec<u64>,
        scalar: impl Fn() -> Result<Scalar>,
    ) -> Result<Array> {
        if let (Some(layout), None) = (self.layout, self.prefix) {
            return records::parse(items, &shape, layout);
        }
        let (scalar, mut bytes) = (scalar()?, Vec::new());
        for item in items {
            number::append(item, scalar, &mut bytes)?;
        }
        let lanes = self.lanes() as u64;
        let shape = match shape[..] {
            [count] if lanes > 1 && count.is_multiple_of(lanes) => vec![count / lanes, lanes],
            _ => shape,
        };
        self.convert(Array { scalar, bytes, shape, grouping: Grouping::Scalars })
    }

    fn convert(&self, array: Array) -> Result<Array> {
        let wanted = self.prefix.or(self.declared());
        if array.grouping == Grouping::Complex {
            let is_real = |scalar| matches!(scalar, None | Some(Scalar::F32 | Scalar::F64));
            let fields = self.layout.map(TypeLayout::numbers).unwrap_or_default();
            ensure!(
                (self.lanes() == 2 || self.declared().is_none())
                    && is_real(wanted)
                    && fields.iter().all(|it| is_real(it.scalar)),
                "it holds complex numbers, which suit only `float2` and `double2`"
            );
        }
        if let Some(layout) = self.layout {
            return records::convert(array, layout, self.prefix);
        }
        if let Grouping::Records(dtype) = &array.grouping {
            ensure!(wanted.is_none(), "it has a structured dtype; save one field of it");
            if let (DataType::Record { size, .. }, item) = (self.data, dtype.layout.size()) {
                ensure!(
                    item == size,
                    "its items have {item} bytes, but the struct has {size}; see `align=True` of `numpy.dtype`"
                );
            }
        }
        ensure!(
            !self.is_record() || wanted.is_some() || array.scalar == Scalar::U8,
            "the program does not tell the struct's fields; put their type, such as `f32:`, in front"
        );
        let scalar = wanted.unwrap_or(array.scalar);
        if self.kind != Some(ParameterKind::Value) || self.is_record() {
            return Ok(array.convert(scalar, rounding(self.prefix.is_some()))?);
        }
        // A value is rounded as it would be on the command line.
        let value = array.clone().convert(scalar, rounding(true))?;
        for (given, got) in array.numbers().zip(value.numbers()) {
            let vanishes = got.to_f64() == 0.0 && given.to_f64() != 0.0;
            ensure!(!vanishes, "{given} is too small for `{}`", scalar.kernel_name());
        }
        Ok(value)
    }

    fn value(&self, array: Array) -> Result<Argument> {
        let (count, lanes, bytes) = (array.count(), self.lanes(), array.bytes.len());
        ensure!(
            self.declared().is_none() || count == lanes,
            "it takes a list of {lanes} numbers, but got {count}"
        );
        let element = match self.data {
            DataType::Record { align, .. } => DataType::Record { size: bytes, align },
            DataType::Unknown if count != 1 => DataType::Record { size: bytes, align: 1 },
            _ => self.element(array.scalar),
        };
        Ok(Argument::Value(Elements { array, element }))
    }

    fn elements(&self, array: Array) -> Result<Elements> {
        let bytes = array.bytes.len();
        group(&array.axes(), self.lanes(), "vector")?;
        let element = match self.data {
            DataType::Record { size, .. } => {
                ensure!(
                    bytes.checked_rem(size) == Some(0),
                    "{bytes} bytes are not whole structs of {size}"
                );
                self.data
            }
            _ => self.element(array.scalar),
        };
        Ok(Elements { array, element })
    }

    /// The parameter's own type of element, but made of `scalar`.
    fn element(&self, scalar: Scalar) -> DataType {
        if self.declared() == Some(scalar) {
            self.data
        } else {
            DataType::number(scalar, self.lanes())
        }
    }

    fn declared(&self) -> Option<Scalar> {
        if let DataType::Number { scalar, .. } = self.data { Some(scalar) } else { None }
    }

    fn lanes(&self) -> usize {
        if let DataType::Number { lanes, .. } = self.data { lanes } else { 1 }
    }

    fn is_record(&self) -> bool {
        matches!(self.data, DataType::Record { .. })
    }

    fn scalar(&self) -> Result<Scalar> {
        let scalar = self.prefix.or(self.declared());
        scalar.context(
            "the program does not tell the type of its numbers; put one such as `f32:` in front",
        )
    }

    /// Where only a width is known, as in PTX, an integer's sign settles its type.
    fn number_type(&self, text: &str) -> Result<Scalar> {
        let (DataType::Word { size }, None, Ok(Number::Integer(value))) =
            (self.data, self.prefix, number::parse(text, Scalar::I64))
        else {
            return self.scalar();
        };
        let letter = if value < 0 { 'i' } else { 'u' };
        let fits = |s: &&Scalar| s.size() == size && s.rust_name().starts_with(letter);
        Scalar::ALL.iter().find(fits).map_or_else(|| self.scalar(), |scalar| Ok(*scalar))
    }

    fn length(&self, text: &str) -> Result<u64> {
        let length = self.macros.evaluate(text).context("give a number of elements")?;
        Ok(length as u64)
    }
}
