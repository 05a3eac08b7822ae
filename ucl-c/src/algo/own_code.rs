//! The algorithms that take the user's code.

use std::ffi::{c_char, c_void};

use ucl::algo::dynamic::{Operator, Reduce, Scan};
use ucl::algo::{Compact, Map};
use ucl::{DynArg, DynBuffer, DynType, Result, Scalar, Source};

use super::built_in::{UCL_ALGO_EXCLUSIVE, UCL_ALGO_TRUNCATING, op_of, result_at};
use super::grids::with_axis;
use crate::argument::{ucl_arg, with_args};
use crate::buffer::ucl_buffer;
use crate::crossing::{self, read_struct, text, text_if_any};
use crate::handle::{Kind, Object, get, get_if_any, make};
use crate::queue::ucl_queue;
use crate::source::{source_of, ucl_source};
use crate::status::{call, invalid, ucl_status};
use crate::target::{submit, ucl_target};
use crate::types::{type_of, ucl_type};

/// A map, reduction, scan or compaction with your own code. It belongs to no device, takes its types
/// from each run's arguments, and is built when it first runs.
///
/// Its parameters are a list such as "dv, kind, mass[], v". In the code, a buffer's name is its
/// element `i`, or with `[]` a pointer to all of it. Pass what the code assigns to as ucl_output.
/// `helpers` is NULL, or a source that comes before the code.
pub struct ucl_algorithm(Algorithm);

enum Algorithm {
    Map(Map),
    Reduce(Reduce),
    Scan { scan: Scan, is_exclusive: bool },
    Compact(Compact),
}

impl Object for ucl_algorithm {
    const KIND: Kind = Kind::Algorithm;
}

/// How a reduction or scan combines values.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_operator {
    /// sizeof(ucl_operator)
    pub size: usize,
    /// A UCL_OP_ constant, or 0 for an associative one of your own in the three strings.
    pub op: u32,
    /// The type of the values.
    pub element: ucl_type,
    /// Names for two values, such as "a, b".
    pub parameters: *const c_char,
    /// Their combination, such as "a * b".
    pub expression: *const c_char,
    /// The value that changes nothing, such as "1".
    pub identity: *const c_char,
}

unsafe fn operator_at(operator: *const ucl_operator) -> Result<Operator> {
    let ucl_operator { op, element, parameters, expression, identity, .. } = read_struct(operator)?;
    if op != 0 {
        return Operator::built_in(op_of(op)?, type_of(element)?);
    }
    let parameters = text(parameters, "the operator's list of parameters")?;
    let expression = text(expression, "the operator's expression")?;
    Ok(Operator::new(parameters, expression, text(identity, "the identity")?, type_of(element)?))
}

/// The body of a function that gives an algorithm.
unsafe fn make_algorithm(
    parameters: *const c_char,
    code: *const c_char,
    helpers: *mut ucl_source,
    out: Option<&mut *mut ucl_algorithm>,
    body: impl FnOnce(&str, &str, Source) -> Result<Algorithm>,
) -> ucl_status {
    make(out, || {
        let helpers = if helpers.is_null() { Source::from_text("") } else { source_of(helpers)? };
        let (parameters, code) =
            (text(parameters, "the list of parameters")?, text(code, "the code")?);
        body(parameters, code, helpers).map(ucl_algorithm)
    })
}

/// A map, which runs statements such as "y += a * x" for each element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_map_new(
    parameters: *const c_char,
    statements: *const c_char,
    helpers: *mut ucl_source,
    algorithm: Option<&mut *mut ucl_algorithm>,
) -> ucl_status {
    make_algorithm(parameters, statements, helpers, algorithm, |parameters, code, helpers| {
        Ok(Algorithm::Map(Map::new(parameters, code).with(helpers)))
    })
}

/// A reduction, whose result is the combination of an expression's values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_reduction_new(
    parameters: *const c_char,
    expression: *const c_char,
    combining: *const ucl_operator,
    helpers: *mut ucl_source,
    algorithm: Option<&mut *mut ucl_algorithm>,
) -> ucl_status {
    make_algorithm(parameters, expression, helpers, algorithm, |parameters, code, helpers| {
        Ok(Algorithm::Reduce(Reduce::new(parameters, code, operator_at(combining)?).with(helpers)))
    })
}

/// A scan, with 0 or UCL_ALGO_EXCLUSIVE. It stores the running combinations of an expression's
/// values in its one argument that is a ucl_output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_scan_new(
    parameters: *const c_char,
    expression: *const c_char,
    combining: *const ucl_operator,
    flags: u32,
    helpers: *mut ucl_source,
    algorithm: Option<&mut *mut ucl_algorithm>,
) -> ucl_status {
    make_algorithm(parameters, expression, helpers, algorithm, |parameters, code, helpers| {
        let is_exclusive = crossing::flags(flags, UCL_ALGO_EXCLUSIVE)?(UCL_ALGO_EXCLUSIVE);
        let scan = Scan::new(parameters, code, operator_at(combining)?).with(helpers);
        Ok(Algorithm::Scan { scan, is_exclusive })
    })
}

/// A compaction, with 0 or UCL_ALGO_TRUNCATING. Where `condition` holds, it keeps the expression
/// `keeping`, or if that is NULL, its first argument's element. It stores them in a ucl_output that
/// follows the arguments of its parameters. Its result is their count, a UCL_U64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_compaction_new(
    parameters: *const c_char,
    condition: *const c_char,
    keeping: *const c_char,
    flags: u32,
    helpers: *mut ucl_source,
    algorithm: Option<&mut *mut ucl_algorithm>,
) -> ucl_status {
    make_algorithm(parameters, condition, helpers, algorithm, |parameters, code, helpers| {
        let mut compact = Compact::new(parameters, code).with(helpers);
        if let Some(keeping) = text_if_any(keeping, "the expression to keep")? {
            compact = compact.keeping(keeping);
        }
        if crossing::flags(flags, UCL_ALGO_TRUNCATING)?(UCL_ALGO_TRUNCATING) {
            compact = compact.truncating();
        }
        Ok(Algorithm::Compact(compact))
    })
}

/// The buffer that is a compaction's last argument.
unsafe fn output_of<'a>(args: *const ucl_arg, count: usize) -> Result<&'a DynBuffer> {
    match crossing::read_structs(args, count)?.last() {
        Some(last) if last.kind == crate::argument::UCL_ARG_OUTPUT => {
            Ok(&get(last.pointer.cast::<ucl_buffer>())?.0)
        }
        _ => Err(invalid("a compaction's last argument has to be a ucl_output")),
    }
}

fn has_no_result() -> ucl::Error {
    invalid("a map or scan has no result; use ucl_algorithm_run with NULL")
}

/// Runs it without waiting. `result` is a buffer of one element for that of a reduction or
/// compaction, and NULL for a map or scan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_algorithm_run(
    target: *mut ucl_target,
    algorithm: *mut ucl_algorithm,
    args: *const ucl_arg,
    count: usize,
    result: *mut ucl_buffer,
) -> ucl_status {
    let run = |all: &[DynArg<'_>]| {
        let (algorithm, result) = (&get(algorithm)?.0, get_if_any(result)?.map(|it| &it.0));
        submit!(target, |on| match (algorithm, result) {
            (Algorithm::Map(map), None) => map.run(on, all),
            (Algorithm::Scan { scan, is_exclusive }, None) => scan.run(on, all, *is_exclusive),
            (Algorithm::Reduce(reduce), Some(result)) => reduce.run_into(on, all, result),
            (Algorithm::Compact(compact), Some(result)) => {
                let output = output_of(args, count)?;
                compact.run_dyn_into(on, &all[..count - 1], output, result)
            }
            (_, Some(_)) => Err(has_no_result()),
            (_, None) => Err(crossing::null("the buffer for the result")),
        })
    };
    call(|| with_args(None, args, count, run))
}

/// Runs a reduction along an axis without waiting, as ucl_reduce_axis does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_algorithm_run_axis(
    target: *mut ucl_target,
    algorithm: *mut ucl_algorithm,
    args: *const ucl_arg,
    count: usize,
    lengths: *const usize,
    rank: usize,
    axis: usize,
    results: *mut ucl_buffer,
) -> ucl_status {
    let run = |all: &[DynArg<'_>]| {
        let (Algorithm::Reduce(reduce), results) = (&get(algorithm)?.0, &get(results)?.0) else {
            return Err(invalid("only a reduction runs along an axis"));
        };
        with_axis((lengths, rank), axis, |axis| {
            submit!(target, |on| reduce.run_axis(on, all, axis, results))
        })
    };
    call(|| with_args(None, args, count, run))
}

/// Runs a reduction or compaction, and waits for its result, which has `type`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_algorithm_result(
    queue: *mut ucl_queue,
    algorithm: *mut ucl_algorithm,
    args: *const ucl_arg,
    count: usize,
    r#type: ucl_type,
    result: *mut c_void,
) -> ucl_status {
    let run = |all: &[DynArg<'_>]| match (&get(queue)?.0, &get(algorithm)?.0) {
        (queue, Algorithm::Reduce(reduce)) => {
            reduce.run(queue, all, result_at(result, r#type, reduce.result())?)
        }
        (queue, Algorithm::Compact(compact)) => {
            let result = result_at(result, r#type, DynType::scalar(Scalar::U64))?;
            let output = output_of(args, count)?;
            let kept = compact.run_dyn(queue, &all[..count - 1], output)?;
            result.copy_from_slice(&kept.to_ne_bytes());
            Ok(())
        }
        _ => Err(has_no_result()),
    };
    call(|| with_args(None, args, count, run))
}
