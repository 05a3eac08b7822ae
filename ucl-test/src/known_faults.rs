//! The cases that fail through a fault of a driver. Each has a row in docs/drivers.md.
//!
//! They still run. A failure of the known kind counts as a skip, and a pass as a failure, so that no
//! row outlives its fault. No wrong value belongs here: the library works round it, or refuses.

use ucl::DeviceInfo;

use crate::{Outcome, Stop};

struct Fault {
    cases: &'static [&'static str],
    strikes: fn(&DeviceInfo) -> bool,
    /// Words of the failure's message.
    sign: &'static str,
    reason: &'static str,
}

const FAULTS: &[Fault] = &[
    Fault {
        cases: &["language::repairs::large_private_arrays_last_across_a_barrier"],
        strikes: is_pocl,
        sign: "its process ended with",
        reason: "PoCL overflows its stack with a block's private arrays",
    },
    Fault {
        cases: &["bounds::null_unset_and_misaligned_pointers_are_found"],
        strikes: is_rusticl,
        sign: "its process ended with",
        reason: "rusticl reads through a constant null pointer that a check has refused",
    },
    Fault {
        cases: &[
            "bounds::pointers_in_memory_keep_their_extents",
            "language::declarations::declarations_and_initialisers_follow_c",
            "language::extensions::extensions_of_c_follow_clang",
        ],
        strikes: is_rusticl,
        sign: "spirv_to_nir failed",
        reason: "rusticl's compiler fails on this source",
    },
];

/// Words of the library's refusals of what rusticl lacks or gets wrong. They skip any case there.
const RUSTICL_REFUSALS: &[&str] = &[
    "has no `double`",
    "`double`, which this device lacks",
    "has no 64-bit atomics",
    "has no images",
    "cannot round division exactly",
    "rusticl misreads a packed struct",
];

const WINDOWS_REFUSAL: &str = "on Windows the host runs only CUDA kernels that are C";

fn is_pocl(info: &DeviceInfo) -> bool {
    info.backend() == "opencl" && ["pthread-", "cpu-"].iter().any(|it| info.name.starts_with(it))
}

pub(crate) fn is_rusticl(info: &DeviceInfo) -> bool {
    info.name.starts_with("llvmpipe")
}

/// The `outcome` of a case on a device, in the light of its driver's faults.
pub(crate) fn judge(info: &DeviceInfo, case: &str, outcome: Outcome) -> Outcome {
    let fault = FAULTS.iter().find(|fault| fault.cases.contains(&case) && (fault.strikes)(info));
    match (fault, outcome) {
        (Some(Fault { reason, .. }), Ok(())) => Err(Stop::Failed(format!(
            "it passes, so this no longer holds, and has to leave the known faults: {reason}"
        ))),
        (Some(fault), Err(Stop::Failed(message))) if message.contains(fault.sign) => {
            Err(Stop::Skipped(format!("a known fault: {}", fault.reason)))
        }
        (_, Err(Stop::Failed(message))) if cfg!(windows) && message.contains(WINDOWS_REFUSAL) => {
            Err(Stop::Skipped(format!("refused: {WINDOWS_REFUSAL}")))
        }
        (_, Err(Stop::Failed(message))) if is_rusticl(info) => {
            let refusal = RUSTICL_REFUSALS.iter().find(|&words| message.contains(words));
            Err(refusal.map_or(Stop::Failed(message), |it| Stop::Skipped(format!("refused: {it}"))))
        }
        (_, outcome) => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_known_failure_on_its_driver_is_a_skip() {
        let (mut pocl, other, fault) = (DeviceInfo::default(), DeviceInfo::default(), &FAULTS[0]);
        (pocl.id, pocl.name) = ("opencl:0".into(), "cpu-haswell".into());
        let failed = |message: &str| Err(Stop::Failed(message.into()));
        let skips =
            |info, case, outcome| matches!(judge(info, case, outcome), Err(Stop::Skipped(_)));
        assert!(skips(&pocl, fault.cases[0], failed(fault.sign)));
        assert!(!skips(&pocl, fault.cases[0], failed("a wrong value")));
        assert!(!skips(&pocl, "another", failed(fault.sign)));
        assert!(!skips(&other, fault.cases[0], failed(fault.sign)));
        assert!(matches!(judge(&pocl, fault.cases[0], Ok(())), Err(Stop::Failed(_))));
        assert!(judge(&other, fault.cases[0], Ok(())).is_ok());
    }
}
