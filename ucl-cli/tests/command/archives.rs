//! Arguments by name and from `.npz` files, `like:`, saving an archive, and time steps.

use serde_json::json;
use ucl::npy::{self, Archive, Data, NewArchive};

use crate::workshop::{Outcome, Workshop, each_device, each_device_of, json, one_device};

const SAXPY: &str = "run saxpy.cl saxpy --size 3";

/// A workshop with `in.npz`, which has saxpy's arguments in the types that Python would give them.
fn with_archive() -> Workshop {
    let shop = one_device();
    let mut archive = NewArchive::create(shop.path("in.npz")).unwrap();
    archive.add("n", Data::value(&3_i64)).unwrap();
    archive.add("y", Data::host(&[10.0_f64, 20.0, 30.0])).unwrap();
    archive.add("x", Data::host(&[1_i64, 2, 3])).unwrap();
    archive.add("a", Data::value(&2.0_f64)).unwrap();
    archive.add("tenth", Data::value(&0.1_f64)).unwrap();
    archive.add("tiny", Data::value(&1e-60_f64)).unwrap();
    archive.finish().unwrap();
    shop
}

fn saved(shop: &Workshop, file: &str, name: &str) -> Vec<f32> {
    Archive::open(shop.path(file)).unwrap().get(name).unwrap().to_vec().unwrap()
}

#[test]
fn names_come_before_archives_and_the_rest_go_in_order() {
    let shop = with_archive();
    shop.command(&format!("{SAXPY} in.npz --save out.npz")).succeeds();
    for (arguments, y) in [
        ("n=3 y=[10,20,30] a=-2 x=f32:[1,2,3]", [8.0, 16.0, 24.0]),
        ("x=[1,2,3] 2 [10,20,30] 2", [12.0, 24.0, 30.0]),
        ("in.npz", [12.0, 24.0, 36.0]),
        ("a=1 in.npz", [11.0, 22.0, 33.0]),
        ("in.npz out.npz", [14.0, 28.0, 42.0]),
        ("out.npz 1 [1,1,1] 3", [13.0, 25.0, 37.0]),
        ("in.npz x=out.npz:y y=like:in.npz:x", [24.0, 48.0, 72.0]),
        ("in.npz a=in.npz:tenth x=[1,0,0] y=f32:like:out.npz", [0.1, 0.0, 0.0]),
    ] {
        assert_eq!(shop.outputs(&format!("{SAXPY} {arguments}")), json!([y]), "{arguments}");
    }
    for (arguments, part) in [
        ("in.npz m=3", "no parameter `m`"),
        ("in.npz n=3 n=2", "`n` is given twice"),
        ("out.npz a=1", "leave `x`, `n` to give"),
        ("in.npz 3", "leave nothing to give"),
        ("in.npz x=out.npz", "no array `x`; it has `y`"),
        ("in.npz n=in.npz:tenth", "cannot hold 0.1"),
        ("in.npz a=in.npz:tiny", "too small"),
        ("in.npz x=in.npz:tenth", "put `f32:` in front"),
        ("in.npz a=in.npz:x", "a number, not a buffer"),
        ("absent.npz", "absent.npz: cannot read"),
    ] {
        shop.command(&format!("{SAXPY} {arguments}")).fails_with(&[part]);
    }
    shop.command("run types.cl count --size 1 in.npz [0] null").fails_with(&["no array for any"]);
}

#[test]
fn array_with_no_axes_is_a_value_where_the_program_does_not_tell() {
    for shop in each_device_of("cuda") {
        let mut archive = NewArchive::create(shop.path("in.npz")).unwrap();
        archive.add("a", Data::value(&2.0_f32)).unwrap();
        archive.add("x", Data::host(&[1.0_f32, 2.0, 3.0])).unwrap();
        archive.add("n", Data::value(&3_u32)).unwrap();
        archive.finish().unwrap();
        let line = "run saxpy.ptx saxpy --cover 3 in.npz y=f32:[10,20,30] --save out.npz";
        shop.command(line).succeeds();
        assert_eq!(saved(&shop, "out.npz", "y"), [12.0, 24.0, 36.0]);
    }
}

#[test]
fn words_that_name_a_file_or_a_folder_keep_that_meaning() {
    let shop = one_device();
    npy::save(shop.path("b.npy"), Data::host(&[5.0_f32])).unwrap();
    for name in ["x=b.npy", "a=b.npy", "like:b.npy", "b.npz"] {
        npy::save(shop.path(name), Data::host(&[1.0_f32])).unwrap();
        assert_eq!(shop.outputs(&format!("run types.cl scale --size 1 {name}")), json!([[2.0]]));
    }
    assert_eq!(shop.outputs("run types.cl scale --size 1 x=./b.npy"), json!([[10.0]]));
    for folder in ["out.npz/", "out.npz"] {
        shop.command(&format!("run types.cl scale --size 1 [1] --save {folder}")).succeeds();
        std::fs::remove_file(shop.path("out.npz/0.npy")).unwrap();
    }
}

#[test]
fn like_gives_zeros_of_a_files_shape_and_type() {
    let shop = one_device();
    npy::save(shop.path("z.npy"), Data::host(&[[1.0_f64, 2.0]; 6]).complex().shape(&[2, 3]))
        .unwrap();
    shop.command("run types.cl conjugate --size 1 like:z.npy --save out.npz").succeeds();
    let z = Archive::open(shop.path("out.npz")).unwrap().get("z").unwrap();
    assert_eq!((z.shape(), z.to_vec().unwrap()), (vec![2, 3], vec![[0.0_f32; 2]; 6]));
}

#[test]
fn an_archive_that_is_saved_over_keeps_its_other_arrays() {
    let shop = with_archive();
    let line = format!("{SAXPY} in.npz --repeat 2 --save in.npz");
    assert_eq!(shop.command(&line).succeeds(), "y -> in.npz\n");
    assert_eq!(json(shop.command(&line).arg("--json").succeeds())["outputs"][0]["file"], "in.npz");
    assert_eq!(saved(&shop, "in.npz", "y"), [18.0, 36.0, 54.0]);
    shop.write("notes.npz", "a year of work");
    for (rest, part) in [
        ("x=in.npz:y y=zeros:3 --save in.npz", "another argument"),
        ("y=[1] --save in.npz", "read y[1]"),
        ("--save notes.npz", "will not replace"),
    ] {
        shop.command(&format!("{SAXPY} in.npz {rest}")).fails_with(&[part]);
    }
    assert_eq!(saved(&shop, "in.npz", "y"), [18.0, 36.0, 54.0]);
}

#[test]
fn time_steps_repeat_the_launch_and_swap_buffers() {
    for shop in each_device() {
        let line = "run stencil.cl stencil --cover 4,3 width=4 height=3 out=zeros:3x4 \
                    in=[[0,0,0,0],[0,64,0,0],[0,0,0,0]]";
        for (steps, middle) in
            [("3", [0.0, 16.0]), ("2 --swap in,out", [4.0, 0.0]), ("3 --swap in,out", [0.0, 1.0])]
        {
            shop.command(&format!("{line} --repeat {steps} --save out.npz")).succeeds();
            assert_eq!(saved(&shop, "out.npz", "out")[5..7], middle, "{steps}");
        }
    }
    for (rest, part) in [
        ("--repeat 0", "--repeat"),
        ("--swap x,y", "--repeat"),
        ("--repeat 2 --swap x,n", "`n` is not a buffer"),
        ("--repeat 2 --swap y,y", "two different"),
        ("--repeat 2 --swap x,y", "differ in type or length"),
    ] {
        one_device().command(&format!("{SAXPY} 1 [1,2,3] zeros:4 3 {rest}")).fails_with(&[part]);
    }
}
