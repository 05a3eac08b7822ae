//! One call of an algorithm: its arguments, matched to the parameters, and the program for them.

use smallvec::SmallVec;

use super::algorithm::Algorithm;
use super::check::{Checks, Flag};
use super::function::{Function, Parameter};
use super::generate::Recipe;
use super::operand::{Element, Operand, Operands, Role, refusal};
use super::streams::Streams;
use super::tiling::Tiling;
use crate::{DynArg, Error, Program, Result, Shape, Submit, ViewMut};

/// Says which algorithm an error is about.
pub(super) type Blame<'a> = &'a dyn Fn(Error) -> Error;

pub(super) struct Call<'a, On> {
    pub on: &'a On,
    /// How many elements each stream has.
    pub len: usize,
    /// Their rows and columns.
    pub shape: [usize; 2],
    /// The bytes of the largest element of a stream.
    pub widest: usize,
    pub tiling: Tiling,
    /// The bytes of a chunk's total.
    pub state_size: usize,
    pub checks: Checks,
    pub flag: Flag<'a>,
    args: Vec<DynArg<'a>>,
    /// What `kernels/gaps.cl` takes after them.
    gaps: Vec<u64>,
    program: Program,
}

impl<'a, On: Submit> Call<'a, On> {
    /// `outputs` are what it writes besides `args`. `lent` is the flag for the checks, from a caller
    /// who will read it.
    pub fn new(
        on: &'a On,
        function: &Function,
        mut algorithm: Algorithm,
        mut args: Vec<DynArg<'a>>,
        outputs: &[DynArg<'_>],
        lent: Option<ViewMut<'a, u32>>,
    ) -> Result<Self> {
        let parameters = function.parameters()?;
        if parameters.len() != args.len() {
            let names: Vec<_> = parameters.iter().map(|parameter| &*parameter.name).collect();
            let (names, passed) = (names.join(", "), args.len());
            return Err(refusal(format!("it takes ({names}), but the tuple has {passed}")));
        }
        let mut operands = Operands::new();
        for (parameter, arg) in parameters.iter().zip(&args) {
            operands.push(operand(parameter, arg)?);
        }
        let uses_shape = matches!(algorithm, Algorithm::Axis(_));
        let streams = Streams::measure(parameters, &operands, &args, uses_shape)?;
        let Streams { len, shape, widest, .. } = streams;
        algorithm.check(&operands)?;
        require_apart(parameters, &args, outputs)?;
        let tiling = Tiling::new(on.device().info(), &algorithm, &operands, &streams)?;
        let checks = Checks::new(function, &mut algorithm, &operands, len)?;
        let state_size = algorithm.state_size();
        let read = function.with_files(on.device())?;
        let recipe = Recipe { function: read, algorithm, operands, tiling, checks };
        let program = on.device().kept_program(&recipe, || recipe.source())?;
        function.keep_files(&recipe.function);
        let flag = Flag::new(on, checks, &recipe.algorithm, lent)?;
        for (parameter, arg) in parameters.iter().zip(&mut args) {
            // A helper's macro could read what the code does not name.
            let is_plain = function.helpers().is_none() && !parameter.is_array;
            if is_plain
                && recipe.algorithm.overwrites(parameter.usage)
                && let Some(mut output) = arg.byte_rows_mut()
            {
                on.will_overwrite(&mut output)?;
            }
        }
        let gaps = streams.into_arguments(tiling.gaps);
        Ok(Self { on, len, shape, widest, tiling, state_size, checks, flag, args, gaps, program })
    }

    /// Launches `blocks` of a kernel that takes the user's arguments, `more`, and any flag.
    ///
    /// # Safety
    /// As for [`Submit::launch`].
    pub unsafe fn launch(
        &mut self,
        kernel: &str,
        blocks: usize,
        more: &[DynArg<'_>],
    ) -> Result<()> {
        let gaps = self.gaps.clone();
        let gaps = &gaps[..];
        let mut all = SmallVec::<[_; 12]>::new();
        all.extend_from_slice(&self.args);
        all.extend_from_slice(&DynArg::all(&gaps));
        all.extend_from_slice(more);
        // SAFETY: the caller's promise.
        unsafe { self.launch_alone(kernel, blocks, &all) }
    }

    /// Launches `blocks` of a kernel that takes only `args` and any flag.
    ///
    /// # Safety
    /// As for [`Submit::launch`].
    pub unsafe fn launch_alone(
        &mut self,
        kernel: &str,
        blocks: usize,
        args: &[DynArg<'_>],
    ) -> Result<()> {
        let kernel = self.program.kernel(kernel)?;
        let shape = Shape::grid(blocks).block(self.tiling.block);
        // SAFETY: the caller's promise.
        let launch = |args: &[DynArg<'_>]| unsafe { self.on.launch(&kernel, shape, args) };
        match self.flag.view_mut() {
            Some(flag) => launch(&[args, &DynArg::all(&(flag,))].concat()),
            None => launch(args),
        }
    }
}

fn operand(parameter: &Parameter, arg: &DynArg<'_>) -> Result<Operand> {
    let (name, element) = (&parameter.name, Element::from(arg.data_type()));
    let role = match (arg.byte_rows().is_some(), parameter.is_array) {
        _ if element.size == 0 => {
            return Err(refusal(format!("`{name}` has to be a number, a struct or a buffer")));
        }
        (false, true) => {
            return Err(refusal(format!("`{name}[]` is a buffer, but a value was passed")));
        }
        (false, false) => Role::Value,
        (true, false) => Role::Stream,
        (true, true) => Role::Array,
    };
    Ok(Operand { role, is_mutable: arg.is_mutable(), element })
}

/// The kernels take every buffer as `restrict`, and no borrow keeps two `DynBuffer`s apart.
fn require_apart<'a>(
    parameters: &[Parameter],
    args: &[DynArg<'a>],
    outputs: &[DynArg<'a>],
) -> Result<()> {
    let all = || args.iter().chain(outputs).enumerate();
    for (index, output) in all().filter(|(_, arg)| arg.is_mutable()) {
        if let Some((other, _)) = all().find(|(other, arg)| *other != index && arg.overlaps(output))
        {
            let [written, other] = [index, other].map(|index| {
                parameters.get(index).map_or("an output".into(), |it| format!("`{}`", it.name))
            });
            return Err(refusal(format!(
                "{written} is written, and overlaps {other}; pass the buffer once, or copy it first"
            )));
        }
    }
    Ok(())
}
