//! What `ucl run` makes of its arguments, and how it prints results.

use std::process::Stdio;

use serde_json::json;

use crate::workshop::{Outcome, each_device, one_device};

#[test]
fn every_sort_of_argument_arrives_intact() {
    for shop in each_device() {
        for (line, expected) in [
            (
                "scalars --size 1 -128 0xffffffffffffffff i16:-3 -2.5e-1 zeros:3 f32:zeros:1",
                json!([[-128, i64::MAX, -3], [-0.25]]),
            ),
            ("scalars -1 0 -0x10 -.5 zeros:3 zeros:1 --size 1", json!([[-1, 0, -16], [-0.5]])),
            (
                "shift --size 2 [[1,2,3],[4,5,6]] [10,20,-30]",
                json!([[11.0, 22.0, -27.0, 14.0, 25.0, -24.0]]),
            ),
            ("shift --size 1 zeros:1 [1,2,3]", json!([[1.0, 2.0, 3.0]])),
            ("widen --size 2 [0.5,-65504] zeros:2", json!([[0.5, -65504.0]])),
            ("scale --size 4 [nan,inf,-inf,0.1]", json!([["NaN", "Infinity", "-Infinity", 0.2]])),
            ("scale --size 0 []", json!([[]])),
            ("count --size 5,3,2 [0] null", json!([[30]])),
            ("count --cover 5,3 --block 4,2 [0] null", json!([[32]])),
            (
                "resample --size 1 --offset 1 [[[1,2]],[[3,6]]] linear,edge [8,9] zeros:1x2x4",
                json!([[0, 0, 0, 0, 4, 1, 0, 9]]),
            ),
            // What the kernel prints stays out of the JSON.
            ("chatter --size 1 [7]", json!([[8]])),
        ] {
            assert_eq!(
                shop.outputs(&format!("run types.cl {line}")),
                expected,
                "{:?}",
                shop.device
            );
        }
    }
}

#[test]
fn a_wrong_argument_is_named_with_what_to_change() {
    let shop = one_device();
    for (arguments, parts) in [
        ("2 [1] [1]", &["takes 4 arguments", "float a"][..]),
        ("f64:2 [1] [1] 1", &["argument 1", "float", "f64"]),
        ("2 i32:[1] [1] 1", &["argument 2", "float", "i32"]),
        ("[2] [1] [1] 1", &["argument 1", "a number"]),
        ("2 1 [1] 1", &["argument 2", "a buffer"]),
        ("2 [1] [1] -1", &["argument 4", "`uint` cannot hold -1"]),
        ("2 [1] [1] 1.5", &["argument 4", "cannot hold 1.5"]),
        ("2 [1,x] [1] 1", &["`x` is not a number"]),
        ("2 [1,,2] [1] 1", &["comma"]),
        ("2 [1,2 [1] 1", &["brackets"]),
        ("2 local:4 [1] 1", &["argument 2", "__local"]),
        ("2 zeros:-1 [1] 1", &["number of elements"]),
        ("2 zeros:18446744073709551615 [1] 1", &["too large"]),
        ("2 absent.npy [1] 1", &["absent.npy"]),
        ("2 ones:3 [1] 1", &["ones:3", "zeros:N"]),
    ] {
        shop.command(&format!("run saxpy.cl saxpy --size 1 {arguments}")).fails_with(parts);
    }
    shop.command("run types.cl shift --size 1 [1,2] [1,2,3]").fails_with(&["vectors of 3"]);
    shop.command("run types.cl shift --size 1 [1,2,3] 1").fails_with(&["3 numbers"]);
    shop.command("run types.cl absent --size 1").fails_with(&["absent", "conjugate"]);
}

#[test]
fn a_wrong_shape_is_refused() {
    let shop = one_device();
    for (shape, parts) in [
        ("", &["--size", "--cover"][..]),
        ("--size 1 --cover 1", &["--size", "--cover"]),
        ("--size 1,1,1,1", &["--size"]),
        ("--size 10 --block 4", &["10", "4"]),
        ("--cover 10 --block 0", &["block"]),
        ("--cover 10,10 --block 128,128", &["limit"]),
    ] {
        shop.command(&format!("run types.cl count {shape} [0] null")).fails_with(parts);
    }
}

#[test]
fn defines_and_include_folders_reach_the_compiler() {
    for shop in each_device() {
        shop.write("my headers/offset.h", "#define OFFSET 100\n");
        shop.write(
            "k.cl",
            "#include <offset.h>\nkernel void k(global int *x) { *x = (A) * B + OFFSET; }",
        );
        let mut command = shop.command("run k.cl k --size 1 [0] -DB");
        assert_eq!(command.args(["-D", "A=3 + 4", "-I", "my headers"]).succeeds(), "x = [107]\n");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let shop = one_device();
    for format in ["", "--json"] {
        let mut command =
            shop.command(&format!("run types.cl scale --size 1 zeros:100000 {format}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let ended = child.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&ended.stderr), "");
        assert!(ended.status.success());
    }
}

#[test]
fn zeros_that_are_ambiguous_or_too_many_are_refused() {
    for (length, part) in [("0x10", "decimal"), ("1000000000000", "too large for the device")] {
        let shop = one_device();
        shop.command(&format!("run types.cl scale --size 1 zeros:{length}")).fails_with(&[part]);
    }
}

#[test]
fn unfit_images_and_samplers_are_explained() {
    for (arguments, phrase) in [
        ("[[1,2]] edge [8] zeros:1x1", "[depth, height, width]"),
        ("[[[1]]] edge [8] zeros:1x1x3", "2 or 4 channels"),
        ("[[[1]]] edge,zero [8] zeros:1x1", "`zero` does not fit"),
        ("i32:[[[1]]] edge [8] zeros:1x1", "the kernel reads `f32`"),
    ] {
        one_device()
            .command(&format!("run types.cl resample --size 1 {arguments}"))
            .fails_with(&[phrase]);
    }
}
