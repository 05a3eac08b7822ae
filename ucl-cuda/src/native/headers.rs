//! Stand-ins for the standard headers that NVRTC lacks. It has most of their contents built in.

use ucl_core::backend::CUDA_STANDARD_HEADERS as STANDARD;

const NAMES: &str = "assert.h cassert float.h cfloat inttypes.h cinttypes limits.h climits \
    math.h cmath stdbool.h stddef.h cstddef stdint.h cstdint stdio.h cstdio stdlib.h cstdlib \
    string.h cstring cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h";

/// As (name, text). Each name selects its own part of one text.
pub(super) fn standard<'a>() -> impl Iterator<Item = (&'a str, &'a str)> {
    NAMES.split_whitespace().map(|name| {
        let stem = name.strip_suffix(".h").unwrap_or(&name[1..]);
        let part =
            STANDARD.split("\n// <").find_map(|part| part.strip_prefix(stem)?.strip_prefix(".h>"));
        (name, part.unwrap_or_default())
    })
}
