//! Submits the passes of a sort, which move the elements back and forth between two buffers.

use std::ops::Range;

use super::plan::Plan;
use crate::algo::operand::unsigned;
use crate::{
    Buffer, DataType, DynArg, DynType, Null, Program, Result, Shape, Submit, View, ViewMut,
};

/// What the first pass reads.
#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    Given(View<'a, u8>),
    /// The output, as it is.
    InPlace,
    /// Each element's index, or nothing if there are no values.
    Indices,
}

/// The bytes of the keys or of the values.
pub(super) struct Part<'a> {
    pub input: Input<'a>,
    pub output: Option<ViewMut<'a, u8>>,
}

/// A sort of `len` elements, and at least one.
pub(super) struct Passes<'a, On> {
    pub on: &'a On,
    pub plan: Plan,
    pub program: Program,
    pub len: usize,
    pub bits: Range<u32>,
    pub flip: u64,
}

/// A part on its way. The last pass writes the first of its homes.
struct Route<'a> {
    input: Input<'a>,
    homes: [Option<ViewMut<'a, u8>>; 2],
    is_kept: bool,
}

impl Route<'_> {
    /// What a pass reads and writes, with so many `left` after it.
    fn ends(&mut self, pass: u32, left: u32) -> (Option<View<'_, u8>>, Option<ViewMut<'_, u8>>) {
        let [even, odd] = &mut self.homes;
        let (from, to) = if left.is_multiple_of(2) { (odd, even) } else { (even, odd) };
        let from = match (pass, self.input) {
            (0, Input::Given(input)) => Some(input),
            (0, Input::Indices) => None,
            _ => from.as_ref().map(ViewMut::view),
        };
        (from, to.as_mut().filter(|_| left > 0 || self.is_kept).map(ViewMut::view_mut))
    }
}

impl<On: Submit> Passes<'_, On> {
    fn count(&self) -> u32 {
        (self.bits.len() as u32).div_ceil(self.plan.digit_bits).max(1)
    }

    /// # Safety
    /// Each buffer has `len` elements of the plan's size for it, aligned to that size.
    pub unsafe fn sort(&self, keys: Part<'_>, values: Part<'_>) -> Result<()> {
        let (on, plan, len, passes) = (self.on, self.plan, self.len, self.count());
        let [counted, scattered] = plan.chunks(on.device().info(), len);
        let (mut spare_keys, mut spare_values) = ([None, None], [None, None]);
        let table = plan.table_bytes(len, scattered.count);
        // SAFETY: it is filled below, or else written by each count.
        let mut table = table.map(|bytes| unsafe { on.uninit::<u8>(bytes) }).transpose()?;
        let mut keys = self.route(keys, plan.key, &mut spare_keys)?;
        let mut values = self.route(values, plan.value, &mut spare_values)?;
        let mut table = table.as_mut().map(Buffer::view_mut);
        let (count, scatter) =
            (self.program.kernel("algo_count")?, self.program.kernel("algo_scatter")?);

        for pass in 0..passes {
            let (keys, mut sorted_keys) = keys.ends(pass, passes - 1 - pass);
            let (values, mut sorted_values) = values.ends(pass, passes - 1 - pass);
            let shift = self.bits.start + pass * plan.digit_bits;
            let launch = |kernel, blocks, chunk: u64, buffers: &[DynArg<'_>]| {
                let rest = (len as u64, chunk, self.flip, shift, self.bits.end, pass);
                let args = [buffers, &DynArg::all(&rest)].concat();
                // SAFETY: the kernels stay within `len` elements, and the plan has sized the table.
                unsafe { on.launch(kernel, Shape::grid(blocks).block(plan.block), &args[..]) }
            };
            let keys = read(&keys, plan.key)?;
            if let Some(counts) = table.as_mut().filter(|_| pass == 0 || !plan.is_chained) {
                if plan.is_chained {
                    on.zero(counts)?
                } else {
                    on.will_overwrite(counts)?
                }
                let buffers = [keys, DynArg::view_mut(counts, data(plan.index))?];
                launch(&count, counted.count, counted.len, &buffers)?;
            }
            sorted_keys.iter_mut().try_for_each(|output| on.will_overwrite(output))?;
            sorted_values.iter_mut().try_for_each(|output| on.will_overwrite(output))?;
            let buffers = [
                keys,
                written(&mut sorted_keys, plan.key)?,
                read(&values, plan.value)?,
                written(&mut sorted_values, plan.value)?,
                written(&mut table, plan.index)?,
            ];
            launch(&scatter, scattered.count, scattered.len, &buffers)?;
        }
        Ok(())
    }

    /// Sorts the keys with their indices, and then fetches each value by its index.
    ///
    /// # Safety
    /// As for `sort`, but the values have the plan's words.
    pub unsafe fn sort_and_gather(
        &self,
        keys: Part<'_>,
        input: Input<'_>,
        mut output: ViewMut<'_, u8>,
    ) -> Result<()> {
        let (on, plan, word) = (self.on, self.plan, data(self.plan.words.0));
        let mut copy;
        // SAFETY: the copy and the sort write all of the scratch memory, and the kernel stays within
        // `len` values.
        unsafe {
            let mut order = on.uninit::<u8>(self.len * plan.value)?;
            let values = if let Input::Given(values) = input {
                values
            } else {
                copy = on.uninit::<u8>(output.len())?;
                on.copy(&output, &mut copy)?;
                copy.view()
            };
            self.sort(keys, Part { input: Input::Indices, output: Some(order.view_mut()) })?;
            let [_, chunks] = plan.chunks(on.device().info(), self.len);
            let (kernel, order) = (self.program.kernel("algo_gather")?, order.view());
            on.will_overwrite(&mut output)?;
            let order = DynArg::view(&order, data(plan.value))?;
            let (from, to) = (DynArg::view(&values, word)?, DynArg::view_mut(&mut output, word)?);
            let shape = Shape::grid(chunks.count).block(plan.block);
            on.launch(&kernel, shape, (order, from, to, self.len as u64, chunks.len))
        }
    }

    /// Finds two homes for a part whose elements have that `size`, where the passes use them.
    fn route<'a>(
        &self,
        Part { input, output }: Part<'a>,
        size: usize,
        [even, odd]: &'a mut [Option<Buffer<u8>>; 2],
    ) -> Result<Route<'a>> {
        let (passes, is_kept, is_in_place) =
            (self.count(), output.is_some(), matches!(input, Input::InPlace));
        // SAFETY: a copy or a pass writes all of it before the next pass reads it.
        let spare = |is_used: bool| unsafe {
            (is_used && size > 0).then(|| self.on.uninit(self.len * size)).transpose()
        };
        (*even, *odd) = (spare(!is_kept && passes > 2)?, spare(is_in_place || passes > 1)?);
        // An odd number of passes has to start from the other home.
        if let (Some(output), Some(odd), true) =
            (&output, &mut *odd, is_in_place && passes % 2 == 1)
        {
            self.on.copy(output, odd)?;
        }
        let homes =
            [output.or(even.as_mut().map(Buffer::view_mut)), odd.as_mut().map(Buffer::view_mut)];
        Ok(Route { input, homes, is_kept })
    }
}

fn data(size: usize) -> DataType {
    DynType::scalar(unsigned(size)).data_type()
}

fn read<'a>(bytes: &'a Option<View<'_, u8>>, size: usize) -> Result<DynArg<'a>> {
    bytes.as_ref().map_or(Ok(Null.into()), |bytes| DynArg::view(bytes, data(size)))
}

fn written<'a>(bytes: &'a mut Option<ViewMut<'_, u8>>, size: usize) -> Result<DynArg<'a>> {
    bytes.as_mut().map_or(Ok(Null.into()), |bytes| DynArg::view_mut(bytes, data(size)))
}
