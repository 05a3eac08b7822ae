//! Transfers with types that are known only at run time: with the host's rows, and converting.

use crate::memory::HasRegion;
use crate::transfer::{Conversion, HostRows, require_same_shape};
use crate::{DynBuffer, DynType, Error, Queue, Result};

/// Rows of the host's ordinary memory, for [`DynBuffer::write`] and [`DynBuffer::read`].
///
/// ```
/// use ucl::{DynBuffer, DynType, HostElements, MemoryKind};
///
/// let queue = ucl::open_default()?.queue()?;
/// let mut rows = [[1.5_f64, 9.0], [2.5, 9.0]];
/// let column = HostElements::new(rows.as_mut_ptr().cast(), DynType::of::<f64>(), [2, 1], 2)?;
/// let x = DynBuffer::zeros(&queue, MemoryKind::Device, DynType::of::<u8>(), 2)?;
/// // SAFETY: the column lies in `rows`.
/// unsafe { x.write(&queue, column.converting())? };
/// assert_eq!(queue.download(&x)?, [1, 2]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct HostElements {
    rows: HostRows,
    shape: (usize, usize),
    element: DynType,
    /// The bytes from its first to just past its last.
    extent: usize,
    conversion: fn(DynType, DynType) -> Result<Conversion>,
}

impl HostElements {
    /// Rows that start `pitch` elements apart.
    pub fn new(
        start: *mut u8,
        element: DynType,
        [rows, columns]: [usize; 2],
        pitch: usize,
    ) -> Result<Self> {
        let size = element.size();
        let len = rows.saturating_sub(1).saturating_mul(pitch).saturating_add(columns);
        let extent = if rows == 0 || columns == 0 { 0 } else { len.saturating_mul(size) };
        let why = match extent {
            0 => None,
            _ if start.is_null() => Some("at a null address".into()),
            _ if pitch < columns => Some(format!("with a pitch of {pitch}")),
            _ if isize::try_from(extent).is_err() => Some(format!("of {size} bytes")),
            _ => None,
        };
        if let Some(why) = why {
            let message = format!("the host cannot have {rows} x {columns} elements {why}");
            return Err(Error::invalid(message));
        }
        let mut host = HostRows::line(start, extent);
        if extent > 0 && rows > 1 && pitch > columns {
            (host.width, host.pitch) = (columns * size, pitch * size);
        }
        let conversion = |from: DynType, to| from.require_copy_to(to).map(|()| Conversion::PLAIN);
        Ok(Self { rows: host, shape: (rows, columns), element, extent, conversion })
    }

    /// Lets the buffer have another type, as in [`DynBuffer::convert_to`].
    #[inline]
    #[must_use]
    pub fn converting(self) -> Self {
        Self { conversion: Conversion::between_types, ..self }
    }

    fn require_apart_from(&self, buffer: &DynBuffer) -> Result<()> {
        let Some(pinned) = buffer.host_address() else { return Ok(()) };
        let (start, end) = (pinned.addr(), pinned.addr() + buffer.region().extent());
        if start.max(self.rows.address) < end.min(self.rows.address.saturating_add(self.extent)) {
            return Err(Error::invalid("the host's elements overlap the pinned buffer itself"));
        }
        Ok(())
    }
}

impl DynBuffer {
    /// [`Queue::write`]. Shapes match as in [`Queue::copy`].
    ///
    /// # Safety
    /// The elements of `from` are valid, and nothing writes them during the call.
    pub unsafe fn write(&self, queue: &Queue, from: HostElements) -> Result<()> {
        let conversion = (from.conversion)(from.element, self.element())?;
        require_same_shape([from.shape, (self.rows(), self.columns())])?;
        from.require_apart_from(self)?;
        // SAFETY: the caller's promise, and there is an element for each.
        unsafe { queue.write_rows(from.rows, self.region(), conversion) }
    }

    /// [`Queue::read`]. Shapes match as in [`Queue::copy`].
    ///
    /// # Safety
    /// The elements of `to` can be written, and nothing else uses them during the call.
    pub unsafe fn read(&self, queue: &Queue, to: HostElements) -> Result<()> {
        let conversion = (to.conversion)(self.element(), to.element)?;
        require_same_shape([(self.rows(), self.columns()), to.shape])?;
        to.require_apart_from(self)?;
        // SAFETY: the caller's promise, and there is room for each.
        unsafe { queue.read_rows(self.region(), to.rows, conversion) }
    }

    /// [`Queue::copy_cast`], between any two numbers but `half`, or between vectors of `f32` and `f64`.
    #[inline]
    pub fn convert_to(&self, queue: &Queue, to: &Self) -> Result<()> {
        let conversion = Conversion::between_types(self.element(), to.element())?;
        require_same_shape([self, to].map(|side| (side.rows(), side.columns())))?;
        self.region().require_apart(to.region())?;
        queue.convert_region(self.region(), to.region(), conversion)
    }
}
