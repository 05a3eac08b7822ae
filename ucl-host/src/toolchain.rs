//! Finding the system's C++ compiler, and running it.

use std::env::consts::DLL_EXTENSION;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;
use std::{fs, io};

use ucl_core::backend::{Options, lock};
use ucl_core::{Error, ErrorKind, Result, package_folders};

use crate::gcc_bug;
use crate::scratch::{Sweeper, private_folder, temporary_file_error};

/// What makes the Clang in Python's `ziglang` wheel act as a system's does. `zig c++` would first
/// build a C++ library, which kernels do not use.
const ZIG_WORDS: [&str; 4] = ["cc", "-g0", "-fno-sanitize=undefined", "-Qunused-arguments"];

const LANGUAGE: &str =
    "-std=c++17 -fno-strict-aliasing -fsigned-char -fwrapv -fno-exceptions -fno-rtti";

/// The command that compiles C++.
pub(crate) struct Toolchain {
    program: PathBuf,
    /// The further words of `CXX`, as in `ccache g++`.
    words: Vec<String>,
}

/// What a successful run left.
pub(crate) struct Compiled {
    pub library: Vec<u8>,
    pub log: String,
}

impl Toolchain {
    pub fn find() -> Result<Self> {
        let named = std::env::var_os("CXX").filter(|name| !name.is_empty());
        let name = named.clone().unwrap_or_else(|| OsString::from("c++"));
        if let Ok(program) = which::which(&name) {
            return Ok(Self { program, words: Vec::new() });
        }
        let name = name.to_string_lossy();
        let mut words = name.split_whitespace().map(String::from);
        if let Some(program) = words.next().and_then(|first| which::which(first).ok()) {
            return Ok(Self { program, words: words.collect() });
        }
        let sites = package_folders();
        let zig = sites.iter().find_map(|site| which::which(site.join("ziglang/zig")).ok());
        if let (None, Some(program)) = (&named, zig) {
            return Ok(Self { program, words: ZIG_WORDS.map(String::from).into() });
        }
        let wheel = if sites.is_empty() { "" } else { "`pip install 'ucl-compute[compiler]'`, " };
        let missing = match named {
            Some(_) => format!("`{name}`, which CXX names, is not a program"),
            None => "`c++` is not on PATH".into(),
        };
        let packages = match std::env::consts::OS {
            "windows" => "MinGW-w64's, as from MSYS2; Microsoft's compiler does not do",
            "macos" => "`xcode-select --install`",
            _ => "`apt install g++`, `dnf install gcc-c++`",
        };
        let message = format!(
            "kernels for the host need a C++ compiler, and {missing}; install GCC or Clang \
             ({wheel}{packages}), or set CXX to one"
        );
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    /// Changes when the compiler does.
    pub fn identity(&self) -> Result<String> {
        let describe = |program: &Path| -> io::Result<String> {
            let file = fs::canonicalize(program)?;
            let facts = fs::metadata(&file)?;
            Ok(format!("{} {} {:?}", file.display(), facts.len(), facts.modified()?))
        };
        let mut parts = vec![describe(&self.program).map_err(|error| self.cannot_run(&error))?];
        for word in &self.words {
            let wrapped = which::which(word).ok().and_then(|program| describe(&program).ok());
            parts.push(wrapped.unwrap_or_else(|| word.clone()));
        }
        Ok(parts.join(" "))
    }

    /// Builds `source` into a shared library.
    pub fn compile(&self, source: &str, may_fuse: bool, options: &Options) -> Result<Compiled> {
        let folder = private_folder()?;
        let _sweeper = Sweeper::start(folder.path());
        let input = folder.path().join("program.cpp");
        let output = input.with_extension(DLL_EXTENSION);
        fs::write(&input, source).map_err(temporary_file_error)?;

        let version = self.version()?;
        // The working folder stays ours, so that the compiler and a debugger find the user's files.
        let mut command = self.command();
        command
            .arg(&input)
            .args(flags(options, may_fuse, version.contains("clang")))
            .arg("-o")
            .arg(&output);
        command.args(&options.raw_flags).env("TMPDIR", folder.path());
        let Output { status, stdout, stderr } = if self.is_gcc()? {
            self.run_around_gcc_bug(&mut command, folder.path())?
        } else {
            self.run(&mut command)?
        };
        let log = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();

        let failed = |how: String| {
            Error::new(ErrorKind::Build, format!("{} {how}", self.program.display())).with_log(&log)
        };
        if !status.success() {
            return Err(failed(match status.code() {
                Some(_) if !log.is_empty() => "could not compile the program".into(),
                _ => format!("failed ({status})"),
            }));
        }
        let library = fs::read(&output).map_err(|e| failed(format!("wrote no library: {e}")))?;
        Ok(Compiled { library, log })
    }

    /// What it says of `source` with these flags, if it takes it. No code is kept.
    pub fn examine(&self, source: &str, more: &[&str]) -> Option<String> {
        let folder = private_folder().ok()?;
        let _sweeper = Sweeper::start(folder.path());
        let input = folder.path().join("program.cpp");
        fs::write(&input, source).ok()?;
        let mut command = self.command();
        command.arg(&input).args(LANGUAGE.split(' ')).args(more).env("TMPDIR", folder.path());
        // Zig fails if it gets no object.
        match self.program.ends_with("zig") {
            true => command.args(["-O0", "-c", "-o"]).arg(input.with_extension("o")),
            false => command.arg("-fsyntax-only"),
        };
        let Output { status, stderr, .. } =
            self.run(command.arg("-fdiagnostics-color=never")).ok()?;
        status.success().then(|| String::from_utf8_lossy(&stderr).into_owned())
    }

    pub fn is_gcc(&self) -> Result<bool> {
        Ok(self.version()?.contains("Free Software Foundation"))
    }

    /// What `--version` prints. It is asked again only if the compiler has changed.
    fn version(&self) -> Result<String> {
        static KNOWN: Mutex<Option<(String, String)>> = Mutex::new(None);
        let (identity, mut known) = (self.identity()?, lock(&KNOWN));
        if let Some((_, version)) = known.as_ref().filter(|(of, _)| *of == identity) {
            return Ok(version.clone());
        }
        let Output { status, stdout, .. } = self.run(self.command().arg("--version"))?;
        let version = String::from_utf8_lossy(&stdout).into_owned();
        *known = status.success().then(|| (identity, version.clone()));
        Ok(version)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.words).env("LC_ALL", "C").stdin(Stdio::null());
        command
    }

    fn run(&self, command: &mut Command) -> Result<Output> {
        command.output().map_err(|error| self.cannot_run(&error))
    }

    /// Compiles again, with no loop vectorised, if one may have been vectorised wrongly.
    fn run_around_gcc_bug(&self, command: &mut Command, folder: &Path) -> Result<Output> {
        let dump = folder.join("program.vect");
        // GCC writes nothing if it has no loop to look at.
        fs::write(&dump, "").map_err(temporary_file_error)?;
        let mut flag = OsString::from("-fdump-tree-vect=");
        flag.push(&dump);
        let output = self.run(command.arg(flag))?;
        let dump = fs::read(&dump).map_err(temporary_file_error)?;
        if gcc_bug::may_have_struck(&String::from_utf8_lossy(&dump)) {
            return self.run(command.arg("-fno-tree-loop-vectorize"));
        }
        Ok(output)
    }

    fn cannot_run(&self, error: &io::Error) -> Error {
        let message = format!("cannot run the C++ compiler {}: {error}", self.program.display());
        Error::new(ErrorKind::Driver, message)
    }
}

fn flags(options: &Options, may_fuse: bool, clang: bool) -> Vec<&'static str> {
    let asked = |option: &str| options.standard.contains(option);
    let relaxed = |option: &str| !options.strict_math && asked(option);
    let optimise = !options.debug && !asked("-cl-opt-disable");
    let x86 = cfg!(any(target_arch = "x86", target_arch = "x86_64"));
    let elf = cfg!(all(unix, not(target_vendor = "apple")));
    let table = [
        (true, LANGUAGE),
        (true, "-shared -fvisibility=hidden -Wno-psabi"),
        // OpenCL has neither errno nor floating-point traps, and both hinder vectorising.
        (true, "-fno-math-errno -fno-trapping-math"),
        (cfg!(unix), "-fPIC"),
        // On Windows, GCC does not align the stack for wide vectors, and its own DLLs may not be found.
        (cfg!(windows) && x86 && !clang, "-Wa,-muse-unaligned-vector-move -static"),
        // A start file, crtfastmath, would change the whole process's floating-point mode.
        (elf, "-nostartfiles -Wl,-z,defs"),
        // Left to themselves, compilers use half of AVX-512's width.
        (x86, "-march=native -mprefer-vector-width=512"),
        (!x86, "-mcpu=native"),
        (optimise, "-O3"),
        (!optimise, "-O0"),
        (options.debug, "-g"),
        // GCC would vectorise no kernel with more than a few buffers.
        (!clang, "--param=vect-max-version-for-alias-checks=100"),
        // Reading the C++ library would take the linker half its time. Raw flags may need it.
        (elf && !clang && options.raw_flags.is_empty(), "-nodefaultlibs -lm -lc -lgcc"),
        (!may_fuse, "-ffp-contract=off"),
        (may_fuse, "-ffp-contract=fast"),
        (relaxed("-cl-no-signed-zeros"), "-fno-signed-zeros"),
        (relaxed("-cl-finite-math-only"), "-ffinite-math-only"),
        (
            relaxed("-cl-unsafe-math-optimizations"),
            "-fassociative-math -freciprocal-math -fno-signed-zeros",
        ),
        (asked("-w"), "-w"),
        (asked("-Werror"), "-Werror"),
    ];
    table.into_iter().filter(|row| row.0).flat_map(|row| row.1.split(' ')).collect()
}
