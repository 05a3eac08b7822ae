//! The fault of items that should wait at one place and do not.

use ucl_core::{Error, ErrorKind};

use crate::abi::{Stop, Work, position};

/// `ucl_host::parting` in cpp/item.h.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Parting {
    pub group: [usize; 3],
    /// The first one waits, unless nothing has happened.
    pub items: [usize; 2],
    /// If the second has no file, its line is 0 for an item that has returned.
    pub stops: [Stop; 2],
    pub is_in_sub_group: bool,
}

impl Parting {
    pub fn has_happened(&self) -> bool {
        !self.stops[0].file.is_null()
    }

    #[cold]
    pub fn error(&self, work: &Work) -> Error {
        let (group, [stop, its]) = (&self.group[..work.dimensions], self.stops);
        let [item, other] =
            self.items.map(|it| position(it, work.block)[..work.dimensions].to_vec());
        let message = if self.is_in_sub_group {
            let elsewhere = match (its.file.is_null(), its.line) {
                (true, 0) => "returned".into(),
                (true, _) => "took another path".into(),
                _ => format!("is at {its}"),
            };
            format!(
                "{stop}: in block {group:?}, item {item:?} is at this sub-group function, but item \
                 {other:?} {elsewhere}; all items of a sub-group must reach the same call, so give \
                 those that have no work a neutral value"
            )
        } else {
            format!(
                "in block {group:?}, item {item:?} waits at the barrier at {stop}, but item \
                 {other:?} at the one at {its}; all items of a block must reach the same barrier, \
                 in the same turn of a loop"
            )
        };
        Error::new(ErrorKind::Fault, message)
    }
}
