//! Tests that compare this crate's declarations with the `cuda.h` that is installed beside NVRTC.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use ucl_core::ErrorKind;
use ucl_harness::lacks;

use crate::driver::{LATER, PARAMETERS};
use crate::error::check;
use crate::nvrtc::Installation;
use crate::sys::*;

/// With the first macro, the header declares each function under its symbol's name.
const START: &str = "
    #define __CUDA_API_VERSION_INTERNAL
    #include <cuda.h>
    #include <cstddef>
    #define devPtr res.linear.devPtr
    #define format res.linear.format
    #define numChannels res.linear.numChannels
    #define sizeInBytes res.linear.sizeInBytes
    template <int... Sizes, class... P>
    constexpr bool takes(CUresult (*)(P...)) { return ((Sizes == sizeof(P)) && ...); }
";

/// Its folder and text.
fn header() -> (PathBuf, String) {
    let folders = Installation::find(None, 90).map(|it| it.include_dirs()).unwrap_or_default();
    let found = folders.into_iter().find_map(|folder| {
        let text = String::from_utf8_lossy(&std::fs::read(folder.join("cuda.h")).ok()?).into();
        Some((folder, text))
    });
    found.unwrap_or_else(|| lacks("headers", "there is no cuda.h beside NVRTC"))
}

#[test]
fn statuses_that_end_the_process_lose_the_device() {
    let (_, header) = header();
    let statuses = header.split("/**").filter_map(|entry| {
        let (comment, code) = entry.split_once("*/")?;
        let number = code.trim().strip_prefix("CUDA_ERROR_")?.split(['=', ',']).nth(1)?;
        comment.contains("relaunched").then(|| number.trim().parse().unwrap())
    });
    let statuses: Vec<_> = statuses.collect();
    assert!(statuses.contains(&700), "{statuses:?}");
    for status in statuses {
        assert_eq!(check("a call", status).unwrap_err().kind(), ErrorKind::DeviceLost, "{status}");
    }
}

#[test]
fn declarations_agree_with_the_header() {
    let (folder, header) = header();
    let mut facts = Vec::new();
    for (name, value) in FLAGS.iter().chain(VARIANTS) {
        // An older driver never gives a status that its header lacks.
        if header.contains(name) || !name.starts_with("CUDA_ERROR") {
            facts.push(format!("{name} == {value}"));
        }
    }
    let renamed = [
        ("CUmemLocation", size_of::<Location>()),
        ("CUlaunchConfig", size_of::<Configuration>()),
        ("CUlaunchAttribute", size_of::<Attribute>()),
        ("CUgraphEdgeData", size_of::<Edge>()),
    ];
    let sizes = SIZES.iter().chain(renamed.iter().filter(|it| header.contains(it.0)));
    facts.extend(sizes.map(|(name, size)| format!("sizeof({name}) == {size}")));
    for (name, field, offset, size) in FIELDS.iter().filter(|it| it.1 != "_zeros") {
        facts.push(format!("offsetof({name}, {field}) == {offset}"));
        facts.push(format!("sizeof({name}{{}}.{field}) == {size}"));
    }
    // One struct of ours stands for both.
    facts.push("sizeof(CUDA_MEMCPY3D_PEER) == sizeof(CUDA_MEMCPY3D)".into());
    for (_, field, offset, _) in FIELDS.iter().filter(|it| it.0 == "CUDA_MEMCPY3D") {
        let field = field.replace("reserved0", "srcContext").replace("reserved1", "dstContext");
        facts.push(format!("offsetof(CUDA_MEMCPY3D_PEER, {field}) == {offset}"));
    }
    for (name, sizes) in PARAMETERS {
        if header.contains(name) || !LATER.contains(name) {
            let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
            facts.push(format!("takes<{}>({name})", sizes.join(", ")));
        }
    }
    let mut source = START.to_owned();
    facts.iter().for_each(|fact| writeln!(source, "static_assert({fact});").unwrap());

    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-fsyntax-only", "-w", "-I"]).arg(folder).arg(file.path());
    let output = compiler
        .output()
        .unwrap_or_else(|error| lacks("headers", format!("there is no C++ compiler: {error}")));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
