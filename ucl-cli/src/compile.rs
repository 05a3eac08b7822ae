//! `ucl compile`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ucl::{Resources, SavedProgram, Source};

use crate::output::{note, print, size};
use crate::program::{ProgramOptions, open};
use crate::save::is_same_file;

#[derive(clap::Args)]
pub struct Compile {
    #[command(flatten)]
    program: ProgramOptions,

    /// Save the program, with its sources, for `ucl run` or the library
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// Compile for a CUDA architecture such as sm_90, which needs NVRTC but no GPU
    #[arg(long)]
    arch: Option<String>,

    /// Check the bounds of the kernels' reads and writes wherever the program runs
    #[arg(long)]
    checked: bool,
}

impl Compile {
    pub fn execute(mut self, device: Option<&str>) -> Result<()> {
        self.program.checked = self.checked;
        if let Some(output) = &self.output {
            // A compiled input may be replaced by its own result.
            let is_source = !self.program.is_binary() && is_same_file(&self.program.file, output);
            ensure!(!is_source, "-o would overwrite the input, {}", output.display());
            SavedProgram::FILE.check(output)?;
        }
        let (saved, resources) = self.build(device)?;
        if let Some(output) = &self.output {
            SavedProgram::FILE.write(output, &saved.to_bytes()?)?;
            // A report after the program would damage it.
            if is_same_file(output, Path::new("/dev/stdout")) {
                note(saved.log());
                return Ok(());
            }
        }
        print(|out| {
            if !saved.log().trim().is_empty() {
                writeln!(out, "{}\n", saved.log().trim_end())?;
            }
            if saved.signatures().is_empty() {
                writeln!(out, "{} has no kernels", self.program.file.display())?;
            }
            for (signature, resources) in saved.signatures().iter().zip(resources) {
                writeln!(out, "{signature}")?;
                let required = signature
                    .required_block
                    .map(|[x, y, z]| format!("required block {x} x {y} x {z}"));
                let facts: Vec<String> =
                    resources.into_iter().flat_map(describe).chain(required).collect();
                if !facts.is_empty() {
                    writeln!(out, "    {}", facts.join(", "))?;
                }
            }
            Ok(())
        })
    }

    /// The program, and what each of its kernels needs.
    fn build(&self, device: Option<&str>) -> Result<(SavedProgram, Vec<Option<Resources>>)> {
        if let Some(architecture) = &self.arch {
            let is_cuda = device.is_none_or(|name| name.starts_with("cuda"));
            ensure!(is_cuda, "--arch compiles for CUDA; drop it or --device");
            ensure!(!self.program.is_binary(), "--arch needs source, not a compiled program");
            let saved = compile_for_cuda(&self.program.source(), architecture)?;
            let resources =
                saved.signatures().iter().map(|kernel| saved.resources(kernel)).collect();
            return Ok((saved, resources));
        }
        let program = self.program.build(&open(device)?)?;
        let kernels = program.signatures().iter().map(|known| program.kernel(&known.symbol));
        let resources =
            kernels.map(|kernel| Ok(Some(kernel?.resources()))).collect::<Result<_>>()?;
        Ok((program.save(), resources))
    }
}

#[cfg(feature = "cuda")]
fn compile_for_cuda(source: &Source, architecture: &str) -> Result<SavedProgram> {
    Ok(ucl::compile_for_cuda(source, architecture)?)
}

#[cfg(not(feature = "cuda"))]
fn compile_for_cuda(_: &Source, _: &str) -> Result<SavedProgram> {
    anyhow::bail!("--arch needs the `cuda` feature, which this command was built without")
}

fn describe(resources: Resources) -> impl Iterator<Item = String> {
    resources.registers.map(|count| format!("{count} registers")).into_iter().chain([
        format!("local memory {}", size(resources.local_memory as u64)),
        format!("private memory {}", size(resources.private_memory as u64)),
        format!("largest block {}", resources.largest_block),
    ])
}
