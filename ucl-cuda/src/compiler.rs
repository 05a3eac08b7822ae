//! Compiling portable source and CUDA C++ with NVRTC.

use std::iter::once;
use std::sync::OnceLock;

use ucl_core::backend::{self, Binary, Checking, Dialect, Options, Target, Unit};
use ucl_core::{Error, ErrorKind, Result};

use crate::info::Facts;
use crate::notes::Notes;
use crate::nvrtc::{Installation, Job, Nvrtc, Output, ptxas};
use crate::{loads, native, printing};

pub(crate) struct Compiler {
    target: Target,
    /// 90 for `sm_90`.
    architecture: u32,
    purpose: Purpose,
    installation: OnceLock<Result<Installation>>,
}

enum Purpose {
    /// For a GPU whose driver runs this major version of CUDA.
    Device(u32),
    /// For the architecture that the user named, with no driver to ask about kernels.
    Named(String),
}

impl Compiler {
    pub(crate) fn for_device(facts: &Facts) -> Self {
        Self::new(facts.architecture, Purpose::Device(facts.version.0))
    }

    pub(crate) fn for_architecture(name: &str) -> Result<Self> {
        let digits = name.strip_prefix("sm_").or(name.strip_prefix("compute_"));
        let digits = digits.map(|digits| digits.strip_suffix(['a', 'f']).unwrap_or(digits));
        let number = digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
            let message = format!("`{name}` is not a CUDA architecture; give one such as sm_90");
            Error::new(ErrorKind::Invalid, message)
        })?;
        let compiler = Self::new(number, Purpose::Named(name.to_owned()));
        compiler.installation()?;
        Ok(compiler)
    }

    fn new(architecture: u32, purpose: Purpose) -> Self {
        let mut target = Target::new(Dialect::Cuda);
        (target.warp_width, target.cuda_architecture) = (32, architecture);
        Self { target, architecture, purpose, installation: OnceLock::new() }
    }

    fn installation(&self) -> Result<&Installation> {
        let driver = match self.purpose {
            Purpose::Device(major) => Some(major),
            Purpose::Named(_) => None,
        };
        let found = self.installation.get_or_init(|| Installation::find(driver, self.architecture));
        found.as_ref().map_err(Error::clone)
    }

    /// What to ask of this NVRTC. For a GPU newer than it, that is PTX for the driver to finish.
    fn architecture_for(&self, nvrtc: &Nvrtc) -> Result<String> {
        let (wanted, known) = (self.architecture, &nvrtc.architectures);
        let (major, minor) = nvrtc.version;
        let older = stand_in(wanted, known);
        let message = match (&self.purpose, known.contains(&wanted), older) {
            (&Purpose::Device(driver), ..) if major > driver => format!(
                "NVRTC {major}.{minor} makes code that a driver for CUDA {driver} cannot run; \
                 install NVRTC {driver}, or update the driver"
            ),
            (Purpose::Named(name), true, _) => return Ok(name.clone()),
            (Purpose::Device(_), true, _) => return Ok(format!("sm_{wanted}")),
            (Purpose::Device(_), false, Some(older)) => return Ok(format!("compute_{older}")),
            _ => {
                let known: Vec<_> = known.iter().map(|number| format!("sm_{number}")).collect();
                let known = known.join(", ");
                format!("NVRTC {major}.{minor} cannot compile for sm_{wanted}, only for {known}")
            }
        };
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    fn flags(&self, nvrtc: &Nvrtc, unit: Unit<'_>, options: &Options) -> Vec<String> {
        let may_fuse = !matches!(unit, Unit::Portable(translation) if !translation.may_fuse);
        let asked = |option| options.standard.contains(option);
        let fast = !options.strict_math && asked("-cl-fast-relaxed-math");
        let rough = !options.strict_math && asked("-cl-unsafe-math-optimizations");
        let exact = asked("-cl-fp32-correctly-rounded-divide-sqrt");
        let raw = |names: [&str; 2]| {
            options.raw_flags.iter().any(|flag| names.iter().any(|name| flag.starts_with(name)))
        };
        let offline = matches!(self.purpose, Purpose::Named(_));
        let flags = [
            ("--std=c++17", !raw(["-std", "--std"])),
            ("-default-device", !raw(["-default-device", "--device-as-default"])),
            ("--use_fast_math", fast && !exact),
            ("-DUCL_FAST_MATH", fast && !exact),
            ("--prec-div=false", rough && !fast && !exact),
            ("--prec-sqrt=false", rough && !fast && !exact),
            ("--ftz=true", asked("-cl-denorms-are-zero") && !fast),
            ("--fmad=false", options.strict_math || !(may_fuse || raw(["-fmad", "--fmad"]))),
            // Checks take registers, and the largest block has to fit as it does without them.
            (
                "--maxrregcount=64",
                options.checking != Checking::Off && !raw(["-maxrreg", "--maxrreg"]),
            ),
            ("--device-debug", options.debug),
            ("--ptxas-options=-O0", asked("-cl-opt-disable") && !options.debug),
            ("--disable-warnings", asked("-w")),
            // The limit is the whole process's, and the core compiles on a large stack anyway.
            ("--modify-stack-limit=false", cfg!(target_os = "linux")),
            ("--ptxas-options=-v", offline),
            // A build from NVRTC's own cache runs no ptxas, and so tells no resources.
            ("--no-cache", offline && nvrtc.version >= (12, 9)),
        ];
        let flags =
            flags.into_iter().filter(|(_, wanted)| *wanted).map(|(flag, _)| flag.to_owned());
        flags.chain(options.raw_flags.iter().cloned()).collect()
    }
}

/// Compiles so that every kernel can start early, and again if some would gain more without.
///
/// # Safety
/// The job's flags do no harm.
unsafe fn compile_portable(mut job: Job<'_>) -> Result<Output> {
    // SAFETY: the caller's promise.
    let output = unsafe { job.run(&[]) }?;
    let kernels = loads::want_read_only_loads(&output.ptx);
    if kernels.is_empty() {
        return Ok(output);
    }
    job.flags.extend(kernels.iter().map(|symbol| format!("-Ducl_read_only_{symbol}=1")));
    // SAFETY: as above; macros do no harm.
    unsafe { job.run(&[]) }
}

/// The newest of the `known` architectures whose PTX a GPU of `wanted` runs. Only the first of a
/// generation is sure to: `sm_101`, for one, became `sm_110` in CUDA 13.
fn stand_in(wanted: u32, known: &[u32]) -> Option<u32> {
    known.iter().copied().filter(|&known| known < wanted && known.is_multiple_of(10)).max()
}

impl backend::Compiler for Compiler {
    fn target(&self) -> &Target {
        &self.target
    }

    fn identity(&self) -> Result<String> {
        let nvrtc = self.installation()?.identity();
        Ok(match &self.purpose {
            Purpose::Device(_) => format!("{nvrtc} for a GPU of sm_{}", self.architecture),
            Purpose::Named(name) => format!("{nvrtc} for {name}"),
        })
    }

    unsafe fn compile(&self, unit: Unit<'_>, options: &Options) -> Result<Binary> {
        let installation = self.installation()?;
        let nvrtc = Nvrtc::load(installation)?;
        let (architecture, flags) =
            (self.architecture_for(nvrtc)?, self.flags(nvrtc, unit, options));
        let job = Job { nvrtc, architecture, flags, source: String::new(), headers: Vec::new() };
        let mut binary = Binary::default();
        // SAFETY: the caller vouches for the flags.
        let (output, signatures, variables) = unsafe {
            match unit {
                Unit::Portable(translation) => {
                    let header = printing::header(once(&*translation.code)).unwrap_or_default();
                    let job = Job { source: header + &translation.code, ..job };
                    compile_portable(job)
                        .map(|output| (output, translation.kernels.clone(), vec![]))
                }
                Unit::Cuda { bundle, include_dirs, instances } => {
                    let folders = [include_dirs, &installation.include_dirs()].concat();
                    let headers = bundle.headers.iter().map(|header| &*header.1);
                    let header = printing::header(once(&*bundle.code).chain(headers));
                    let mut bundle = bundle.clone();
                    bundle.code.insert_str(0, &header.unwrap_or_default());
                    native::compile(job, &bundle, &folders, instances)
                }
                _ => Err(Error::new(ErrorKind::Unsupported, "CUDA cannot compile this language")),
            }
        }?;
        (binary.signatures, binary.variables) = (signatures, variables);
        binary.log = output.log;
        let needs =
            if let Unit::Portable(translation) = unit { &translation.needs[..] } else { &[] };
        let symbols = binary.signatures.iter().map(|kernel| kernel.symbol.clone());
        let local = symbols.zip(needs.iter().map(|needs| needs.launch_local_bytes));
        let local = Vec::from_iter(local.filter(|&(_, bytes)| bytes > 0));
        if matches!(self.purpose, Purpose::Named(_)) {
            binary.resources = ptxas::resources(&output.report, &output.ptx);
            for (symbol, bytes) in &local {
                binary.resources.entry(symbol.clone()).or_default().local_memory += bytes;
            }
        }
        if options.standard.contains("-Werror") && binary.log.contains("warning") {
            let error =
                Error::new(ErrorKind::Build, "-Werror makes the compiler's warnings errors");
            return Err(error.with_log(binary.log));
        }
        let is_portable = matches!(unit, Unit::Portable(_));
        let notes = Notes {
            prints: [" ucl_output[", " vprintf"].iter().all(|name| output.ptx.contains(name)),
            early: if is_portable { loads::may_start_early(&output.ptx) } else { Vec::new() },
            local,
        };
        binary.code = if output.cubin.is_empty() { output.ptx.into_bytes() } else { output.cubin };
        notes.append_to(&mut binary.code);
        Ok(binary)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_gpu_newer_than_nvrtc_gets_ptx_that_it_runs() {
        let of_12_8 = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 120];
        let chosen = [103, 110, 121, 88, 37].map(|gpu| super::stand_in(gpu, &of_12_8));
        assert_eq!(chosen, [Some(100), Some(100), Some(120), Some(80), None]);
    }
}
