//! The cases that fail through a fault of a driver. Each has a row in docs/drivers.md.
//!
//! They still run. A failure of the known kind counts as a skip, and a pass as a failure, so that no
//! row outlives its fault. No wrong value belongs here: the library works round it, or refuses.

use ucl::DeviceInfo;

use crate::{Outcome, Stop};

struct Fault {
    case: &'static str,
    strikes: fn(&DeviceInfo) -> bool,
    /// Words of the failure's message.
    sign: &'static str,
    reason: &'static str,
}

const FAULTS: &[Fault] = &[Fault {
    case: "language::repairs::large_private_arrays_last_across_a_barrier",
    strikes: is_pocl,
    sign: "its process ended with",
    reason: "PoCL overflows its stack with a block's private arrays",
}];

fn is_pocl(info: &DeviceInfo) -> bool {
    info.backend() == "opencl" && ["pthread-", "cpu-"].iter().any(|it| info.name.starts_with(it))
}

/// The `outcome` of a case on a device, in the light of its driver's faults.
pub(crate) fn judge(info: &DeviceInfo, case: &str, outcome: Outcome) -> Outcome {
    let fault = FAULTS.iter().find(|fault| fault.case == case && (fault.strikes)(info));
    match (fault, outcome) {
        (Some(Fault { reason, .. }), Ok(())) => Err(Stop::Failed(format!(
            "it passes, so this no longer holds, and has to leave the known faults: {reason}"
        ))),
        (Some(fault), Err(Stop::Failed(message))) if message.contains(fault.sign) => {
            Err(Stop::Skipped(format!("a known fault: {}", fault.reason)))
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
        assert!(skips(&pocl, fault.case, failed(fault.sign)));
        assert!(!skips(&pocl, fault.case, failed("a wrong value")));
        assert!(!skips(&pocl, "another", failed(fault.sign)));
        assert!(!skips(&other, fault.case, failed(fault.sign)));
        assert!(matches!(judge(&pocl, fault.case, Ok(())), Err(Stop::Failed(_))));
        assert!(judge(&other, fault.case, Ok(())).is_ok());
    }
}
