//! Starts this binary again, as a worker or for a case, and under a tool if one is named.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::environment::cache_folder;
use crate::{Outcome, Stop};

pub(crate) const DEVICE: &str = "UCL_TEST_WORKER_DEVICE";
pub(crate) const FOLDER: &str = "UCL_TEST_WORKER_FOLDER";
/// Set, with `ROLE`, in a process that a case started.
pub(crate) const CASE: &str = "UCL_TEST_WORKER_CASE";
pub(crate) const ROLE: &str = "UCL_TEST_WORKER_ROLE";

pub(crate) const PASSED: &str = "@ucl-test passed";
pub(crate) const SKIPPED: &str = "@ucl-test skipped ";
pub(crate) const FAILED: &str = "@ucl-test failed";

/// The main process's environment, before a tool added to it.
const ENVIRONMENT: &str = "UCL_TEST_WORKER_ENVIRONMENT";

pub(crate) fn tool() -> Option<OsString> {
    std::env::var_os("UCL_TEST_TOOL").filter(|tool| !tool.is_empty())
}

/// This binary as a worker, without the user's settings for the library.
pub(crate) fn command(device: &str, folder: &Path, under_tool: bool) -> Command {
    let binary = std::env::current_exe().expect("the binary has a path");
    let mut command = Command::new(&binary);
    let emulator = std::env::var_os("UCL_TEST_EMULATOR").filter(|name| !name.is_empty());
    if let Some(starter) = emulator.or(tool().filter(|_| under_tool)) {
        command = Command::new(starter);
        command.arg(binary);
    }
    if tool().is_some() {
        // With its parent's tool injected, a process would wait for that tool to attach.
        let original = original_environment();
        command.env_clear().envs(&original);
        command.env(ENVIRONMENT, serde_json::json!(original).to_string());
    }
    command.env(DEVICE, device).env(FOLDER, folder).env("UCL_CACHE_DIR", cache_folder(folder));
    for name in ["DEVICE", "CHECK", "TRACE", "PROFILE", "CACHE", "CACHE_MIB", "THREADS"] {
        command.env_remove(format!("UCL_{name}"));
    }
    command
}

fn original_environment() -> BTreeMap<String, String> {
    let text = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    match std::env::var(ENVIRONMENT) {
        Ok(json) => serde_json::from_str(&json).expect("the main process wrote it"),
        Err(_) => std::env::vars_os().filter_map(text).collect(),
    }
}

/// A case's own run in another process.
#[must_use]
pub struct Subprocess(Command);

impl Subprocess {
    pub(crate) fn new(mut command: Command, case: &str, role: &str) -> Self {
        command.env(CASE, case).env(ROLE, role);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(command)
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    /// Sets its working directory.
    pub fn current_dir(mut self, folder: &Path) -> Self {
        self.0.current_dir(folder);
        self
    }

    /// The command, with its output piped, for a case that does more than [`Subprocess::run`].
    pub fn command(self) -> Command {
        self.0
    }

    /// Runs it, and gives its standard output and then its standard error, if it passed.
    pub fn run(mut self) -> Outcome<String> {
        Self::judge(self.0.output()?)
    }

    /// What [`Subprocess::run`] gives for a process that has ended.
    pub fn judge(output: Output) -> Outcome<String> {
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if let Some(reason) = text.lines().find_map(|line| line.strip_prefix(SKIPPED)) {
            return Err(Stop::Skipped(reason.into()));
        }
        // compute-sanitizer drops the status of a process that made no CUDA call.
        if output.status.success() && !text.contains(FAILED) {
            // A case may quote the text as it fails.
            return Ok(text.replace(PASSED, ""));
        }
        // Indented, its last line is not taken for this process's own.
        let quoted = text.replace('\n', "\n    ");
        Err(Stop::Failed(format!("a subprocess had {}:\n    {quoted}", output.status)))
    }
}
