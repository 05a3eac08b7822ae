//! The portable language gives OpenCL's results.

mod declarations;
mod errors;
mod extensions;
mod generic;
mod geryon;
mod halves;
mod items;
mod meaning;
mod overloads;
mod probe;
mod repairs;
mod scalars;
mod science;
mod variables;
mod vectors;
mod versions;

cases![modules: scalars, vectors, declarations, items, meaning, overloads, repairs, geryon, errors, science,
    variables, versions, halves, extensions, generic];
