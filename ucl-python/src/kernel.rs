//! Launches. The usual one runs no Python code, unless another library shares its memory.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;
use ucl::{DataType, Detail, DynArg, DynType, Null, Parameter, ParameterKind, TypeLayout};

use crate::argument::Argument;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::queue::{Graph, Node, Queue};
use crate::shape::{Given, Shape};
use crate::types::{Type, convert};

/// A launch with more arguments than this goes through Python.
const USUAL_ARGUMENTS: usize = 32;

/// A parameter's name, kind, declaration and type, and whether it is `const`.
type Described = (Option<String>, String, String, Option<Type>, Option<bool>);

#[pyclass(frozen, subclass, module = "ucl._ucl")]
pub struct Kernel {
    pub kernel: ucl::Kernel,
    /// Where it runs unless the call says. With none, each call goes through Python.
    queue: Option<Py<Queue>>,
    /// Its block unless the call says.
    block: Option<Py<PyAny>>,
}

impl From<ucl::Kernel> for Kernel {
    fn from(kernel: ucl::Kernel) -> Self {
        Self { kernel, queue: None, block: None }
    }
}

#[pymethods]
impl Kernel {
    #[new]
    fn new(other: &Self, queue: Option<Py<Queue>>, block: Option<Py<PyAny>>) -> Self {
        Self { kernel: other.kernel.clone(), queue, block }
    }

    #[pyo3(signature = (*args, cover = None, size = None, block = None, queue = None, grid = None, offset = None))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        cover: Given<'_, 'py>,
        size: Given<'_, 'py>,
        block: Given<'_, 'py>,
        queue: Given<'_, 'py>,
        grid: Given<'_, 'py>,
        offset: Given<'_, 'py>,
    ) -> Result<Option<Bound<'py, PyAny>>> {
        let (py, Self { kernel, queue: own_queue, block: own_block }) = (this.py(), this.get());
        let shape = Shape::new(
            size,
            cover,
            grid,
            block.or(own_block.as_ref().map(|it| it.bind(py))),
            offset,
        )?;
        let on = own_queue.as_ref().and_then(|own| match queue {
            Some(given) => given.cast::<Queue>().ok(),
            None => Some(own.bind(py)),
        });
        if let Some(on) = on {
            let mut numbers = [[0; 8]; USUAL_ARGUMENTS];
            let mut all = SmallVec::<[_; USUAL_ARGUMENTS]>::new();
            let (signature, mut has_shared) = (kernel.signature(), false);
            let parameters =
                if signature.detail == Detail::Types { &signature.parameters[..] } else { &[] };
            for (index, (value, room)) in args.iter_borrowed().zip(&mut numbers).enumerate() {
                let Some(arg) = usual(value, parameters.get(index), room, &mut has_shared) else {
                    break;
                };
                all.push(arg);
            }
            let all = &all[..];
            let launch = || -> Result<()> {
                let on = on.get();
                on.pace(py)?;
                // SAFETY: Python's users answer for their kernels.
                Ok(py.detach(|| unsafe { on.queue.launch(kernel, shape.0, all) })?)
            };
            if all.len() == args.len() && !has_shared {
                return launch().map(|()| None);
            } else if all.len() == args.len() {
                let is_shared = |it: &Bound<'_, PyAny>| {
                    it.cast::<Buffer>().is_ok_and(|array| array.get().buffer.is_shared())
                };
                let shared = PyTuple::new(py, args.iter().filter(is_shared).collect::<Vec<_>>())?;
                let streams = this.call_method1(intern!(py, "_meet"), (&shared, on))?;
                if !streams.is_none() {
                    launch()?;
                    on.call_method1(intern!(py, "_leave"), (shared, streams))?;
                    return Ok(None);
                }
            }
        }
        Ok(Some(this.call_method1("_convert_and_launch", (args, shape, queue))?))
    }

    fn _launch(
        &self,
        py: Python<'_>,
        queue: &Queue,
        shape: &Shape,
        args: Vec<Bound<'_, Argument>>,
    ) -> Result<()> {
        let args = Argument::all(&args, &self.kernel.signature().parameters)?;
        queue.pace(py)?;
        // SAFETY: as above.
        Ok(py.detach(|| unsafe { queue.queue.launch(&self.kernel, shape.0, &args[..]) })?)
    }

    fn _record(
        &self,
        py: Python<'_>,
        graph: &Graph,
        shape: &Shape,
        args: Vec<Bound<'_, Argument>>,
    ) -> Result<Node> {
        let args = Argument::all(&args, &self.kernel.signature().parameters)?;
        // SAFETY: as above.
        let node =
            py.detach(|| unsafe { graph.lock().launch(&self.kernel, shape.0, &args[..]) })?;
        Ok(Node { node, kernel: self.kernel.clone() })
    }

    fn _signature(&self) -> String {
        self.kernel.signature().to_string()
    }

    fn _parameters(&self) -> Result<Vec<Described>> {
        let describe = |it: &Parameter| {
            let layout = it.layout.clone().unwrap_or(TypeLayout::Plain(it.data));
            let element = (layout.size() > 0).then(|| Type::new(layout)).transpose()?;
            let is_const =
                if it.kind == ParameterKind::Constant { Some(true) } else { it.read_only };
            Ok((
                it.name.clone(),
                format!("{:?}", it.kind).to_lowercase(),
                it.type_name.clone(),
                element,
                is_const,
            ))
        };
        self.kernel.signature().parameters.iter().map(describe).collect()
    }

    /// Its registers, local and private memory, and largest block.
    fn _resources(&self) -> (Option<usize>, usize, usize, usize) {
        let it = self.kernel.resources();
        (it.registers, it.local_memory, it.private_memory, it.largest_block)
    }
}

/// `value` as an argument, unless Python has to convert it or explain what is wrong.
#[inline(always)]
fn usual<'a>(
    value: Borrowed<'a, '_, PyAny>,
    parameter: Option<&Parameter>,
    room: &'a mut [u8; 8],
    has_shared: &mut bool,
) -> Option<DynArg<'a>> {
    let data = parameter.map(|it| it.data);
    if let Some(DataType::Number { scalar, lanes: 1, .. }) = data
        && parameter?.kind == ParameterKind::Value
    {
        *room = convert(value, scalar)?;
        return DynArg::typed(&room[..scalar.size()], DynType::scalar(scalar)).ok();
    }
    if let Ok(array) = value.cast::<Buffer>() {
        let Buffer { buffer, row } = array.get();
        let arg = buffer.arg_for(parameter);
        *has_shared |= buffer.is_shared();
        return match data {
            _ if buffer.rows() > 1 => None,
            Some(DataType::Number { scalar, lanes: 2.., size, .. })
                if *row > 0 && buffer.element().as_scalar() == Some(scalar) =>
            {
                (row * scalar.size() == size).then(|| arg.cast())
            }
            _ => Some(arg),
        };
    }
    if value.is_none() {
        return Some(Null.into());
    }
    Some(value.cast::<Argument>().ok()?.get()).filter(|it| !it.has_memory())?.arg(parameter).ok()
}
