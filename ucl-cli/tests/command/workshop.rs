//! Runs the command in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use ucl_harness::lacks;

const FILES: &[(&str, &str)] = &[
    ("saxpy.cl", include_str!("../../../kernels/saxpy.cl")),
    ("saxpy.cu", include_str!("../../../kernels/saxpy.cu")),
    ("saxpy.ptx", include_str!("../../../kernels/saxpy.ptx")),
    ("stencil.cl", include_str!("../../../kernels/stencil.cl")),
    ("reduce.cl", include_str!("../../../kernels/reduce.cl")),
    ("matmul.cl", include_str!("../../../kernels/matmul.cl")),
    ("types.cl", include_str!("types.cl")),
];

pub const SAXPY: &str = "run saxpy.cl saxpy --size 3 2 [1,2,3] [10,20,30] 3";

/// The ids of all devices.
pub fn devices() -> &'static [String] {
    static IDS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let listed = json(Workshop::new().command("devices --json").succeeds());
        let id = |device: &Value| device["id"].as_str().unwrap().to_owned();
        listed.as_array().unwrap().iter().map(id).collect()
    });
    assert!(!IDS.is_empty(), "there is no device to test");
    &IDS
}

/// A workshop for each device.
pub fn each_device() -> impl Iterator<Item = Workshop> {
    devices().iter().map(|id| Workshop { device: Some(id), ..Workshop::new() })
}

/// A workshop for each device of a backend. With none, the test is skipped.
pub fn each_device_of(backend: &str) -> Vec<Workshop> {
    let shops: Vec<_> = each_device().filter(|shop| shop.is_on(backend)).collect();
    if shops.is_empty() {
        lacks(backend, format!("there is no device of `{backend}`"));
    }
    shops
}

/// A workshop on the last device, which is the host if there is one, for tests of the command alone.
pub fn one_device() -> Workshop {
    Workshop { device: devices().last().map(String::as_str), ..Workshop::new() }
}

pub fn json(text: String) -> Value {
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// A folder with the kernels and a cache, and a space in its name.
pub struct Workshop {
    folder: TempDir,
    pub device: Option<&'static str>,
}

impl Workshop {
    pub fn new() -> Self {
        let workshop = Self { folder: TempDir::with_prefix("ucl test ").unwrap(), device: None };
        FILES.iter().for_each(|(name, text)| workshop.write(name, text));
        workshop
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn is_on(&self, backend: &str) -> bool {
        self.device.is_some_and(|id| id.starts_with(backend))
    }

    /// `ucl` with the words of `line`.
    pub fn command(&self, line: &str) -> Command {
        let binary = std::env::var_os("UCL_BIN").unwrap_or(env!("CARGO_BIN_EXE_ucl").into());
        let mut command = Command::new(std::path::absolute(binary).unwrap());
        command.args(line.split_whitespace()).current_dir(&self.folder);
        for variable in ["UCL_DEVICE", "UCL_CHECK", "UCL_TRACE", "UCL_PROFILE", "UCL_CACHE"] {
            command.env_remove(variable);
        }
        command.env("UCL_CACHE_DIR", self.path("cache"));
        command.envs(self.device.map(|id| ("UCL_DEVICE", id)));
        command
    }

    /// The values of each output of `line`.
    pub fn outputs(&self, line: &str) -> Value {
        let report = json(self.command(line).arg("--json").succeeds());
        report["outputs"].as_array().unwrap().iter().map(|out| out["values"].clone()).collect()
    }
}

pub trait Outcome {
    /// Asserts success, and gives the standard output.
    fn succeeds(&mut self) -> String;

    /// Asserts a failure that prints no result and whose message has all of `parts`.
    fn fails_with(&mut self, parts: &[&str]);
}

impl Outcome for Command {
    #[track_caller]
    fn succeeds(&mut self) -> String {
        let Output { status, stdout, stderr } = self.output().unwrap();
        assert!(status.success(), "{self:?}: {status}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn fails_with(&mut self, parts: &[&str]) {
        let Output { status, stdout, stderr } = self.output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert!(matches!(status.code(), Some(1 | 2)), "{self:?}: {status}: {message}");
        assert!(stdout.is_empty(), "{self:?} printed a result");
        for part in parts {
            assert!(message.contains(part), "{self:?}: no `{part}` in: {message}");
        }
    }
}
