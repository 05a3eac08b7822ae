//! The fault of items that should wait at one place and do not.

use ucl_core::{Error, ErrorKind};

use crate::abi::{Parting, Work, position};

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
