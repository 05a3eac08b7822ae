//! Copies and fills of memory that is typed at run time, on a queue or in a graph.

use super::Submit;
use crate::memory::HasRegion;
use crate::transfer::require_same_shape;
use crate::{DynBuffer, Result};

impl DynBuffer {
    /// [`Queue::copy`](crate::Queue::copy) or [`Graph::copy`](crate::Graph::copy). Both sides have
    /// one type.
    pub fn copy_to(&self, on: &impl Submit, to: &Self) -> Result<()> {
        self.element().require_copy_to(to.element())?;
        require_same_shape([self, to].map(|side| (side.rows(), side.columns())))?;
        self.region().require_apart(to.region())?;
        on.copy(self, &mut to.clone())
    }

    /// Sets every element to the one in `element`.
    pub fn fill(&self, on: &impl Submit, element: &[u8]) -> Result<()> {
        self.element().require_one(element)?;
        on.fill_with(self.region(), element)
    }
}
