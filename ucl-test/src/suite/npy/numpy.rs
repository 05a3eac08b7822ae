//! Files that NumPy itself writes and reads.

use std::process::Command;

use half::f16;
use num_complex::Complex64;
use ucl::npy::{self, Archive, Data, NewArchive};
use ucl::vector::Float3;
use ucl::{DynType, ErrorKind};

use super::super::common::count;
use super::{PARTICLES, Particle};
use crate::environment::words;
use crate::{Context, Outcome, assert_fails, assert_same};

cases![once: files_that_numpy_writes_are_read, numpy_reads_what_ucl_writes];

/// Runs Python in the case's folder, with NumPy as `np`.
pub(super) fn run(cx: &Context, script: &str) -> Outcome {
    let python = |script: &str| {
        let script = format!("import numpy as np\n{script}");
        Command::new("python3")
            .args(["-X", "utf8", "-c", &script])
            .current_dir(cx.folder())
            .output()
    };
    let is_required = words("UCL_TEST_REQUIRE").iter().any(|word| word == "numpy");
    let has_numpy = || python("").is_ok_and(|it| it.status.success());
    cx.skip_unless(is_required || has_numpy(), "there is no `python3` with NumPy")?;
    let output = python(script)?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

const WRITE: &str = "
import zipfile
cube = np.arange(24).reshape(2, 3, 4)
particles = [([0.5, 1.5], 1), ([2.5, 3.5], -2)]
arrays = dict(
    cube=cube,
    fortran=np.asfortranarray(cube.astype('>f8')),
    größe=np.float16(1.5),
    flags=np.array([True, False]),
    z=np.array([1 + 2j], '>c8'),
    empty=np.zeros((0, 3), 'f4', order='F'),
    particles=np.array(particles, [('at', '>f8', (2,)), ('id', '<i2')]),
    aligned=np.array(particles, np.dtype([('at', '<f2', (2,)), ('id', '>i8')], align=True)),
    long=np.arange(100_000, dtype='i4') % 1001,
    title='a run',
    objects=np.array([None]),
)
np.savez('plain é.npz', **arrays)
np.savez_compressed('compressed é.npz', **arrays)
# As for a file of more than 4 GiB.
zipfile.ZIP64_LIMIT = 10
np.savez_compressed('zip64 é.npz', **arrays)
assert b'PK\\x06\\x06' in open('zip64 é.npz', 'rb').read()
np.save('one é.npy', arrays['fortran'])
";

fn files_that_numpy_writes_are_read(cx: &Context) -> Outcome {
    run(cx, WRITE)?;
    assert_eq!(npy::open(cx.folder().join("one é.npy"))?.to_vec::<i32>()?, count(24));
    for kind in ["plain", "compressed", "zip64"] {
        let path = cx.folder().join(format!("{kind} é.npz"));
        let archive = Archive::open(&path)?;
        for name in ["cube", "fortran"] {
            let cube = archive.get(name)?;
            assert_eq!((cube.shape(), cube.to_vec::<i32>()?), (vec![2, 3, 4], count(24)));
        }
        let one = archive.get("größe")?;
        assert_eq!(
            (one.shape(), one.element()?, one.value()?),
            (vec![], DynType::of::<f16>(), 1.5_f64)
        );
        assert_eq!(archive.get("flags")?.to_vec::<u8>()?, [1, 0]);
        assert_eq!(archive.get("z")?.value::<Complex64>()?, Complex64::new(1.0, 2.0));
        assert_eq!(archive.get("empty")?.to_vec::<Float3>()?, []);
        assert_eq!(archive.get("particles")?.to_vec::<Particle>()?, PARTICLES);
        assert_eq!(archive.get("aligned")?.to_vec::<Particle>()?, PARTICLES);
        let long = Vec::from_iter((0..100_000).map(|index| index % 1001));
        assert_same(&archive.get("long")?.to_vec::<i32>()?, &long);
        assert_fails(archive.get("title"), ErrorKind::Unsupported, &["`title`", "<U5"]);
        assert_fails(archive.get("objects"), ErrorKind::Unsupported, &["Python objects"]);

        let mut bytes = std::fs::read(&path)?;
        let start = bytes.windows(8).position(|it| it == b"long.npy").unwrap();
        bytes[start + 1500] ^= 1;
        let damaged = Archive::open(cx.write("damaged.npz", bytes)?)?.get("long");
        assert_fails(damaged.and_then(|it| it.to_vec::<i32>()), ErrorKind::Format, &["`long`"]);
    }
    Ok(())
}

const READ: &str = "
all = np.load('état 1.npz')
assert all.files == ['cube', 'größe', 'points', 'z', 'particles', 'fives', 'a/empty'], all.files
def same(found, values, dtype):
    wanted = np.array(values, dtype)
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape) and (found == wanted).all(), found
same(all['cube'], np.arange(24).reshape(2, 3, 4), 'i4')
same(all['größe'], 1.5, 'f2')
same(all['points'], [[1, 2, 3], [4, 5, 6]], 'f4')
same(all['z'], [1 + 2j], 'c16')
same(all['particles'], [(1, [0.5, 1.5]), (-2, [2.5, 3.5])], [('id', 'i4'), ('at', 'f4', (2,))])
same(all['fives'], [[7] * 5], 'u2')
same(all['a/empty'], [], 'u8')
same(np.load('état 1.npy', mmap_mode='r'), [[0, 1, 2], [3, 4, 5]], 'i4')
assert np.load('none.npz').files == []
";

fn numpy_reads_what_ucl_writes(cx: &Context) -> Outcome {
    let mut archive = NewArchive::create(cx.folder().join("état 1.npz"))?;
    archive.add("cube", Data::host(&count(24)).shape(&[2, 3, 4]))?;
    archive.add("größe", Data::value(&f16::from_f32(1.5)))?;
    archive.add("points", Data::host(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]].map(Float3::from)))?;
    archive.add("z", Data::host(&[Complex64::new(1.0, 2.0)]))?;
    archive.add("particles", Data::host(&PARTICLES))?;
    archive.add("fives", Data::host(&[[7_u16; 5]]))?;
    archive.add("a/empty", Data::host::<u64>(&[]))?;
    archive.finish()?;
    npy::save(cx.folder().join("état 1.npy"), Data::host(&count(6)).shape(&[2, 3]))?;
    NewArchive::create(cx.folder().join("none.npz"))?.finish()?;
    run(cx, READ)
}
