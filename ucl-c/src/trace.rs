//! Profiles and timelines.

use std::ffi::c_char;

use ucl::{ProfileEntry, Trace};

use crate::crossing::{Strings, give, list, path_at};
use crate::handle::{Kind, Object, get, make};
use crate::status::{call, ucl_status};

/// Collects the kernels, transfers and builds of the devices that were opened with it. Work shows
/// once something has waited for it. UCL_PROFILE=1 and UCL_TRACE=FILE need no change to a program.
pub struct ucl_trace {
    pub(crate) trace: Trace,
    strings: Strings,
}

impl Object for ucl_trace {
    const KIND: Kind = Kind::Trace;
}

/// The totals of one kernel, kind of transfer or build.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_profile_entry {
    /// sizeof(ucl_profile_entry)
    pub size: usize,
    /// "kernel", "transfer", "build" or "other".
    pub category: *const c_char,
    /// The kernel's or program's name, or "upload", "copy" and so on.
    pub name: *const c_char,
    /// How often it ran.
    pub count: u64,
    /// The bytes that it moved.
    pub bytes: u64,
    /// The time that it took.
    pub seconds: f64,
}

/// An empty trace, for ucl_settings.
#[unsafe(no_mangle)]
pub extern "C" fn ucl_trace_new(trace: Option<&mut *mut ucl_trace>) -> ucl_status {
    make(trace, || Ok(ucl_trace { trace: Trace::new(), strings: Strings::new() }))
}

/// Counts its totals so far, and stores up to `capacity` of them, the longest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_trace_profile(
    trace: *mut ucl_trace,
    entries: *mut ucl_profile_entry,
    capacity: usize,
    count: Option<&mut usize>,
) -> ucl_status {
    list(entries, capacity, count, || {
        let ucl_trace { trace, strings } = get(trace)?;
        let entry = |entry: &ProfileEntry| ucl_profile_entry {
            size: 0,
            category: strings.keep(entry.category),
            name: strings.keep(&entry.name),
            count: entry.count,
            bytes: entry.bytes,
            seconds: entry.time.as_secs_f64(),
        };
        Ok(trace.profile().entries().iter().map(entry).collect())
    })
}

/// The same totals as a table to print.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_trace_report(
    trace: *mut ucl_trace,
    table: Option<&mut *const c_char>,
) -> ucl_status {
    give(table, || get(trace).map(|it| it.strings.keep(&it.trace.profile().to_string())))
}

/// Writes its timeline for Perfetto. Of what is at `path`, only an earlier trace is replaced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_trace_save(trace: *mut ucl_trace, path: *const c_char) -> ucl_status {
    call(|| get(trace)?.trace.save(path_at(path)?))
}
