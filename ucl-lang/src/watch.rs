//! What a kernel on the host tells its backend in the checking mode, so that the backend can find
//! races, split barriers and reads of unwritten memory.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A place where a kernel calls its backend, with this watch's number and the operands that the
/// `event` names. Within a function, the numbers rise in the order of the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watch {
    /// Its file and line.
    pub place: String,
    /// What happens there.
    pub event: Event,
    /// For an event that uses memory, what lies at its address.
    pub object: Object,
}

/// What a kernel is about to do. The operand is an address, unless the event names others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    /// A variable with no value begins.
    Declare,
    /// A read, all of which must have been written.
    Use(Manner),
    /// A read of an object that may have unwritten parts, as a struct that is passed on may.
    Pass(Manner),
    /// A read whose value the next `Store` puts elsewhere, written or not.
    Load(Manner),
    /// A write.
    Store(Manner),
    /// A `Use`, and then a `Store`.
    Update(Manner),
    /// A group copy to such objects: their address, that of the source, their count, and the stride
    /// in global memory.
    GroupCopy,
    /// `wait_group_events`.
    Wait,
    /// `barrier`, with its flags.
    Barrier,
    /// `sub_group_barrier`, with its flags.
    SubGroupBarrier,
    /// `mem_fence` or its like, with its flags.
    Fence,
    /// A call of a function that can reach a barrier.
    Call,
    /// The end of that call.
    Called,
    /// A `return` or a `goto`. If its item then ends and does no more, it is spared the barriers of
    /// this function from the watch with this number on, and all later ones.
    Return(u32),
}

/// How an access treats other items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Manner {
    /// It expects none.
    Plain,
    /// It is `volatile`.
    Volatile,
    /// It is a `volatile` write of a constant.
    Signal,
    /// It is an atomic function.
    Atomic,
    /// It is `atomic_cmpxchg`, which copes with an earlier read that is out of date.
    Swap,
}

/// Who can reach an object. The first two are also the bits of a fence's flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    /// A block: it is `__local`.
    Local,
    /// All items: it is `__global` or `__constant`.
    Global,
    /// One item.
    #[default]
    Private,
}

/// The bytes that an access touches, counted from its address.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// Who can reach them.
    pub scope: Scope,
    /// Those that hold its value, in rising order.
    pub parts: Vec<Range<usize>>,
    /// Its size with its padding, or 0 if it is only some lanes of a vector.
    pub size: usize,
    /// For a declaration, the variable's name.
    pub name: String,
    /// For a declaration, the bytes from one element to the next in each dimension.
    pub strides: Vec<usize>,
}
