//! Map, reduce, scan and compaction.

mod built_in;
mod own_code;
mod random;
mod segments;
mod sum_words;
