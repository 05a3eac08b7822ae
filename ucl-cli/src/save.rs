//! The files that `ucl run --save` writes, and the inputs that no output may replace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ucl::npy::{Archive, Data, NPY, NPZ, NewArchive};

use crate::data::{Input, ends_with, name_of};
use crate::launch::{Launch, Output};

/// What `--save` names.
pub enum Target {
    Folder(PathBuf),
    Archive {
        path: PathBuf,
        /// Those of the outputs.
        names: Vec<String>,
        /// The file as it is, if arguments came from it. Its other arrays stay.
        input: Option<Archive>,
    },
}

impl Target {
    /// Makes a folder, and refuses now what could not be saved after a long run.
    pub fn prepare(path: &Path, launch: &Launch) -> Result<Self> {
        let signature = launch.bound.kernel().signature();
        let ends_as_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
        let target = if ends_with(path, "npz") && !path.is_dir() && !ends_as_folder {
            NPZ.check(path)?;
            let is_input = launch.inputs.iter().flatten().any(|it| is_same_file(&it.path, path));
            let input = is_input.then(|| Archive::open(path)).transpose()?;
            let names = launch.output_positions().map(|index| name_of(signature, index)).collect();
            Self::Archive { path: path.into(), names, input }
        } else {
            fs::create_dir_all(path)
                .with_context(|| format!("cannot make the folder {}", path.display()))?;
            Self::Folder(path.into())
        };
        for position in launch.output_positions() {
            let is_archive = matches!(target, Self::Archive { .. });
            let member = is_archive.then(|| name_of(signature, position));
            let result = Input { path: target.file(position), member };
            let is_read = |input: &Option<Input>| {
                input.as_ref().is_some_and(|input| {
                    input.member == result.member && is_same_file(&input.path, &result.path)
                })
            };
            ensure!(
                launch.inputs.get(position).is_some_and(is_read)
                    || !launch.inputs.iter().any(is_read),
                "--save would replace the input {result} with the result of another argument; save \
                 to another place"
            );
            if !is_archive {
                NPY.check(&result.path)?;
            }
        }
        Ok(target)
    }

    /// The file for the argument at `position`.
    pub fn file(&self, position: usize) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.join(format!("{position}.npy")),
            Self::Archive { path, .. } => path.clone(),
        }
    }

    /// Replaces no file until all are written, so that a full disk leaves no mix of two runs.
    pub fn save(&self, outputs: &[Output]) -> Result<()> {
        let Self::Archive { path, names, input } = self else {
            let write = |output: &Output| {
                let path = self.file(output.index);
                let mut file = NPY.create(&path)?;
                let outcome = Data::from(&output.array).write_to(&mut file);
                outcome.with_context(|| format!("cannot write {}", path.display())).map(|()| file)
            };
            let files = outputs.iter().map(write).collect::<Result<Vec<_>>>()?;
            return files.into_iter().try_for_each(|file| Ok(file.finish()?));
        };
        let mut archive = NewArchive::create(path)?;
        for (name, output) in names.iter().zip(outputs) {
            archive.add(name, Data::from(&output.array))?;
        }
        if let Some(input) = input {
            let mut others = input.names().filter(|name| !names.iter().any(|saved| saved == name));
            others.try_for_each(|name| archive.add_from(name, input))?;
        }
        Ok(archive.finish()?)
    }
}

/// Whether two paths lead to one file, by any kind of link.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    // Neither is opened, since that would disturb a pipe.
    #[cfg(unix)]
    let identity = |path| {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
    };
    #[cfg(not(unix))]
    let identity = |path| fs::canonicalize(path).ok();
    identity(first).is_some_and(|first| identity(second) == Some(first))
}
