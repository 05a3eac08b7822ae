//! Keeping the elements that meet a condition.

use super::algorithm::Algorithm;
use super::call::{Blame, Call};
use super::function::Function;
use super::operand::Element;
use super::reduce::one_element;
use super::scan::scan;
use crate::{
    Args, DynArg, DynBuffer, Error, ErrorKind, MemoryMut, Pod, Queue, Result, Source, Submit,
};

/// A condition on each element. Those of the first argument that meet it are copied, in order, to
/// the start of an output, whose other elements stay as they are.
///
/// The parameters are as for a [`Map`](super::Map), but no argument is `&mut`. The condition is
/// evaluated more than once for an element.
///
/// ```
/// use ucl::algo::Compact;
///
/// let queue = ucl::open_default()?.queue()?;
/// let x = queue.upload(&[3.0_f32, 9.0, 1.0, 7.0])?;
/// let mut indices = queue.zeros::<u32>(x.len())?;
/// let above = Compact::new("x, limit", "x > limit").keeping("i");
/// // SAFETY: the expressions touch only their own elements.
/// let count = unsafe { above.run(&queue, (&x, 5.0_f32), &mut indices)? };
/// assert_eq!(queue.download(&indices.slice(..count)?)?, [1, 3]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compact {
    function: Function,
    kept: Option<Function>,
    truncates: bool,
}

impl Compact {
    /// Keeps the elements for which `condition` is not zero. Mistakes are reported when it runs.
    pub fn new(parameters: &str, condition: &str) -> Self {
        Self { function: Function::new(parameters, condition), kept: None, truncates: false }
    }

    /// Stores the value of `expression`, such as `i`, instead of the first argument's element. It
    /// is converted to the output's type: a number, a vector, or the first argument's struct. A
    /// value that does not fit an integer type is an error.
    #[must_use]
    pub fn keeping(self, expression: &str) -> Self {
        Self { kept: Some(Function::new("", expression)), ..self }
    }

    /// Lets an output that is too short get the first elements, with no error. The count is still
    /// that of all, so it can tell how long the output has to be.
    #[must_use]
    pub fn truncating(self) -> Self {
        Self { truncates: true, ..self }
    }

    /// Sets the source that comes before the expressions.
    #[must_use]
    pub fn with(self, helpers: Source) -> Self {
        Self { function: self.function.with_helpers(helpers), ..self }
    }

    /// Runs it, and waits for the number of elements kept. If `output` is too short for them, it
    /// gets the first ones, and the error says how many there are.
    ///
    /// # Safety
    /// As for [`Map::run`](super::Map::run), for both expressions.
    pub unsafe fn run<T: Pod>(
        &self,
        queue: &Queue,
        args: impl Args,
        output: &mut impl MemoryMut<Element = T>,
    ) -> Result<usize> {
        let blame = |error| self.blame(error);
        let mut output = output.flat_mut().map_err(blame)?;
        // SAFETY: the caller's promise.
        unsafe { self.wait_for(queue, DynArg::all(&args), DynArg::output(&mut output), &blame) }
    }

    /// [`Compact::run`], for an output that is typed at run time.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn run_dyn(
        &self,
        queue: &Queue,
        args: impl Args,
        output: &DynBuffer,
    ) -> Result<usize> {
        // SAFETY: the caller's promise.
        unsafe { self.wait_for(queue, DynArg::all(&args), output.arg_mut(), &|it| self.blame(it)) }
    }

    /// Submits it to a queue or graph, and does not wait. The one element of `count` gets the
    /// number that meet the condition. If `output` is too short for them, it and the next wait fail.
    ///
    /// # Safety
    /// As for [`Compact::run`].
    pub unsafe fn run_into<T: Pod>(
        &self,
        on: &impl Submit,
        args: impl Args,
        output: &mut impl MemoryMut<Element = T>,
        count: &mut impl MemoryMut<Element = usize>,
    ) -> Result<()> {
        let mut output = output.flat_mut().map_err(|error| self.blame(error))?;
        let mut count = count.flat_mut().map_err(|error| self.blame(error))?;
        let outputs = [DynArg::output(&mut output), DynArg::output(&mut count)];
        // SAFETY: the caller's promise.
        unsafe { self.submit(on, DynArg::all(&args), outputs, self.truncates) }
    }

    /// [`Compact::run_into`], for outputs that are typed at run time. `count` is a `usize`.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn run_dyn_into(
        &self,
        on: &impl Submit,
        args: impl Args,
        output: &DynBuffer,
        count: &DynBuffer,
    ) -> Result<()> {
        let outputs = [output.arg_mut(), count.arg_mut()];
        // SAFETY: the caller's promise.
        unsafe { self.submit(on, DynArg::all(&args), outputs, self.truncates) }
    }

    fn blame(&self, error: Error) -> Error {
        self.function.blame("compact", error)
    }

    /// `too_short` says whose error it is if the output is.
    pub(super) unsafe fn wait_for(
        &self,
        queue: &Queue,
        args: Vec<DynArg<'_>>,
        output: DynArg<'_>,
        too_short: Blame<'_>,
    ) -> Result<usize> {
        // SAFETY: it is read only after it is written.
        let (mut buffer, mut count) = (unsafe { queue.uninit::<usize>(1)? }, [0]);
        // SAFETY: the caller's promise.
        unsafe {
            self.submit(queue, args, [output, DynArg::output(&mut buffer.view_mut())], true)?
        };
        queue.read(&buffer, &mut count)?;
        let ([count], room) = (count, room_in(output)?);
        if count > room && !self.truncates {
            let message = format!("it keeps {count} elements, but the output has only {room}");
            return Err(too_short(Error::new(ErrorKind::Invalid, message)));
        }
        Ok(count)
    }

    pub(super) unsafe fn submit(
        &self,
        on: &impl Submit,
        args: Vec<DynArg<'_>>,
        [mut output, count]: [DynArg<'_>; 2],
        truncates: bool,
    ) -> Result<()> {
        let submit = || {
            let (mut counter, len) = (count, room_in(output)?);
            let mut counter = one_element("count", &mut counter, Element::of::<usize>())?;
            let (kept, room) = (self.kept.clone(), (!truncates).then_some(len));
            let algorithm = Algorithm::Compact { kept, output: output.data_type().into(), room };
            // The output may have the first argument's type, and then needs its cast.
            let is_cast = args.first().is_some_and(DynArg::is_cast);
            let mut call = Call::new(on, &self.function, algorithm, args, &[output, count], None)?;
            on.will_overwrite(&mut counter)?;
            let sink = (len as u64, if is_cast { output.cast() } else { output }, count);
            // SAFETY: the kernel is told the output's length, and the caller vouches for the code.
            unsafe { scan(&mut call, &DynArg::all(&sink))? };
            if let Some(output) = output.flat_mut() {
                call.flag.enforce(on, &mut output?, || self.blame(call.checks.error()))?;
            }
            if call.len == 0 { on.zero(&mut counter) } else { Ok(()) }
        };
        submit().map_err(|error| self.blame(error))
    }
}

/// The number of an output's elements.
fn room_in(output: DynArg<'_>) -> Result<usize> {
    let bytes = output.flat().transpose()?.map_or(0, |bytes| bytes.len());
    Ok(bytes / output.data_type().size().unwrap_or(1))
}
