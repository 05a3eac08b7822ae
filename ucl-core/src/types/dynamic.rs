//! An element's type, for code that learns it only at run time.

use std::borrow::Cow;
use std::fmt;
use std::sync::Mutex;

use bytemuck::Pod;

use super::element::{Element, Origin};
use crate::sync::lock;
use crate::{DataType, Error, Result, Scalar, TypeLayout};

/// What `T` is to a [`Buffer`](crate::Buffer), as a value. Launches check it as they would check `T`.
///
/// Two are equal if they have the same numbers in the same places.
#[derive(Clone, Copy)]
pub struct DynType(pub(crate) Element);

impl DynType {
    /// That of `T`.
    #[inline]
    pub fn of<T: Pod>() -> Self {
        Self(Element::of::<T>())
    }

    /// One number.
    #[inline]
    pub const fn scalar(scalar: Scalar) -> Self {
        Self(Element { number: Some((scalar, 1)), size: scalar.size(), origin: Origin::Data })
    }

    /// A number or vector with OpenCL's layout, in which 3 lanes take the room of 4.
    pub fn vector(scalar: Scalar, lanes: usize) -> Result<Self> {
        if !matches!(lanes, 1..=4 | 8 | 16) {
            let message = format!("a vector has 2, 3, 4, 8 or 16 lanes, not {lanes}");
            return Err(Error::invalid(message));
        }
        Self::new(&TypeLayout::Plain(DataType::number(scalar, lanes)))
    }

    /// Any type. The process keeps one copy of each struct's layout, which this has to search for,
    /// so keep the result.
    pub fn new(layout: &TypeLayout) -> Result<Self> {
        static KEPT: Mutex<Vec<&TypeLayout>> = Mutex::new(Vec::new());
        layout.check().map_err(|why| Error::invalid(format!("the type is impossible: {why}")))?;
        if let TypeLayout::Plain(data) = layout
            && let Some(element) = Element::from_data_type(*data)
        {
            return Ok(Self(element));
        }
        let mut all = lock(&KEPT);
        let kept = all.iter().copied().find(|kept| *kept == layout).unwrap_or_else(|| {
            let kept = &*Box::leak(Box::new(layout.clone()));
            all.push(kept);
            kept
        });
        Ok(Self(Element { number: None, size: layout.size(), origin: Origin::Described(kept) }))
    }

    /// So many bytes, which kernels read as their own type, as with [`Cast`](crate::Cast).
    pub fn bytes(size: usize) -> Result<Self> {
        let Self(element) = Self::new(&TypeLayout::Plain(DataType::Record { size, align: 1 }))?;
        Ok(Self(Element { origin: Origin::Cast, ..element }))
    }

    /// Its size in bytes.
    #[inline]
    pub fn size(self) -> usize {
        self.0.size
    }

    /// What kernels take it for.
    pub fn data_type(self) -> DataType {
        self.0.data_type()
    }

    /// Its fields, to any depth.
    pub fn layout(self) -> Cow<'static, TypeLayout> {
        self.0.layout()
    }

    /// Its scalar, if it is one number.
    #[inline]
    pub fn as_scalar(self) -> Option<Scalar> {
        self.0.number.filter(|&(_, lanes)| lanes == 1).map(|it| it.0)
    }

    /// An error unless `bytes` are one value of it.
    #[inline]
    pub(crate) fn require_one(self, bytes: &[u8]) -> Result<()> {
        if bytes.len() != self.size() {
            return Err(Error::invalid(format!("{} bytes are not one `{self}`", bytes.len())));
        }
        Ok(())
    }

    /// An error unless its values fill `bytes`.
    pub(crate) fn require_whole(self, bytes: usize) -> Result<()> {
        if !bytes.is_multiple_of(self.size()) {
            let message = format!("{bytes} bytes are not a whole number of `{self}`");
            return Err(Error::invalid(message));
        }
        Ok(())
    }

    /// An error unless a copy keeps the meaning of its values. Plain bytes suit any type of their size.
    pub(crate) fn require_copy_to(self, to: Self) -> Result<()> {
        let why = match (self.0.number, to.0.number) {
            _ if self.size() != to.size() => "",
            _ if self.0.is_cast() || to.0.is_cast() => return Ok(()),
            (Some(from), Some(to)) if from == to => return Ok(()),
            (Some(_), Some(_)) => "",
            _ if self.0.key().is_some() && self.0.key() == to.0.key() => return Ok(()),
            _ if self.layout().suits(&to.layout()).is_ok() => return Ok(()),
            _ => ", whose fields differ",
        };
        Err(Error::invalid(format!("cannot copy `{self}` into `{to}`{why}; convert it first")))
    }
}

impl PartialEq for DynType {
    fn eq(&self, other: &Self) -> bool {
        let is_same = match (self.0.number, other.0.number) {
            (Some(mine), Some(theirs)) => mine == theirs,
            _ => self.layout().numbers() == other.layout().numbers(),
        };
        is_same && self.size() == other.size()
    }
}

impl fmt::Display for DynType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for DynType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DynType({self})")
    }
}
