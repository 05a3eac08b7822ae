//! The folders of the Python that ucl runs in, where a wheel may have put a compiler.

use std::path::PathBuf;
use std::sync::Mutex;

use crate::sync::lock;

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Adds folders such as `site-packages`. Backends look there for what the system lacks.
pub fn add_package_folders(folders: impl IntoIterator<Item = PathBuf>) {
    lock(&FOLDERS).extend(folders);
}

/// Those that were added, in order.
pub fn package_folders() -> Vec<PathBuf> {
    lock(&FOLDERS).clone()
}
