//! What two ranks tell each other before data moves, so that a mismatch is an error on both.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use mpi::{Rank, Tag};
use ucl::{DataType, Error, ErrorKind, Memory, Result};

use crate::fields;

const PLAN: Tag = 0;
const REFUSAL: Tag = 1;
pub const DATA: Tag = 2;

/// The type and shape of a message.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Contents {
    rows: u64,
    columns: u64,
    element_size: u64,
    lanes: u64,
    /// The Rust name of a number, padded with spaces. A struct has none.
    scalar: [u8; 8],
}

impl Contents {
    pub fn of<M: Memory>(memory: &M) -> Self {
        let (bytes, size) = (memory.byte_rows(), size_of::<M::Element>());
        let (name, lanes) = match ucl::data_type::<M::Element>() {
            DataType::Number { scalar, lanes, .. } => (scalar.rust_name(), lanes as u64),
            _ => ("", 0),
        };
        Self {
            rows: bytes.rows() as u64,
            columns: (bytes.columns() / size) as u64,
            element_size: size as u64,
            lanes,
            scalar: std::array::from_fn(|at| *name.as_bytes().get(at).unwrap_or(&b' ')),
        }
    }

    fn flattened(self) -> Self {
        Self { rows: 1, columns: self.rows * self.columns, ..self }
    }

    /// The rule of `Queue::copy`: a vector stands for a matrix's rows one after another.
    pub fn fits(self, other: Self) -> bool {
        let is_flat = |side: Self| side.rows <= 1 || side.columns == 0;
        self.flattened() == other.flattened()
            && (self.rows == other.rows || is_flat(self) || is_flat(other))
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows != 1 {
            write!(f, "{} x ", self.rows)?;
        }
        let (columns, scalar) = (self.columns, String::from_utf8_lossy(&self.scalar));
        match self.lanes {
            0 => write!(f, "{columns} structs of {} bytes", self.element_size),
            1 => write!(f, "{columns} `{}`", scalar.trim_end()),
            lanes => write!(f, "{columns} `[{}; {lanes}]`", scalar.trim_end()),
        }
    }
}

/// One message of a plan.
pub struct Entry<'a> {
    contents: Contents,
    /// As from [`fields::of`].
    fields: &'a str,
}

impl Entry<'static> {
    pub fn of<M: Memory>(memory: &M) -> Self {
        Self { contents: Contents::of(memory), fields: fields::of::<M::Element>() }
    }
}

/// One rank's messages to and from one other, in order.
#[derive(Default)]
pub struct Plan<'a> {
    pub sends: Vec<Entry<'a>>,
    pub receives: Vec<Entry<'a>>,
}

impl<'a> Plan<'a> {
    fn encode(&self) -> Vec<u8> {
        let mut bytes = (self.sends.len() as u64).to_ne_bytes().to_vec();
        for Entry { contents, fields } in self.sends.iter().chain(&self.receives) {
            bytes.extend(bytemuck::bytes_of(contents));
            bytes.extend((fields.len() as u64).to_ne_bytes());
            bytes.extend(fields.as_bytes());
        }
        bytes
    }

    fn decode(mut bytes: &'a [u8]) -> Option<Self> {
        fn take<T: Pod>(bytes: &mut &[u8]) -> Option<T> {
            bytes.split_off(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
        }
        let (sends, mut plan) = (take::<u64>(&mut bytes)? as usize, Self::default());
        while !bytes.is_empty() {
            let (contents, len) = (take(&mut bytes)?, take::<u64>(&mut bytes)? as usize);
            let fields = str::from_utf8(bytes.split_off(..len)?).ok()?;
            let list = if plan.sends.len() < sends { &mut plan.sends } else { &mut plan.receives };
            list.push(Entry { contents, fields });
        }
        Some(plan)
    }
}

/// Swaps plans with each peer, and says for each whether the two fit. A rank that is not `ready`
/// sends its reason instead.
pub fn compare(
    ranks: &SimpleCommunicator,
    plans: &[(Rank, Plan<'_>)],
    ready: Result<(), &Error>,
) -> Vec<Result<()>> {
    let letter = |(_, plan): &(Rank, Plan<'_>)| match ready {
        Ok(()) => (plan.encode(), PLAN),
        Err(error) => (error.to_string().into_bytes(), REFUSAL),
    };
    let (letters, me): (Vec<_>, _) = (plans.iter().map(letter).collect(), ranks.rank());
    mpi::request::multiple_scope(plans.len(), |scope, requests| {
        for ((peer, _), (bytes, tag)) in plans.iter().zip(&letters) {
            let peer = ranks.process_at_rank(*peer);
            requests.add(peer.immediate_send_with_tag(scope, &bytes[..], *tag));
        }
        // MPI keeps the order of a pair's messages, so the next one is a plan or a refusal.
        let judge = |(peer, mine): &(Rank, Plan<'_>)| {
            let (bytes, status) = ranks.process_at_rank(*peer).receive_vec::<u8>();
            let theirs = (status.tag() == PLAN).then(|| Plan::decode(&bytes)).flatten();
            let theirs =
                theirs.ok_or_else(|| failure_of(*peer, &String::from_utf8_lossy(&bytes)))?;
            require_fit((me, &mine.sends), (*peer, &theirs.receives))?;
            require_fit((*peer, &theirs.sends), (me, &mine.receives))
        };
        let verdicts = plans.iter().map(judge).collect();
        requests.wait_all(&mut Vec::new());
        verdicts
    })
}

fn require_fit(
    (from, sent): (Rank, &[Entry<'_>]),
    (to, expected): (Rank, &[Entry<'_>]),
) -> Result<()> {
    let mut pairs = sent.iter().zip(expected);
    if sent.len() == expected.len() && pairs.clone().all(|(a, b)| a.contents.fits(b.contents)) {
        let difference = pairs.find_map(|(a, b)| fields::difference(a.fields, b.fields));
        let Some((at, [sent, expected])) = difference else { return Ok(()) };
        let message = format!(
            "rank {from} sends structs with {sent} at byte {at} to rank {to}, which expects \
             {expected} there; use one type on both, or cast a view"
        );
        return Err(Error::new(ErrorKind::Invalid, message));
    }
    let [sent, expected] = [sent, expected].map(|messages| match messages {
        [] => "nothing".into(),
        _ => messages.iter().map(|it| it.contents.to_string()).collect::<Vec<_>>().join(", then "),
    });
    let message = format!("rank {from} sends {sent} to rank {to}, which expects {expected}");
    Err(Error::new(ErrorKind::Invalid, message))
}

/// A rank that fails still plays its part to the end, or its peers would wait for ever.
#[derive(Default)]
pub struct FirstFailure(pub Option<Error>);

impl FirstFailure {
    pub fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.0.get_or_insert(error)).ok()
    }
}

/// The error for a failure on another rank.
pub(crate) fn failure_of(rank: Rank, reason: &str) -> Error {
    Error::new(ErrorKind::Fault, format!("rank {rank} failed: {reason}"))
}
