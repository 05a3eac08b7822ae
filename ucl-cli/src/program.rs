//! The options that name a program, and building it.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use ucl::tune::Variant;
use ucl::{Device, Program, SavedProgram, Source};

/// Opens the device that `--device` names, or the default one.
pub fn open(name: Option<&str>) -> Result<Device> {
    Ok(name.map_or_else(ucl::open_default, ucl::open)?)
}

#[derive(clap::Args)]
pub struct ProgramOptions {
    /// Portable source (.cl), CUDA C++ (.cu), PTX, a cubin, or what `ucl compile -o` wrote
    pub file: PathBuf,

    /// Define a macro; with no value, as 1
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,

    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,

    /// One of OpenCL's standard build options, such as -cl-fast-relaxed-math
    #[arg(long = "option", value_name = "OPTION", allow_hyphen_values = true)]
    options: Vec<String>,

    /// Turn contraction off, and round division and square roots correctly
    #[arg(long)]
    strict_math: bool,

    /// Build without optimisation and with debug information, for gdb on the host
    #[arg(long)]
    debug: bool,

    #[arg(skip)]
    tuned: Variant,

    #[arg(skip)]
    pub checked: bool,
}

impl ProgramOptions {
    /// The macros' names and values.
    pub fn defines(&self) -> impl Iterator<Item = (&str, &str)> {
        let split = self.defines.iter().map(|text| text.split_once('=').unwrap_or((text, "1")));
        split.map(|(name, value)| (name.trim(), value))
    }

    /// Adds a tuned variant's macros, which those of the command line override.
    pub fn default_to(&mut self, variant: &Variant) {
        self.tuned = variant.clone();
    }

    pub fn source(&self) -> Source {
        let mut source = self.tuned.apply(&Source::from_file(&self.file));
        for (name, value) in self.defines() {
            source = source.define(name, value);
        }
        source = self.include_dirs.iter().fold(source, Source::include_dir);
        source = self.options.iter().fold(source, Source::option);
        if self.strict_math {
            source = source.strict_math();
        }
        if self.checked {
            source = source.checked();
        }
        if self.debug { source.debug() } else { source }
    }

    pub fn build(&self, device: &Device) -> Result<Program> {
        if !self.is_binary() {
            return Ok(device.program(&self.source()).build()?);
        }
        let defines = self.defines.len() + self.tuned.defines().count();
        let lists = defines + self.include_dirs.len() + self.options.len();
        ensure!(
            lists == 0 && !self.strict_math && !self.debug && !self.checked,
            "{} is compiled already, so build options cannot change it; give its source",
            self.file.display()
        );
        // SAFETY: whoever names a binary to this command trusts it.
        let program = unsafe { device.program_from_binary_file(&self.file) }?;
        if let Some(kernel) = self.tuned.kernel() {
            let suits = program.source().map(|source| self.tuned.suits(device, &source));
            ensure!(
                suits.unwrap_or(Ok(false))?,
                "the winner for `{kernel}` was not tuned for the source of {}; tune again",
                self.file.display()
            );
        }
        Ok(program)
    }

    /// A file that cannot be read counts as source, whose build says what is wrong.
    pub fn is_binary(&self) -> bool {
        const ELF: &[u8] = b"\x7fELF";
        let mut start = Vec::new();
        // Reading from a pipe would take the start of the source away.
        if self.file.is_file() {
            let _ = File::open(&self.file).and_then(|file| file.take(64).read_to_end(&mut start));
        }
        let ending = self.file.extension().unwrap_or_default().to_ascii_lowercase();
        SavedProgram::recognizes(&start)
            || start.starts_with(ELF)
            || ["bin", "cubin", "fatbin"].iter().any(|&known| ending == known)
    }
}
