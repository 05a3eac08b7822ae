//! A table of expressions with their arguments and wanted results, run as one program.

use std::fmt;

use ucl::{Scalar, Shape};

use super::mismatches::Mismatches;
use super::samples::Row;
use super::value::{Value, Want};
use crate::known_faults::is_rusticl;
use crate::suite::rules::rig::soaks;
use crate::{Context, Outcome};

pub(super) const WIDTHS: [usize; 5] = [2, 3, 4, 8, 16];

/// Compilers take more than linear time over a kernel, and PoCL a fixed time for each.
const CHECKS_PER_KERNEL: usize = 64;

const BLOCK: usize = 32;

/// A scalar or vector type.
#[derive(Clone, Copy)]
pub(super) struct Type(pub(super) Scalar, pub(super) usize);

impl Type {
    fn size(self) -> usize {
        self.0.size() * self.1.next_power_of_two()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(scalar, 1) => f.write_str(scalar.kernel_name()),
            Self(scalar, lanes) => write!(f, "{}{lanes}", scalar.kernel_name()),
        }
    }
}

/// One evaluation: the lanes of each operand, and of the result.
struct Trial {
    operands: Vec<Vec<Value>>,
    wanted: Vec<Want>,
}

impl Trial {
    fn may_be_flushed(&self, inputs: usize) -> bool {
        let is_tiny = |x: f64| x != 0.0 && x.abs() < 2.0 * f64::from(f32::MIN_POSITIVE);
        let wants_tiny =
            |want: &Want| matches!(*want, Want::Real(x) | Want::Ulps(x, _) if is_tiny(x));
        self.operands
            .iter()
            .take(inputs)
            .flatten()
            .any(|it| it.scalar.is_float() && is_tiny(it.real()))
            || self.wanted.iter().any(wants_tiny)
    }
}

/// An expression over `x`, `y` and `z`. In it, `at_y` is the global address that `y` came from, and
/// `cell` points at eight bytes of local memory that no other item uses.
struct Check {
    expression: String,
    operands: Vec<Type>,
    result: Type,
    trials: Vec<Trial>,
}

impl Check {
    /// A trial's record has equal slots: one for each operand, then the result.
    fn slot(&self) -> usize {
        self.operands.iter().chain([&self.result]).map(|t| t.size()).fold(8, usize::max)
    }

    /// A scalar integer is stored widened, which shows whether it was signed.
    fn stored(&self) -> Type {
        match self.result {
            Type(scalar, 1) if !scalar.is_float() && scalar.size() < 8 => Type(Scalar::I64, 1),
            other => other,
        }
    }

    fn code(&self) -> String {
        let place = |t: Type, slot| format!("*(__global {t} *)(record + {})", slot * self.slot());
        let names = self.operands.iter().zip(["x", "y", "z"]).enumerate();
        let loads: String =
            names.map(|(i, (&t, name))| format!("{t} {name} = {}; ", place(t, i))).collect();
        let expression = self.expression.replace("at_y", &format!("(record + {})", self.slot()));
        let result = place(self.stored(), self.operands.len());
        format!("{{ {loads}{result} = {expression}; *size = sizeof({expression}); }}")
    }

    fn title(&self) -> String {
        let operands: Vec<String> = self.operands.iter().map(Type::to_string).collect();
        format!("{} of ({})", self.expression, operands.join(", "))
    }
}

#[derive(Default)]
pub(super) struct Table {
    checks: Vec<Check>,
    nth: usize,
}

impl Table {
    /// Vector widths alternate, as every width of every overload would compile for too long.
    pub(super) fn next_width(&mut self) -> usize {
        self.nth += 1;
        WIDTHS[self.nth % WIDTHS.len()]
    }

    /// Adds a function of each lane alone, for scalars and for vectors.
    pub(super) fn both(
        &mut self,
        expression: &str,
        result: Scalar,
        rows: &[Row],
        reference: impl Fn(&[Value]) -> Want,
    ) {
        let widths = if soaks() { WIDTHS.into() } else { vec![self.next_width()] };
        for lanes in [1].into_iter().chain(widths) {
            self.lanewise(expression, &vec![lanes; rows[0].len()], result, rows, &reference);
        }
    }

    /// Adds a function of each lane alone, whose operands have so many `lanes`: 1, or the result's.
    pub(super) fn lanewise(
        &mut self,
        expression: &str,
        lanes: &[usize],
        result: Scalar,
        rows: &[Row],
        reference: impl Fn(&[Value]) -> Want,
    ) {
        let result = Type(result, lanes.iter().copied().fold(1, usize::max));
        self.whole(expression, lanes, result, rows, |operands| {
            let lane = |i: usize| operands.iter().map(|o| o[i % o.len()]).collect::<Row>();
            (0..result.1).map(|i| reference(&lane(i))).collect()
        });
    }

    /// Adds a function of whole operands with so many `lanes`, which successive rows fill.
    pub(super) fn whole(
        &mut self,
        expression: &str,
        lanes: &[usize],
        result: Type,
        rows: &[Row],
        reference: impl Fn(&[Vec<Value>]) -> Vec<Want>,
    ) {
        let widest = lanes.iter().copied().fold(1, usize::max);
        let trial = |first: usize| {
            let column = |(k, &n)| {
                (first..first + n).map(|i| Row::as_slice(&rows[i % rows.len()])[k]).collect()
            };
            let operands: Vec<Vec<Value>> = lanes.iter().enumerate().map(column).collect();
            Trial { wanted: reference(&operands), operands }
        };
        self.checks.push(Check {
            expression: expression.into(),
            operands: rows[0].iter().zip(lanes).map(|(value, &n)| Type(value.scalar, n)).collect(),
            result,
            trials: (0..rows.len()).step_by(widest).map(trial).collect(),
        });
    }

    /// Runs every trial, and fails with each expression that gave a wrong result.
    pub(super) fn run(mut self, cx: &Context) -> Outcome {
        self.checks.retain(|check| cx.info().fp64 || !check.code().contains("double"));
        if is_rusticl(cx.info()) {
            // It flushes subnormal numbers, as OpenCL allows, and the library refuses its `tgamma`.
            self.checks.retain(|check| !check.expression.contains("tgamma"));
            for Check { expression, trials, .. } in &mut self.checks {
                let inputs = if expression.contains("&y") { 1 } else { 3 };
                trials.retain(|trial| !trial.may_be_flushed(inputs));
            }
        }
        let groups: Vec<&[Check]> = self.checks.chunks(CHECKS_PER_KERNEL).collect();
        let source: String = groups.iter().enumerate().map(|(i, g)| kernel(i, g)).collect();
        let program = cx.build(&source)?;
        let queue = cx.queue();
        let mut mismatches = Mismatches::default();
        for (index, checks) in groups.into_iter().enumerate() {
            let (jobs, records) = pack(checks);
            let count = jobs.len();
            let kernel = program.kernel(&format!("group{index}"))?;
            let mut records = queue.upload(&records)?;
            let mut sizes = queue.upload(&vec![0_u32; checks.len()])?;
            let places = queue.upload(jobs.as_flattened())?;
            let arguments = (&places, count as u32, &mut records, &mut sizes);
            // SAFETY: each job names a record within the buffer, and its check stays inside that.
            unsafe { queue.launch(&kernel, Shape::covering(count).block(BLOCK), arguments)? };
            let (records, sizes) = (queue.download(&records)?, queue.download(&sizes)?);
            let mut starts = jobs.iter().map(|&[_, start]| start as usize);
            for (check, size) in checks.iter().zip(sizes) {
                let records = starts.by_ref().take(check.trials.len()).map(|at| &records[at..]);
                mismatches.add(&check.title(), &judge(check, size as usize, records));
            }
        }
        mismatches.verdict()
    }
}

fn kernel(index: usize, checks: &[Check]) -> String {
    let cases = checks.iter().enumerate().map(|(i, c)| format!("case {i}: {} break;\n", c.code()));
    format!(
        "__kernel void group{index}(__global const uint *jobs, uint count, __global uchar *records,
                                    __global uint *sizes) {{
            __local ulong cells[{BLOCK}];
            __local ulong *cell = cells + get_local_id(0);
            size_t job = get_global_id(0);
            if (job >= count) return;
            __global uchar *record = records + jobs[2 * job + 1];
            __global uint *size = sizes + jobs[2 * job];
            switch (jobs[2 * job]) {{\n{}}}\n}}\n",
        cases.collect::<String>()
    )
}

/// Each trial's check and the start of its record, and the records.
fn pack(checks: &[Check]) -> (Vec<[u32; 2]>, Vec<u8>) {
    let (mut jobs, mut records) = (Vec::new(), Vec::new());
    for (index, check) in checks.iter().enumerate() {
        let slot = check.slot();
        records.resize(records.len().next_multiple_of(slot), 0);
        for trial in &check.trials {
            jobs.push([index as u32, records.len() as u32]);
            for operand in &trial.operands {
                for value in operand {
                    records.extend(&value.bits.to_le_bytes()[..value.scalar.size()]);
                }
                records.resize(records.len().next_multiple_of(slot), 0);
            }
            records.resize(records.len() + slot, 0xa5);
        }
    }
    (jobs, records)
}

/// The lines that describe a check's mismatches.
fn judge<'a>(check: &Check, size: usize, records: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let Type(scalar, _) = check.stored();
    let mut wrong = Vec::new();
    if size != check.result.size() {
        wrong.push(format!("its type has {size} bytes, wanted a {}", check.result));
    }
    for (trial, record) in check.trials.iter().zip(records) {
        let lanes = record[check.operands.len() * check.slot()..].chunks(scalar.size());
        for (lane, (wanted, bytes)) in trial.wanted.iter().zip(lanes).enumerate() {
            let got = Value::from_bytes(scalar, bytes);
            if wanted.allows(got) {
                continue;
            }
            let operands = &trial.operands;
            let row: Row = operands.iter().map(|lanes| lanes[lane % lanes.len()]).collect();
            let whole = operands.iter().all(|lanes| lanes.len() <= 4);
            let shown = if whole { format!("{operands:?}") } else { format!("{row:?}") };
            wrong.push(format!("{shown} lane {lane}: got {got:?}, wanted {wanted:?}"));
        }
    }
    wrong
}
