//! How many items a launch runs, and in which blocks.

use std::fmt;

use crate::{DeviceInfo, Error, ErrorKind, Kernel, Result};

/// The block that the library aims for when it may choose.
const USUAL_BLOCK_ITEMS: usize = 256;

/// The width of such a block in two or three dimensions.
const USUAL_BLOCK_WIDTH: usize = 64;

mod sealed {
    pub trait Lengths {
        fn lengths(self) -> super::Size;
    }
}

/// A size in one to three dimensions: `n`, `[x, y]`, `(x, y, z)`. The first varies fastest.
pub trait Extent: sealed::Lengths + Sized {
    /// Its one to three lengths.
    fn axis_lengths(self) -> Vec<usize> {
        let Size { lengths, dimensions } = self.lengths();
        lengths[..dimensions].to_vec()
    }
}

impl<E: sealed::Lengths> Extent for E {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    lengths: [usize; 3],
    dimensions: usize,
}

macro_rules! extents {
    ($($extent:ty: $pattern:pat => $lengths:expr, $dimensions:literal;)*) => {$(
        impl sealed::Lengths for $extent {
            #[inline]
            fn lengths(self) -> Size {
                let $pattern = self;
                Size { lengths: $lengths, dimensions: $dimensions }
            }
        }
    )*};
}

extents! {
    usize: x => [x, 1, 1], 1;
    [usize; 1]: [x] => [x, 1, 1], 1;
    [usize; 2]: [x, y] => [x, y, 1], 2;
    [usize; 3]: lengths => lengths, 3;
    (usize, usize): (x, y) => [x, y, 1], 2;
    (usize, usize, usize): (x, y, z) => [x, y, z], 3;
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self.lengths[..self.dimensions]
                .iter()
                .map(usize::to_string)
                .collect::<Vec<_>>()
                .join(" x "),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Counting {
    Covering,
    Exact,
    Grid,
}

/// The items of a launch. It means the same on every backend, and one of no items does nothing.
///
/// With no [`Shape::block`], the block is the kernel's `reqd_work_group_size`, or else the library's
/// choice. A kernel that uses local memory or barriers depends on its block, so it has to be given one.
///
/// ```
/// use ucl::Shape;
///
/// let device = ucl::open_default()?;
/// let source = "__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }";
/// let add = device.program_from_text(source).build()?.kernel("add")?;
/// let queue = device.queue()?;
/// let mut x = queue.zeros::<i32>(8)?;
/// // SAFETY: no shape has more than 8 items.
/// unsafe {
///     queue.launch(&add, Shape::exact(3), (&mut x, 1))?;
///     queue.launch(&add, Shape::covering(3).block(2), (&mut x, 10))?;
///     queue.launch(&add, Shape::grid(3).block(2), (&mut x, 100))?;
/// }
/// assert_eq!(queue.download(&x)?, [111, 111, 111, 110, 100, 100, 0, 0]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Shape {
    counting: Counting,
    size: Size,
    block: Option<Size>,
    offset: [usize; 3],
}

/// A shape that suits its kernel and device.
#[derive(Clone, Copy, Default)]
pub(super) struct Geometry {
    pub dimensions: usize,
    pub grid: [usize; 3],
    pub block: [usize; 3],
}

impl Shape {
    /// At least `items`, rounded up to whole blocks. The kernel has to guard its tail.
    #[inline]
    pub fn covering(items: impl Extent) -> Self {
        Self { counting: Counting::Covering, size: items.lengths(), block: None, offset: [0; 3] }
    }

    /// Exactly `items`, which the block has to divide.
    #[inline]
    pub fn exact(items: impl Extent) -> Self {
        Self { counting: Counting::Exact, size: items.lengths(), block: None, offset: [0; 3] }
    }

    /// A number of blocks, as in CUDA.
    #[inline]
    pub fn grid(blocks: impl Extent) -> Self {
        Self { counting: Counting::Grid, size: blocks.lengths(), block: None, offset: [0; 3] }
    }

    /// Sets the items of a block.
    #[inline]
    pub fn block(self, items: impl Extent) -> Self {
        Self { block: Some(items.lengths()), ..self }
    }

    /// Sets the global id of the first item, as OpenCL's global offset does. Group ids still start at 0.
    ///
    /// On CUDA, the first launch with an offset builds its program once more. CUDA C++ has none.
    #[inline]
    pub fn offset(self, first: impl Extent) -> Self {
        let Size { lengths: mut offset, dimensions } = first.lengths();
        offset[dimensions..].fill(0);
        Self { offset, ..self }
    }

    #[inline(always)]
    pub(crate) fn first_id(&self) -> [usize; 3] {
        self.offset
    }

    /// The commonest shapes, which have one dimension and are right, in a few instructions.
    #[inline(always)]
    pub(super) fn resolve_line(
        &self,
        kernel: &Kernel,
        device: &DeviceInfo,
        has_local_arguments: bool,
    ) -> Option<Geometry> {
        let (signature, size) = (kernel.signature(), self.size.lengths[0]);
        let block = match self.block {
            Some(block) if block.dimensions == 1 => block.lengths[0],
            None if self.counting == Counting::Covering
                && !signature.depends_on_block
                && !has_local_arguments =>
            {
                USUAL_BLOCK_ITEMS
            }
            _ => return None,
        };
        let most =
            kernel.resources().largest_block.min(device.max_block_items).min(device.max_block[0]);
        if self.size.dimensions != 1
            || !matches!(self.offset, [0, 0, 0])
            || !(1..=most).contains(&block)
            || signature.required_block.is_some_and(|required| required != [block, 1, 1])
        {
            return None;
        }
        let grid = if self.counting == Counting::Grid { size } else { size.div_ceil(block) };
        let run = grid.checked_mul(block)?;
        let fits = (1..=device.max_grid[0]).contains(&grid)
            && (self.counting != Counting::Exact || run == size);
        fits.then_some(Geometry { dimensions: 1, grid: [grid, 1, 1], block: [block, 1, 1] })
    }

    #[inline(never)]
    pub(super) fn resolve(
        &self,
        kernel: &Kernel,
        device: &DeviceInfo,
        has_local_arguments: bool,
    ) -> Result<Geometry> {
        let (signature, size) = (kernel.signature(), self.size.lengths);
        if size.contains(&0) {
            return Ok(Geometry::default());
        }
        let most_items = kernel.resources().largest_block.min(device.max_block_items);
        let block = match (self.block, signature.required_block) {
            (Some(given), Some(required)) if given.lengths != required => {
                return Err(refusal(format!(
                    "its block has to be {}, not {given}",
                    significant(required)
                )));
            }
            (Some(given), _) => given,
            (None, Some(required)) => significant(required),
            (None, None) if self.counting == Counting::Grid => {
                return Err(refusal(
                    "a grid of blocks needs the block's size; give a block".into(),
                ));
            }
            (None, None) if signature.depends_on_block || has_local_arguments => {
                return Err(refusal("it uses local memory or barriers, so its result can depend on its block; give a block".into()));
            }
            (None, None) => Size {
                lengths: self.choose_block(most_items, device),
                dimensions: self.size.dimensions,
            },
        };
        let items =
            block.lengths.iter().fold(1_usize, |items, &length| items.saturating_mul(length));
        if items == 0
            || items > most_items
            || (0..3).any(|axis| block.lengths[axis] > device.max_block[axis])
        {
            return Err(block_refusal(block, items, most_items, device));
        }
        let mut grid = size;
        for axis in 0..3 {
            let length = block.lengths[axis];
            if self.counting != Counting::Grid && length > 1 {
                grid[axis] = size[axis].div_ceil(length);
            }
            let run = grid[axis].checked_mul(length);
            if run.is_none()
                || grid[axis] > device.max_grid[axis]
                || (self.counting == Counting::Exact && run != Some(size[axis]))
            {
                return Err(self.grid_refusal(block, axis, grid[axis], device));
            }
            if run.and_then(|run| run.checked_add(self.offset[axis])).is_none() {
                let (offset, name) = (self.offset[axis], AXES[axis]);
                return Err(refusal(format!(
                    "from an offset of {offset} in {name}, its ids do not fit a `size_t`"
                )));
            }
        }
        if grid.iter().try_fold(items, |items, &blocks| items.checked_mul(blocks)).is_none() {
            return Err(refusal(format!(
                "{} blocks of {block} are more items than can be counted",
                significant(grid)
            )));
        }
        let shifted = self.offset.iter().rposition(|&first| first > 0).map_or(0, |axis| axis + 1);
        Ok(Geometry {
            dimensions: self.size.dimensions.max(block.dimensions).max(shifted),
            grid,
            block: block.lengths,
        })
    }

    fn choose_block(&self, most_items: usize, device: &DeviceInfo) -> [usize; 3] {
        let most = device.max_block;
        let (size, budget) = (self.size.lengths, USUAL_BLOCK_ITEMS.min(most_items).max(1));
        let fit = |axis: usize, room: usize| {
            let (length, room) = (size[axis], room.min(most[axis]).max(1));
            match self.counting {
                Counting::Exact => (1..=room.min(length))
                    .rev()
                    .find(|&block| length.is_multiple_of(block))
                    .unwrap_or(1),
                // Sub-group functions work best with whole warps.
                _ if self.size.dimensions == 1 => room,
                _ => length.min(room).next_power_of_two().min(room),
            }
        };
        let usual = if self.size.dimensions == 1 {
            [fit(0, budget), 1, 1]
        } else {
            let x = fit(0, budget.min(USUAL_BLOCK_WIDTH));
            let y = fit(1, budget / x);
            let z = fit(2, budget / (x * y));
            [fit(0, budget / (y * z)), y, z]
        };
        if (0..3).all(|axis| size[axis] <= usual[axis].saturating_mul(device.max_grid[axis])) {
            return usual;
        }
        // If no block fits, the refusal tells of the usual one.
        self.smallest_block(most_items, device).map_or(usual, |[x, y, z]| {
            let room = (budget / (y * z)).max(1);
            [x.max(fit(0, 1 << room.ilog2())), y, z]
        })
    }

    /// The smallest block with which the device's largest grid holds all items.
    #[cold]
    fn smallest_block(&self, most_items: usize, device: &DeviceInfo) -> Option<[usize; 3]> {
        let least = |axis: usize| {
            let length = self.size.lengths[axis];
            (length.div_ceil(device.max_grid[axis].max(1))..=device.max_block[axis].min(most_items))
                .find(|&block| self.counting != Counting::Exact || length.is_multiple_of(block))
        };
        let block = [least(0)?, least(1)?, least(2)?];
        (block.into_iter().fold(1, usize::saturating_mul) <= most_items).then_some(block)
    }

    #[cold]
    fn grid_refusal(&self, block: Size, axis: usize, blocks: usize, device: &DeviceInfo) -> Error {
        let (name, limit) = (AXES[axis], device.max_grid[axis]);
        if self.counting == Counting::Exact
            && !self.size.lengths[axis].is_multiple_of(block.lengths[axis])
        {
            let advice =
                "use a block that does, or cover the items and guard the tail in the kernel";
            return refusal(format!(
                "cannot run exactly {} items, because a block of {block} does not divide them; {advice}",
                self.size
            ));
        }
        refusal(format!(
            "{blocks} blocks of {block} in {name} exceed the limit of {limit} blocks on {}",
            device.id
        ))
    }
}

const AXES: [&str; 3] = ["x", "y", "z"];

/// A size without its trailing ones.
fn significant(lengths: [usize; 3]) -> Size {
    Size {
        lengths,
        dimensions: lengths.iter().rposition(|&length| length != 1).map_or(1, |last| last + 1),
    }
}

#[cold]
fn block_refusal(block: Size, items: usize, most_items: usize, device: &DeviceInfo) -> Error {
    let id = &device.id;
    let size = if block.dimensions == 1 { block.to_string() } else { format!("{block} = {items}") };
    refusal(if items == 0 {
        format!("a block of {block} has no threads")
    } else if items > device.max_block_items {
        format!("a block of {size} threads exceeds the limit of {} on {id}", device.max_block_items)
    } else if items > most_items {
        format!(
            "a block of {size} threads exceeds this kernel's limit of {most_items} on {id}, which its registers or launch bounds set"
        )
    } else {
        format!(
            "a block of {block} exceeds the limit of {} on {id}",
            Size { lengths: device.max_block, dimensions: 3 }
        )
    })
}

#[cold]
fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Shape, message)
}
