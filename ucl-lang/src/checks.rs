//! What a checked program and its launches share. Saved programs store the tables.
//!
//! A checked kernel takes more parameters after its own: a pointer to its launch's *finding*, and for
//! each pointer parameter the `ulong` of bytes that it may reach. For a matrix with gaps, those are
//! the bytes of a row.
//!
//! | Words of a finding | Hold |
//! |---|---|
//! | The first 16 | Zeros, or the first bad access: that with the fewest barriers before it, then the lowest item |
//! | 3 for each parameter | Zeros, or for a matrix with gaps: its rows times its pitch, its pitch, and `u64::MAX` over that |

use serde::{Deserialize, Serialize};

use crate::watch::Watch;
use crate::{DataType, Parameter, ParameterKind, Scalar, Signature, limits};

/// The name of the first hidden parameter.
pub(crate) const FINDING: &str = "ucl_finding";

/// The bits of an item's number in a finding.
pub(crate) const ITEM_BITS: u32 = 36;

/// How much a program checks as it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Checking {
    /// Nothing.
    #[default]
    Off,
    /// That each access lies within what its pointer came from.
    Bounds,
    /// All that its backend can.
    All,
}

/// What the numbers in a program's findings stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks {
    /// What it was built to check.
    pub level: Checking,
    /// The names of its files.
    pub files: Vec<String>,
    /// Its tests.
    pub sites: Vec<Site>,
    /// The origins from [`Origin::FIRST_NAMED`] on.
    pub origins: Vec<Origin>,
    /// The calls whose use of a pointer it cannot see, each with its place.
    pub gaps: Vec<String>,
    /// What it tells the host backend of, if it checks all.
    pub watches: Vec<Watch>,
}

/// One test of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// An index into [`Checks::files`].
    pub file: u32,
    /// The line in that file.
    pub line: u32,
    /// What the access does.
    pub action: Action,
    /// The alignment that it tests, or 0 if it tests bounds.
    pub align: u64,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    /// It reads.
    Read,
    /// It writes.
    Write,
    /// It reads and then writes, as `+=` does.
    Update,
    /// It does both at once.
    Atomic,
    /// It is no access, but an assertion that fails. Its origin has the words for that.
    Fail,
}

/// What a pointer came from. One whose number is below [`Origin::NULL`] is the kernel's parameter
/// at that position.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// As the user would write it.
    pub name: String,
    /// The size of what its indices count.
    pub element_bytes: u64,
}

impl Origin {
    /// The number for a null pointer.
    pub const NULL: u32 = limits::PARAMETERS as u32;
    /// For a pointer that was never set.
    pub const UNSET: u32 = Self::NULL + 1;
    /// For one that may have come from several arrays, or from none that the kernel was given.
    pub const UNKNOWN: u32 = Self::NULL + 2;
    /// For the first of [`Checks::origins`].
    pub const FIRST_NAMED: u32 = Self::NULL + 3;
}

// prelude/builtins/checks.h spells these numbers out.
const _: () = assert!(Origin::NULL == 4096 && ITEM_BITS == 36);

impl Checks {
    /// The file and line of a site, as `md.cl:41`.
    pub fn place(&self, site: &Site) -> String {
        format!("{}:{}", self.files.get(site.file as usize).map_or("", String::as_str), site.line)
    }

    /// The origin with this number in a launch of `kernel`, unless it has no name.
    pub fn origin(&self, number: u32, kernel: &Signature) -> Option<Origin> {
        if let Some(index) = number.checked_sub(Origin::FIRST_NAMED) {
            return self.origins.get(index as usize).cloned();
        }
        let Parameter { name, data, .. } = kernel.parameters.get(number as usize)?;
        Some(Origin { name: name.clone()?, element_bytes: data.size().unwrap_or(1).max(1) as u64 })
    }

    /// Takes the hidden parameters from a kernel's signature.
    pub fn hide_parameters(kernel: &mut Signature) {
        let first = kernel.parameters.iter().rposition(|it| it.name.as_deref() == Some(FINDING));
        kernel.parameters.truncate(first.unwrap_or(usize::MAX));
    }

    /// `kernel` with its hidden parameters.
    pub fn with_hidden_parameters(kernel: &Signature) -> Signature {
        use ParameterKind::{Constant, Global, Local, Value};
        let word = DataType::number(Scalar::U64, 1);
        let finding = Parameter::new(Global, word, "__global ulong *");
        let mut whole = kernel.clone();
        whole.parameters.push(Parameter { read_only: Some(false), ..finding });
        let is_pointer = |it: &&Parameter| matches!(it.kind, Global | Constant | Local);
        let pointers = kernel.parameters.iter().filter(is_pointer);
        whole.parameters.extend(pointers.map(|_| Parameter::new(Value, word, "ulong")));
        whole
    }
}

/// A bad access.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    /// The item's number in its launch, with x running fastest.
    pub item: u64,
    /// An index into [`Checks::sites`].
    pub site: u32,
    /// The number of the pointer's [`Origin`].
    pub origin: u32,
    /// From the origin's start, in bytes.
    pub offset: i64,
    /// The origin's size.
    pub bytes: u64,
}

impl Finding {
    /// The size of the part that the kernel writes.
    pub const BYTES: usize = 128;

    /// Reads that part, unless it is all zeros. Each word has 16 bits of a field, and above those the
    /// complement of the item's number, in 36 bits, and of its count of barriers.
    pub fn read(words: [u64; 16]) -> Option<Self> {
        let field =
            |at: usize| words[at..at + 4].iter().rfold(0, |high, word| high << 16 | word & 0xffff);
        (words[0] != 0).then(|| Self {
            item: !words[0] >> 16 & ((1 << ITEM_BITS) - 1),
            site: field(0) as u32,
            origin: (field(0) >> 32) as u32,
            offset: field(4) as i64,
            bytes: field(8),
        })
    }
}
