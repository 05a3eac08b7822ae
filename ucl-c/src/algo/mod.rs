//! Map, reduce, scan and compaction.

mod built_in;
mod grids;
mod own_code;
mod random;
mod segments;
mod sort;
mod sum_words;
