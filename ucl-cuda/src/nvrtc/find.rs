//! Finding NVRTC without loading it, so that a build from the cache never pays for that.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use ucl_core::{Error, ErrorKind, Result, package_folders};

/// The major versions of NVRTC to look for, newest first.
const MAJORS: [u32; 4] = [14, 13, 12, 11];

/// Reads an environment variable.
type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The name in a library's file, and that of its wheel's folder under CUDA 12.
type Names = (&'static str, &'static str);

const NVRTC: Names = ("nvrtc", "cuda_nvrtc");

/// NVRTC's file.
#[derive(Debug)]
pub(crate) struct Installation {
    path: PathBuf,
    identity: String,
}

impl Installation {
    /// The first that suits a GPU of `architecture` whose driver runs CUDA `driver`. Failing that,
    /// the first at all, so that the build can say why it does not suit.
    pub(crate) fn find(driver: Option<u32>, architecture: u32) -> Result<Self> {
        Self::find_with(&variable, driver, architecture)
    }

    fn find_with(variable: Variables<'_>, driver: Option<u32>, architecture: u32) -> Result<Self> {
        // NVRTC 13 dropped the GPUs before Turing.
        let newest = driver.unwrap_or(u32::MAX).min(if architecture < 75 { 12 } else { u32::MAX });
        let (suitable, others): (Vec<_>, Vec<_>) =
            MAJORS.iter().partition(|&&major| major <= newest);
        let within = |folder: PathBuf, majors: &[u32]| {
            majors.iter().find_map(|&major| Self::at(&folder.join(file_name(major))))
        };
        if let Some(path) = variable("UCL_NVRTC").map(PathBuf::from) {
            let found =
                Self::at(&path).or_else(|| within(path.clone(), &[suitable, others].concat()));
            return found.ok_or_else(|| {
                let (path, example) = (path.display(), file_name(13));
                let message = format!(
                    "UCL_NVRTC is {path}, which is neither NVRTC ({example}) nor its folder"
                );
                Error::new(ErrorKind::Unavailable, message)
            });
        }
        let search =
            |majors: &Vec<u32>| folders(variable, NVRTC).find_map(|folder| within(folder, majors));
        [suitable, others].iter().find_map(search).ok_or_else(|| {
            let wheel = if newest <= 12 { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
            let message = format!(
                "NVRTC, which compiles kernels for CUDA, was not found; install the CUDA toolkit or \
                 run `pip install {wheel}`, or set UCL_NVRTC to its file or folder"
            );
            Error::new(ErrorKind::Unavailable, message)
        })
    }

    fn at(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let path = std::path::absolute(path).ok()?;
        let modified =
            file.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        let identity = format!(
            "{} ({} bytes, {:?})",
            path.display(),
            file.len(),
            modified.unwrap_or_default()
        );
        Some(Self { path, identity })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    /// Where its library of built-in functions is.
    pub(crate) fn builtins(&self, major: u32, minor: u32) -> PathBuf {
        self.real_path().with_file_name(match cfg!(windows) {
            true => format!("nvrtc-builtins64_{major}{minor}.dll"),
            false => format!("libnvrtc-builtins.so.{major}.{minor}"),
        })
    }

    /// The toolkit's folders of headers, such as `cuda_fp16.h`, that are installed beside it.
    pub(crate) fn include_dirs(&self) -> Vec<PathBuf> {
        let real = self.real_path();
        let near = real.ancestors().skip(2).take(2).map(Path::to_owned);
        let roots = near
            .chain(["CUDA_HOME", "CUDA_PATH"].iter().filter_map(env::var_os).map(PathBuf::from));
        // The wheels for CUDA 12 each have a folder of their own.
        let mut folders =
            roots.flat_map(|root| [root.join("include"), root.join("cuda_runtime/include")]);
        let Some(found) = folders.find(|folder| folder.join("cuda_fp16.h").is_file()) else {
            return Vec::new();
        };
        let more = ["cccl", "../../cuda_cccl/include"].map(|folder| found.join(folder));
        [found].into_iter().chain(more.into_iter().filter(|folder| folder.is_dir())).collect()
    }

    fn real_path(&self) -> PathBuf {
        // On Windows the canonical form is one that NVRTC cannot take as an include folder.
        let real = fs::canonicalize(&self.path).ok().filter(|_| !cfg!(windows));
        real.unwrap_or_else(|| self.path.clone())
    }
}

fn file_name(major: u32) -> String {
    // CUDA 11 kept the name that it had in 11.2.
    match (cfg!(windows), major) {
        (true, 11) => "nvrtc64_112_0.dll".to_owned(),
        (true, _) => format!("nvrtc64_{major}0_0.dll"),
        (false, 11) => "libnvrtc.so.11.2".to_owned(),
        (false, _) => format!("libnvrtc.so.{major}"),
    }
}

/// The folders that are searched for NVRTC, for another library of the toolkit.
pub(crate) fn library_folders(
    library: &'static str,
    wheel: &'static str,
) -> impl Iterator<Item = PathBuf> {
    folders(&variable, (library, wheel))
}

/// Where to look: what the user has set up, then the system, then Python's packages.
fn folders(variable: Variables<'_>, (library, wheel): Names) -> impl Iterator<Item = PathBuf> {
    let list = move |name| {
        variable(name).map(|paths| env::split_paths(&paths).collect::<Vec<_>>()).unwrap_or_default()
    };
    let library_dirs: &[&str] = if cfg!(windows) {
        &["bin", "bin/x64", "Library/bin", "Library/bin/x64"]
    } else {
        &["lib64", "lib"]
    };
    let libraries = move |root: PathBuf| library_dirs.iter().map(move |folder| root.join(folder));
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().filter_map(variable);
    let system = ["/usr/local/cuda", "/opt/cuda", "/usr"].into_iter().filter(|_| cfg!(unix));
    // An empty entry would mean the working folder, which is no place to load code from.
    let searched = list(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" });
    (searched.into_iter().filter(|folder| !folder.as_os_str().is_empty()))
        .chain(named.map(PathBuf::from).flat_map(libraries))
        .chain(std::iter::once_with(move || loader_cache(library)).flatten())
        .chain(system.map(PathBuf::from).flat_map(libraries))
        .chain(
            std::iter::once_with(move || {
                let sites = python_prefixes(variable, list("PATH")).into_iter().flat_map(sites);
                package_folders().into_iter().chain(sites).flat_map(move |site| wheels(site, wheel))
            })
            .flatten(),
        )
}

/// The folders in which glibc's loader knows the library. Its cache holds paths as C strings.
fn loader_cache(library: &str) -> Vec<PathBuf> {
    let file = format!("/lib{library}.so");
    let cache = fs::read("/etc/ld.so.cache").unwrap_or_default();
    let paths = cache.split(|&byte| byte == 0).filter(|text| text.starts_with(b"/"));
    let folders = paths.filter_map(|path| std::str::from_utf8(path).ok()?.split_once(&file));
    folders.map(|(folder, _)| folder.into()).collect()
}

/// The active environments, the user's own packages, and those of the Python on `path`.
fn python_prefixes(variable: Variables<'_>, path: Vec<PathBuf>) -> Vec<PathBuf> {
    let under = |name, folder| variable(name).map(|root| Path::new(&root).join(folder));
    let mut prefixes: Vec<_> =
        [("VIRTUAL_ENV", ""), ("CONDA_PREFIX", ""), ("PYTHONUSERBASE", ""), ("HOME", ".local")]
            .into_iter()
            .filter_map(|(name, folder)| under(name, folder))
            .collect();
    prefixes.extend(under("APPDATA", "Python").iter().flat_map(|users| versions(users, "Python3")));
    let python = if cfg!(windows) { "python.exe" } else { "python3" };
    if let Some(folder) =
        path.into_iter().find(|folder| folder.is_absolute() && folder.join(python).is_file())
    {
        prefixes.extend(folder.ancestors().take(2).map(Path::to_owned));
    }
    // Debian's Python lives in /usr, and installs here.
    prefixes.extend(cfg!(unix).then(|| "/usr/local".into()));
    prefixes
}

/// The folders of packages under a Python prefix.
fn sites(prefix: PathBuf) -> Vec<PathBuf> {
    let homes = match cfg!(windows) {
        true => vec![prefix.join("Lib"), prefix],
        false => versions(&prefix.join("lib"), "python3"),
    };
    homes
        .iter()
        .flat_map(|home| ["site-packages", "dist-packages"].map(|it| home.join(it)))
        .collect()
}

/// The folders in which NVIDIA's wheels put a library under one of those.
fn wheels(site: PathBuf, wheel: &str) -> Vec<PathBuf> {
    let libraries: &[&str] = if cfg!(windows) { &["bin", "bin/x86_64"] } else { &["lib"] };
    let nvidia = site.join("nvidia");
    let packages = versions(&nvidia, "cu1").into_iter().chain([nvidia.join(wheel)]);
    packages.flat_map(|package| libraries.iter().map(move |folder| package.join(folder))).collect()
}

/// What `folder` holds under names that start with `stem`, the highest version first.
fn versions(folder: &Path, stem: &str) -> Vec<PathBuf> {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut names: Vec<_> = names.filter(|name| name.to_string_lossy().starts_with(stem)).collect();
    names.sort_by_key(|name| std::cmp::Reverse((name.len(), name.clone())));
    names.into_iter().map(|name| folder.join(name)).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn install(folder: &Path, major: u32) -> PathBuf {
        fs::create_dir_all(folder).unwrap();
        let path = folder.join(format!("libnvrtc.so.{major}"));
        fs::write(&path, "").unwrap();
        path
    }

    fn find(set: &[(&str, &Path)], driver: u32, architecture: u32) -> Result<Installation> {
        let variable = |name: &str| set.iter().find(|it| it.0 == name).map(|it| it.1.into());
        Installation::find_with(&variable, Some(driver), architecture)
    }

    #[test]
    fn version_that_suits_the_driver_and_gpu_wins() {
        let root = tempfile::tempdir().unwrap();
        let (searched, home) = (root.path().join("a b"), root.path().join("cuda"));
        let (new, old) = (install(&searched, 13), install(&home.join("lib64"), 12));
        let set = [("LD_LIBRARY_PATH", &*searched), ("CUDA_HOME", &home)];
        assert_eq!(find(&set, 13, 90).unwrap().path, new);
        assert_eq!(find(&set, 12, 90).unwrap().path, old);
        assert_eq!(find(&set, 13, 70).unwrap().path, old);
    }

    #[test]
    fn override_names_a_file_or_folder_and_never_falls_back() {
        let root = tempfile::tempdir().unwrap();
        let file = install(root.path(), 13);
        assert_eq!(find(&[("UCL_NVRTC", &file)], 13, 90).unwrap().path, file);
        assert_eq!(find(&[("UCL_NVRTC", root.path())], 12, 90).unwrap().path, file);
        let set = [("UCL_NVRTC", &*root.path().join("absent")), ("LD_LIBRARY_PATH", root.path())];
        assert!(find(&set, 13, 90).unwrap_err().to_string().starts_with("UCL_NVRTC is"));
    }

    #[test]
    fn wheels_of_the_python_on_the_path_are_searched() {
        let root = tempfile::tempdir().unwrap();
        let (bin, site) =
            (root.path().join("bin"), root.path().join("lib/python3.12/site-packages"));
        let wheels = ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"].map(|folder| site.join(folder));
        install(&wheels[0], 13);
        fs::create_dir(&bin).unwrap();
        fs::write(bin.join("python3"), "").unwrap();
        let searched: Vec<_> =
            folders(&|name| (name == "PATH").then(|| bin.clone().into()), NVRTC).collect();
        assert!(wheels.iter().all(|wheel| searched.contains(wheel)), "{searched:?}");
    }

    #[test]
    fn identity_changes_with_the_file() {
        let root = tempfile::tempdir().unwrap();
        let file = install(root.path(), 13);
        let before = Installation::at(&file).unwrap().identity;
        fs::write(&file, "newer").unwrap();
        assert_ne!(Installation::at(&file).unwrap().identity, before);
    }
}
