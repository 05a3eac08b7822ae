//! Timing several subjects in turn, so that each meets the same machine.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;

/// A comparison has at least this many rounds, and goes on while its time lasts.
const FEWEST_ROUNDS: usize = 5;
const MOST_ROUNDS: usize = 1001;

/// Among peers, a run shorter than this is timed only when it follows itself: the GPU takes time to
/// switch to another context, and a sleeping thread to wake.
const SHORT: Duration = Duration::from_millis(20);

static A_PEER_FAILED: AtomicBool = AtomicBool::new(false);

/// Runs a peer's code. An error or a panic is reported, and costs only that peer's row.
pub fn attempt<T>(case: &str, peer: &str, code: impl FnOnce() -> Result<T>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|_| Err(anyhow!("a panic")));
    let report = |error| {
        eprintln!("{case}: `{peer}` failed: {error:#}");
        A_PEER_FAILED.store(true, Ordering::Relaxed);
    };
    result.map_err(report).ok()
}

pub fn a_peer_failed() -> bool {
    A_PEER_FAILED.load(Ordering::Relaxed)
}

/// Whether [`timed`] counts [`cpu_time`], and not the time on the wall.
pub static COUNTS_CPU_TIME: AtomicBool = AtomicBool::new(false);

/// The processor time of this process and of its children that have ended.
#[cfg(unix)]
pub fn cpu_time() -> Duration {
    let times = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].into_iter().flat_map(|whose| {
        // SAFETY: zeros are a valid `rusage`, and the pointer is to one.
        let usage = unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(whose, &raw mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime]
    });
    times.map(|it| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000)).sum()
}

/// Elsewhere there is only the clock on the wall.
#[cfg(not(unix))]
pub fn cpu_time() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The result of `work`, and how long it took.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    let now = || if COUNTS_CPU_TIME.load(Ordering::Relaxed) { cpu_time() } else { start.elapsed() };
    let before = now();
    Ok((work()?, now() - before))
}

/// One subject's result.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub case: String,
    /// `ucl`, `driver`, or another way to do the same work.
    pub subject: &'static str,
    pub unit: &'static str,
    pub median: f64,
    /// The middle half of the samples lies between these two.
    pub low: f64,
    pub high: f64,
    pub samples: usize,
}

impl Row {
    /// Sums up at least one sample.
    pub fn new(
        case: &str,
        subject: &'static str,
        unit: &'static str,
        mut values: Vec<f64>,
    ) -> Self {
        values.sort_by(f64::total_cmp);
        let [low, median, high] = [0.25, 0.5, 0.75].map(|share| {
            let place = share * (values.len() - 1) as f64;
            let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
            below + (above - below) * place.fract()
        });
        Self { case: case.to_owned(), subject, unit, median, low, high, samples: values.len() }
    }
}

/// What one run of a subject does, and so how its time is reported.
#[derive(Clone, Copy)]
pub enum Work {
    /// This many operations, in microseconds each.
    Quick(usize),
    /// One operation, in milliseconds.
    Slow,
    /// This many bytes, in GB/s.
    Bytes(usize),
    /// This many of something else, in billions a second under the given unit.
    Rate(usize, &'static str),
}

impl Work {
    fn unit(self) -> &'static str {
        match self {
            Self::Quick(_) => "µs",
            Self::Slow => "ms",
            Self::Bytes(_) => "GB/s",
            Self::Rate(_, unit) => unit,
        }
    }

    fn value(self, seconds: f64) -> f64 {
        match self {
            Self::Quick(count) => seconds * 1e6 / count as f64,
            Self::Slow => seconds * 1e3,
            Self::Bytes(count) | Self::Rate(count, _) => count as f64 / seconds / 1e9,
        }
    }
}

type Run<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

struct Subject<'a> {
    name: &'static str,
    run: Run<'a>,
    /// A peer has this check of its result.
    verify: Option<Run<'a>>,
    latest: Duration,
    /// None once a peer has failed.
    samples: Option<Vec<f64>>,
}

impl Subject<'_> {
    fn time(&mut self, among_peers: bool) -> Result<Duration> {
        if among_peers && self.latest < SHORT {
            (self.run)()?;
        }
        self.latest = timed(&mut self.run)?.1;
        Ok(self.latest)
    }
}

/// Several ways to do the same work.
pub struct Comparison<'a> {
    case: String,
    work: Work,
    time: Duration,
    subjects: Vec<Subject<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(case: impl Into<String>, work: Work, time: Duration) -> Self {
        Self { case: case.into(), work, time, subjects: Vec::new() }
    }

    /// Adds a subject. Each call of `run` does the work once, and waits for it.
    pub fn subject(&mut self, name: &'static str, run: impl FnMut() -> Result<()> + 'a) {
        self.add(name, Box::new(run), None);
    }

    /// Adds a subject that may fail by itself. It has a row only if `verify` passes in the end.
    pub fn peer<S: 'a>(
        &mut self,
        name: &'static str,
        state: S,
        mut run: impl FnMut(&mut S) -> Result<()> + 'a,
        mut verify: impl FnMut(&mut S) -> Result<()> + 'a,
    ) {
        let state = Rc::new(RefCell::new(state));
        let same = state.clone();
        let verify = Box::new(move || verify(&mut same.borrow_mut()));
        self.add(name, Box::new(move || run(&mut state.borrow_mut())), Some(verify));
    }

    fn add(&mut self, name: &'static str, run: Run<'a>, verify: Option<Run<'a>>) {
        let (latest, samples) = (Duration::MAX, Some(Vec::new()));
        self.subjects.push(Subject { name, run, verify, latest, samples });
    }

    pub fn case(&self) -> &str {
        &self.case
    }

    /// Runs each subject once, starting with the one at `first`.
    fn round(&mut self, first: usize) -> Result<()> {
        let among_peers = self.subjects.iter().any(|subject| subject.verify.is_some());
        let count = self.subjects.len();
        for place in first..first + count {
            let subject = &mut self.subjects[place % count];
            let (name, Some(mut samples)) = (subject.name, subject.samples.take()) else {
                continue;
            };
            let time = match subject.verify {
                Some(_) => attempt(&self.case, name, || subject.time(true)),
                None => {
                    Some(subject.time(among_peers).with_context(|| format!("subject `{name}`"))?)
                }
            };
            samples.extend(time.map(|time| self.work.value(time.as_secs_f64())));
            subject.samples = time.and(Some(samples));
        }
        Ok(())
    }

    /// Runs a round to warm up, then timed rounds, each of which another subject starts.
    pub fn run(mut self) -> Result<Vec<Row>> {
        self.round(0)?;
        let start = Instant::now();
        for round in 0..MOST_ROUNDS {
            if round >= FEWEST_ROUNDS && start.elapsed() > self.time {
                break;
            }
            self.round(round)?;
        }
        let rows = self.subjects.into_iter().filter_map(|subject| {
            let samples = subject.samples?.split_off(1);
            subject.verify.map_or(Some(()), |verify| attempt(&self.case, subject.name, verify))?;
            Some(Row::new(&self.case, subject.name, self.work.unit(), samples))
        });
        Ok(rows.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn row_has_the_quartiles_that_numpy_gives() {
        let row = Row::new("case", "ucl", "ms", vec![10.0, 1.0, 4.0, 2.0]);
        assert_eq!((row.low, row.median, row.high), (1.75, 3.0, 5.5));
    }

    #[test]
    fn peer_that_fails_loses_only_its_own_row() {
        let mut comparison = Comparison::new("case", Work::Slow, Duration::ZERO);
        let third_run_panics = |runs: &mut usize| {
            *runs += 1;
            assert!(*runs < 3);
            Ok(())
        };
        comparison.subject("ucl", || Ok(()));
        comparison.peer("panics", 0, third_run_panics, |_| Ok(()));
        comparison.peer("fails", (), |()| Err(anyhow!("lost")), |()| Ok(()));
        comparison.peer("is wrong", (), |()| Ok(()), |()| Err(anyhow!("wrong")));
        comparison.peer("is right", (), |()| Ok(()), |()| Ok(()));
        let rows = comparison.run().unwrap();
        let rows: Vec<_> = rows.iter().map(|row| (row.subject, row.samples)).collect();
        assert_eq!(rows, [("ucl", 5), ("is right", 5)]);
        assert!(a_peer_failed());
    }

    #[test]
    fn subjects_alternate_at_going_first() {
        let order = RefCell::new(String::new());
        let mut comparison = Comparison::new("case", Work::Slow, Duration::ZERO);
        for name in ["a", "b"] {
            let order = &order;
            comparison.subject(name, move || {
                order.borrow_mut().push_str(name);
                Ok(())
            });
        }
        assert_eq!(comparison.run().unwrap()[1].samples, 5);
        assert_eq!(*order.borrow(), ["ab", "ab", "ba", "ab", "ba", "ab"].concat());
    }
}
