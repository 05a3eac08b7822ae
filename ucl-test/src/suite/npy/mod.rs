//! Memory to and from NumPy's files.

#[cfg(target_os = "linux")]
mod checkpoints;
#[cfg(not(target_os = "linux"))]
mod checkpoints {
    cases![once: writers_can_be_restricted];

    fn writers_can_be_restricted(cx: &crate::Context) -> crate::Outcome {
        cx.skip("the suite can do so only on Linux")
    }
}
mod numpy;

use ucl::npy::{self, Archive, Data, NewArchive};
use ucl::vector::{Double2, Float3, Float4};
use ucl::{Error, ErrorKind, Submit};

use super::common::{count, noise};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    every_container_is_saved_with_its_shape_and_restored,
    rows_with_gaps_move_in_pieces,
    load_that_fails_on_the_way_spoils_its_memory,
    checkpoint_of_failed_work_is_refused_and_the_old_one_stays;
    once:
    other_types_are_converted_or_refused,
    only_a_file_of_the_same_kind_is_replaced,
    damaged_files_are_refused,
    open_archive_outlasts_its_replacement;
    modules: checkpoints, numpy
];

#[derive(Clone, Copy, Debug, PartialEq, ucl::Pod, ucl::Zeroable)]
#[repr(C)]
struct Particle {
    id: i32,
    at: [f32; 2],
}

const PARTICLES: [Particle; 2] =
    [Particle { id: 1, at: [0.5, 1.5] }, Particle { id: -2, at: [2.5, 3.5] }];

fn save_step(path: &std::path::Path, step: u64) -> ucl::Result<()> {
    let mut archive = NewArchive::create(path)?;
    archive.add("step", Data::value(&step))?;
    archive.finish()
}

fn step_in(path: &std::path::Path) -> ucl::Result<u64> {
    Archive::open(path)?.get("step")?.value()
}

fn every_container_is_saved_with_its_shape_and_restored(cx: &Context) -> Outcome {
    let (queue, path) = (cx.queue(), cx.folder().join("état 1.npz"));
    let mut padded = queue.memory_builder().padded_rows().matrix::<i32>(3, 4)?;
    queue.write(&count(12), &mut padded)?;
    let (points, mut pinned) = ([Float3::from([1.0, 2.0, 3.0]); 2], queue.pinned::<i32>(2)?);
    queue.write(&[7, 8], &mut pinned)?;
    let mut archive = NewArchive::create(&path)?;
    archive.add("padded", Data::device(queue, &padded))?;
    archive.add("cube", Data::device(queue, &padded).shape(&[3, 2, 2]))?;
    archive.add("block", Data::device(queue, &padded.block(1..2, 1..)?))?;
    archive.add("row", Data::device(queue, &padded.row(2)?))?;
    archive.add("pinned", Data::device(queue, &pinned))?;
    archive.add("points", Data::device(queue, &queue.upload(&points)?))?;
    archive.add("particles", Data::device(queue, &queue.upload(&PARTICLES)?))?;
    archive.add("none", Data::device(queue, &queue.matrix::<f32>(0, 5)?))?;
    archive.finish()?;

    let archive = Archive::open(&path)?;
    let shapes = archive.names().map(|name| Ok(format!("{name} {:?}", archive.get(name)?.shape())));
    assert_eq!(
        shapes.collect::<Outcome<Vec<_>>>()?.join(", "),
        "block [1, 3], cube [3, 2, 2], none [0, 5], padded [3, 4], particles [2], pinned [2], points [2, 3], row [4]"
    );
    let matrix = archive.get("padded")?.load_matrix::<i32>(queue)?;
    assert_eq!((matrix.rows(), queue.download(&matrix)?), (3, count(12)));
    assert_eq!(queue.download(&archive.get("points")?.load::<Float3>(queue)?)?, points);
    assert_eq!(queue.download(&archive.get("particles")?.load::<Particle>(queue)?)?, PARTICLES);
    assert_eq!(archive.get("none")?.load_matrix::<f32>(queue)?.columns(), 5);
    archive.get("block")?.load_into(queue, &mut padded.block_mut(..1, ..3)?)?;
    archive.get("pinned")?.load_into(queue, &mut padded.block_mut(1.., 3..)?)?;
    assert_eq!(queue.download(&padded)?, [5, 6, 7, 3, 4, 5, 6, 7, 8, 9, 10, 8]);

    let mut turned = queue.matrix::<i32>(4, 3)?;
    let refused = archive.get("padded")?.load_into(queue, &mut turned);
    assert_fails(refused, ErrorKind::Invalid, &["`padded` in", "[3, 4]", "not [4, 3]"]);
    archive.get("cube")?.ignoring_shape().load_into(queue, &mut turned)?;
    assert_eq!(queue.download(&turned)?, count(12));
    assert_fails(archive.get("cube")?.load_matrix::<i32>(queue), ErrorKind::Invalid, &["two axes"]);
    assert_fails(archive.get("rows"), ErrorKind::NotFound, &["`rows`", "`row`"]);
    Ok(())
}

fn rows_with_gaps_move_in_pieces(cx: &Context) -> Outcome {
    let (queue, path) = (cx.queue(), cx.folder().join("x.npy"));
    // A piece ends within a row of each, and the second's rows are longer than a piece.
    for (rows, columns) in [(37, 250_001), (2, 9_000_001)] {
        let (bytes, padded) = (noise(rows * columns), queue.memory_builder().padded_rows());
        let mut matrix = padded.matrix::<u8>(rows, columns)?;
        queue.write(&bytes, &mut matrix)?;
        npy::save(&path, Data::device(queue, &matrix))?;
        assert_same(&std::fs::read(&path)?[128..], &bytes);
        queue.zero(&mut matrix)?;
        npy::open(&path)?.load_into(queue, &mut matrix)?;
        assert_same(&queue.download(&matrix)?, &bytes);
    }
    Ok(())
}

fn load_that_fails_on_the_way_spoils_its_memory(cx: &Context) -> Outcome {
    let (queue, path) = (cx.queue(), cx.folder().join("x.npy"));
    // The last number lies in the second piece, and an index counts from the start of the file.
    let mut many = vec![[0_u64; 16]; 65_537];
    many[65_536][1] = 1 << 40;
    npy::save(&path, Data::host(&many))?;
    let mut x = queue.zeros::<[u32; 16]>(many.len())?;
    assert_fails(
        npy::open(&path)?.load_into(queue, &mut x),
        ErrorKind::Overflow,
        &["element 65536"],
    );
    queue.finish()?;
    assert_fails(queue.download(&x), ErrorKind::Overflow, &["x.npy"]);
    Ok(())
}

fn checkpoint_of_failed_work_is_refused_and_the_old_one_stays(cx: &Context) -> Outcome {
    let (queue, path) = (cx.queue(), cx.folder().join("state.npz"));
    save_step(&path, 1)?;
    let mut x = queue.zeros::<f32>(4)?;
    queue.fail_if_set(&queue.upload(&[1_u32])?, &mut x, Error::user("it diverged"))?;
    // The second time, a wait has already reported the failure.
    for _ in 0..2 {
        let mut archive = NewArchive::create(&path)?;
        assert_fails(
            archive.add("x", Data::device(queue, &x)),
            ErrorKind::User,
            &["`x`", "diverged"],
        );
        assert_fails(archive.add("step", Data::value(&2_u64)), ErrorKind::User, &["diverged"]);
        assert_fails(archive.finish(), ErrorKind::User, &["state.npz", "diverged"]);
        _ = queue.finish();
    }
    assert_fails(
        npy::save(cx.folder().join("x.npy"), Data::device(queue, &x)),
        ErrorKind::User,
        &[],
    );
    NewArchive::create(&path)?.add("step", Data::value(&3_u64))?;
    assert_eq!((step_in(&path)?, cx.folder().read_dir()?.count()), (1, 1));
    Ok(())
}

fn other_types_are_converted_or_refused(cx: &Context) -> Outcome {
    use ErrorKind::{Invalid, Overflow};
    let path = cx.folder().join("x.npy");
    let stored = |data: Data<'_>| npy::save(&path, data).and_then(|()| npy::open(&path));
    let whole = stored(Data::host(&[1_i64, -2, 300]))?;
    assert_eq!(whole.to_vec::<f32>()?, [1.0, -2.0, 300.0]);
    assert_fails(whole.to_vec::<i8>(), Overflow, &["x.npy", "element 2", "300"]);
    assert_fails(whole.value::<i64>(), Invalid, &["[3]"]);
    assert_fails(whole.to_vec::<()>(), Invalid, &["no bytes"]);
    let tenth = stored(Data::value(&0.1_f64))?;
    assert_fails(tenth.value::<f32>(), Overflow, &["exactly", "rounding"]);
    assert_eq!(tenth.rounding().value::<f32>()?, 0.1);
    let rows = stored(Data::host(&[[1.0_f64, 0.5, 1.5], [-2.0, 2.5, 3.5]]))?;
    assert_eq!(rows.to_vec::<Particle>()?, PARTICLES);
    assert_fails(rows.to_vec::<Float4>(), Invalid, &["rows have 3"]);
    assert_fails(stored(Data::host(&PARTICLES))?.to_vec::<f32>(), Invalid, &["`struct`"]);
    let complex = stored(Data::host(&[[1.0_f32, 2.0]]).complex())?;
    assert_eq!((complex.shape(), *complex.value::<Double2>()?), (vec![1], [1.0, 2.0]));
    assert_fails(complex.to_vec::<f32>(), Invalid, &["complex"]);
    assert_fails(stored(Data::host(&[1_i32, 2]).complex()), Invalid, &["not a complex"]);
    assert_fails(stored(Data::host(&[1_i32, 2]).shape(&[3])), Invalid, &["2 elements", "[3]"]);
    Ok(())
}

fn only_a_file_of_the_same_kind_is_replaced(cx: &Context) -> Outcome {
    let (array, archive) = (cx.folder().join("x.npy"), cx.folder().join("x.npz"));
    npy::save(&array, Data::value(&1))?;
    NewArchive::create(&archive)?.finish()?;
    assert_eq!(Archive::open(&archive)?.names().len(), 0);
    save_step(&archive, 1)?;
    let mut zip = std::fs::read(&archive)?;
    zip[30..38].copy_from_slice(b"step.txt");
    for other in [&array, &cx.write("notes.npz", "a year of work")?, &cx.write("a.zip", zip)?] {
        assert_fails(NewArchive::create(other), ErrorKind::Io, &["will not replace"]);
    }
    assert_fails(npy::save(&archive, Data::value(&1)), ErrorKind::Io, &["will not replace"]);
    for name in ["step", "", "../x", "a\\b", "a\0b"] {
        let mut new = NewArchive::create(&archive)?;
        new.add("step", Data::value(&2_u64))?;
        assert_fails(new.add(name, Data::value(&2)), ErrorKind::Invalid, &["name"]);
        assert_fails(new.finish(), ErrorKind::Invalid, &["name"]);
    }
    assert_eq!((step_in(&archive)?, npy::open(&array)?.value::<i32>()?), (1, 1));
    Ok(())
}

fn damaged_files_are_refused(cx: &Context) -> Outcome {
    let path = cx.folder().join("x.npz");
    save_step(&path, 1)?;
    let whole = std::fs::read(&path)?;
    for len in 0..whole.len() {
        assert_fails(
            step_in(&cx.write("cut.npz", &whole[..len])?),
            ErrorKind::Format,
            &["cut.npz"],
        );
    }
    let directory = whole.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    let data = 38 + 64;
    // The value, the claimed size, and the stored size.
    for (at, phrase) in
        [(data, "damaged"), (directory + 27, "cannot hold"), (directory + 23, "damaged")]
    {
        let mut file = whole.clone();
        file[at] ^= 0x40;
        assert_fails(step_in(&cx.write("bad.npz", file)?), ErrorKind::Format, &["bad.npz", phrase]);
    }
    for (descr, shape, kind, phrase) in [
        ("'<f8'", "1000000000000,", ErrorKind::Format, "ends after 0 of"),
        ("'<f8'", &"1,".repeat(65)[..], ErrorKind::Format, "more axes"),
        (
            "[('a', [('b', '>f4'), ('c', '>i2')], (99999, 99999))]",
            "0,",
            ErrorKind::Unsupported,
            "limit",
        ),
    ] {
        let header = format!("{{'descr': {descr}, 'fortran_order': True, 'shape': ({shape})}}");
        let file = cx.write(
            "x.npy",
            [b"\x93NUMPY\x01\0\xff\0", format!("{header:255}").as_bytes()].concat(),
        )?;
        assert_fails(npy::open(file), kind, &["x.npy", phrase]);
    }
    assert_fails(npy::open(&path), ErrorKind::Format, &["archive of several"]);
    assert_fails(Archive::open(cx.folder().join("absent.npz")), ErrorKind::Io, &["absent.npz"]);
    Ok(())
}

fn open_archive_outlasts_its_replacement(cx: &Context) -> Outcome {
    let (path, backup) = (cx.folder().join("state.npz"), cx.folder().join("backup.npz"));
    save_step(&path, 1)?;
    std::fs::hard_link(&path, &backup)?;
    let old = Archive::open(&path)?;
    save_step(&path, 2)?;
    assert_eq!([old.get("step")?.value()?, step_in(&backup)?, step_in(&path)?], [1, 1, 2]);
    Ok(())
}
