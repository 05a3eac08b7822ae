//! Replacing a file keeps what the user had.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use ucl_core::FileKind;

const TABLE: FileKind = FileKind::new("a table", |start| start.starts_with(b"table"));

fn text(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn only_an_empty_file_or_one_of_the_kind_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for old in ["", "table 1"] {
        fs::write(&path, old).unwrap();
        TABLE.write(&path, b"table 2").unwrap();
        assert_eq!(text(&path), "table 2");
    }
    let late = TABLE.create(&path).unwrap();
    fs::write(&path, "notes").unwrap();
    for refused in [TABLE.check(&path), TABLE.write(&path, b"table 3"), late.finish()] {
        assert!(refused.unwrap_err().to_string().contains("file, which is not a table"));
    }
    assert_eq!(text(&path), "notes");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn an_unfinished_file_leaves_the_old_one_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    TABLE.write(&path, b"table 1").unwrap();
    let mut file = TABLE.create(&path).unwrap();
    file.write_all(&[b'x'; 100_000]).unwrap();
    assert_eq!(text(&path), "table 1");
    drop(file);
    assert_eq!((&*text(&path), fs::read_dir(&folder).unwrap().count()), ("table 1", 1));
}

#[test]
fn links_and_modes_stay() {
    let folder = tempfile::tempdir().unwrap();
    let [file, soft, hard, plain] =
        ["file", "soft", "hard", "plain"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o7777;
    symlink("file", &soft).unwrap();
    TABLE.write(&soft, b"table 1").unwrap();
    fs::write(&plain, "").unwrap();
    assert_eq!(mode(&file), mode(&plain));

    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    TABLE.write(&soft, b"table 2").unwrap();
    assert_eq!((&*text(&file), mode(&file), soft.is_symlink()), ("table 2", 0o640, true));

    fs::hard_link(&file, &hard).unwrap();
    for new in ["table of more bytes", "table 3"] {
        TABLE.write(&soft, new.as_bytes()).unwrap();
        assert_eq!((&*text(&hard), mode(&hard)), (new, 0o640));
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

#[test]
fn pipes_and_open_descriptors_are_written_to() {
    let (mut reader, writer) = std::io::pipe().unwrap();
    TABLE.write(format!("/dev/fd/{}", writer.as_raw_fd()), b"table").unwrap();
    let mut received = [0; 5];
    reader.read_exact(&mut received).unwrap();
    assert_eq!(&received, b"table");

    let log = tempfile::NamedTempFile::new().unwrap();
    let mut redirected = File::options().append(true).open(&log).unwrap();
    redirected.write_all(b"before, ").unwrap();
    TABLE.write(format!("/dev/fd/{}", redirected.as_raw_fd()), b"table").unwrap();
    redirected.write_all(b", after").unwrap();
    assert_eq!(text(log.path()), "before, table, after");
}

#[test]
fn folders_and_loops_of_links_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    symlink("loop", folder.path().join("loop")).unwrap();
    for name in ["", "loop", "absent/", "absent/file"] {
        let error = TABLE.write(folder.path().join(name), b"table").unwrap_err();
        assert!(error.to_string().starts_with("cannot write"), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
