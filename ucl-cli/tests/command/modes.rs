//! Checking, tracing and profiling, which environment variables turn on.

use crate::workshop::{Outcome, SAXPY, each_device, json};

#[test]
fn a_run_checks_bounds_unless_it_is_told_not_to() {
    for shop in each_device() {
        let overrun = "run saxpy.cl saxpy --size 4 2 [1,2,3,4] [1,2,3] 4";
        let found = ["saxpy.cl:6: work-item (3, 0, 0) of saxpy read y[3], which has 3 elements"];
        shop.command(overrun).fails_with(&found);
        shop.command(overrun).arg("--unchecked").env("UCL_CHECK", "1").fails_with(&found);
        shop.command("compile saxpy.cl --checked -o saxpy.ucl").succeeds();
        shop.command(&overrun.replace(".cl", ".ucl")).arg("--unchecked").fails_with(&found);
        // The pool has room behind so small a buffer.
        assert_eq!(shop.command(overrun).arg("--unchecked").succeeds(), "y = [3.0, 6.0, 9.0]\n");
    }
}

#[cfg(unix)]
#[test]
fn a_crash_on_the_host_names_its_kernel() {
    for shop in each_device().filter(|shop| shop.is_on("host")) {
        shop.write("wild.cl", "__kernel void stray(__global int *y, long i) { y[i - 1] = 1; }");
        let done = shop
            .command("run --unchecked wild.cl stray --size 1 [0] 1125899906842624")
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&done.stderr);
        assert!(
            done.status.code().is_none() && message.contains("kernel `stray` crashed"),
            "{message}"
        );
    }
}

#[test]
fn the_trace_and_the_profile_name_the_kernel() {
    for shop in each_device() {
        let mut command = shop.command(SAXPY);
        let done = command.env("UCL_TRACE", "trace.json").env("UCL_PROFILE", "1").output().unwrap();
        assert_eq!(String::from_utf8_lossy(&done.stdout), "y = [12.0, 24.0, 36.0]\n");
        assert!(String::from_utf8_lossy(&done.stderr).contains("saxpy"));
        let trace = json(std::fs::read_to_string(shop.path("trace.json")).unwrap());
        assert!(
            trace["traceEvents"].as_array().unwrap().iter().any(|event| event["name"] == "saxpy")
        );
    }
}
