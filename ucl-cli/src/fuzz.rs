//! Seeded property tests of the command line, its arguments and NumPy's files.

use std::ffi::OsString;

use clap::Parser;
use ucl::npy::array::Array;
use ucl::npy::number::Number;
use ucl::npy::{self, Data, NewArchive};
use ucl::{DataType, Detail, Parameter, ParameterKind, Scalar, Signature};
use ucl_harness::property::{Heap, Mutator, Rng, bounded_heap, check, pick};

use crate::data::{self, Argument};
use crate::sizes::Macros;
use crate::{Cli, shield_number};

#[global_allocator]
static HEAP: Heap = bounded_heap();

const MOST_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, ucl::Pod, ucl::Zeroable)]
#[repr(C)]
struct Tagged {
    id: i32,
    at: [f32; 4],
}

fn parse(
    text: impl Into<OsString>,
    kind: ParameterKind,
    data: DataType,
) -> anyhow::Result<Argument> {
    let mut parameter = Parameter::new(kind, data, "T");
    parameter.layout =
        Some(ucl::type_layout::<Tagged>().clone()).filter(|_| data == ucl::data_type::<Tagged>());
    let signature = Signature::new("k", vec![parameter], Detail::Types);
    let source = ucl::Source::from_text("").define("N", 3);
    let macros = Macros { source: &source, variant: &Default::default() };
    Ok(data::parse_all(&[&text.into()], &signature, MOST_BYTES, macros)?.remove(0))
}

fn buffer(text: impl Into<OsString>, data: DataType) -> anyhow::Result<Array> {
    match parse(text, ParameterKind::Global, data)? {
        Argument::Buffer(elements) => Ok(elements.array),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_damaged_command_line_is_taken_or_explained() {
    let lines = [
        "run k.cl k --size 640,480 --block 16,16 -D N=4 -I inc -1e-3 [1,2] zeros:4 --json",
        "tune k.cl k --cover 64 --block 8 -D A=1,(2,3) --tolerance 1e-3 --store t --label l -inf",
        "--device cuda:0 compile k.cu -o out --arch sm_90 --option -cl-mad-enable --strict-math",
    ];
    let mutator = Mutator::new(&lines, "cache devices clear tuned save help - -- = é nan");
    let damaged = |rng: &mut Rng| mutator.text(rng);
    check(200, damaged, |line, _| {
        let words = ["ucl"].into_iter().chain(line.split(' ')).map(OsString::from);
        let Err(error) = Cli::try_parse_from(words.map(shield_number)) else { return true };
        assert!(error.to_string().contains("--help") || !error.use_stderr(), "{error}");
        false
    });
}

#[test]
fn a_damaged_argument_gives_whole_elements_or_names_its_parameter() {
    let texts = "2.5 -0x7f f32:1e-3f [1,2,3] u8:[[1,2],[3,4]] [[1,2,3,4,5]] zeros:6 i16:zeros:3x4 local:8 null zeros:(N+1)*2,7/N";
    let samples: Vec<_> = texts.split(' ').collect();
    let mutator = Mutator::new(&samples, "f16 u64 nan inf true e999 x , [ ] : + - . \" \t é");
    let damaged = |rng: &mut Rng| mutator.text(rng);
    check(3000, damaged, |text, rng| {
        let number = DataType::number(pick(rng, Scalar::ALL), pick(rng, &[1, 1, 2, 3, 4]));
        let (record, word) = (DataType::Record { size: 12, align: 4 }, DataType::Word { size: 4 });
        let tagged = ucl::data_type::<Tagged>();
        let data = pick(rng, &[number, number, number, tagged, record, word, DataType::Unknown]);
        let kind = pick(rng, &[ParameterKind::Value, ParameterKind::Global, ParameterKind::Local]);
        match parse(text, kind, data) {
            Ok(Argument::Value(it)) => assert_eq!(Some(it.kernel_bytes().len()), it.element.size()),
            Ok(Argument::Buffer(mut it)) => {
                let (before, bytes) = (it.array.bytes.clone(), it.kernel_bytes().into_owned());
                assert_eq!(bytes.len() % it.element.size().unwrap(), 0);
                it.set_kernel_bytes(bytes);
                assert_eq!(it.array.bytes, before);
            }
            Ok(_) => assert!(text.contains("local:") || text.contains("null")),
            Err(error) => {
                assert!(format!("{error:#}").starts_with("kernel `k`: argument 1"), "{error:#}");
                return false;
            }
        }
        true
    });
}

#[test]
fn printed_numbers_read_back_exactly() {
    let bytes = |rng: &mut Rng| {
        [(); 32].map(|()| pick(rng, &[0, 0x7f, 0x80, 0xff]) ^ (rng.u8(..) * rng.u8(..2)))
    };
    check(500, bytes, |bytes, rng| {
        let scalar = pick(rng, Scalar::ALL);
        let numbers = bytes.chunks(scalar.size()).map(|bytes| (Number::read(bytes, scalar), bytes));
        let (numbers, bytes): (Vec<_>, Vec<_>) =
            numbers.filter(|it| !it.0.to_f64().is_nan()).unzip();
        let plain: Vec<_> = numbers.iter().map(Number::to_string).collect();
        for text in [format!("[{}]", plain.join(" ")), serde_json::to_string(&numbers).unwrap()] {
            let array = buffer(&text, DataType::number(scalar, 1)).unwrap();
            assert_eq!(array.bytes, bytes.concat(), "{text}");
        }
        true
    });
}

#[test]
fn a_damaged_npy_file_is_refused_or_survives_saving() {
    let headers = [
        "{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3), }",
        "{'descr': [('at', '<f2', (4,)), ('', '|V1'), (('t', 'id'), '|i1')], 'fortran_order': False, 'shape': (2L,)}",
        "{'descr': '<c8', 'fortran_order': False, 'shape': (4,), }",
        "{'descr': [('id', '<i4'), ('at', [('x', '<f4', (2, 2))])], 'fortran_order': True, 'shape': (1, 2)}",
    ];
    let mutator = Mutator::new(&headers, "f2 u1 b1 i8 c16 V4 U3 S0 O M8 None | = ( [ { ' \\ é");
    let file = |rng: &mut Rng| {
        let header = [mutator.bytes(rng), b"\n".into()].concat();
        let length = (header.len() as u32).to_le_bytes();
        let start = pick(rng, &[(b"\x93NUMPY\x01\0", 2), (b"\x93NUMPY\x03\0", 4)]);
        let data: Vec<u8> = (0..rng.u8(40..)).collect();
        let mut file = [start.0, &length[..start.1], &header, &data].concat();
        file[rng.usize(..12)] ^= rng.u8(..) * u8::from(rng.u8(..16) == 0);
        file
    };
    check(200, file, |file, _| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x.npy");
        std::fs::write(&path, file).unwrap();
        if let Ok(structs) = buffer(&path, ucl::data_type::<Tagged>()) {
            assert_eq!(structs.bytes.len() % size_of::<Tagged>(), 0);
        }
        let Ok(array) = buffer(&path, DataType::Unknown) else { return false };
        assert!(array.bytes.len() < file.len());
        npy::save(&path, Data::from(&array)).unwrap();
        let again = buffer(&path, DataType::Unknown).unwrap();
        assert_eq!(format!("{again:?}"), format!("{array:?}"));
        true
    });
}

#[test]
fn a_damaged_archive_is_refused_or_gives_what_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npz");
    let mut archive = NewArchive::create(&path).unwrap();
    archive.add("arr_0", Data::host(&[1_u8, 2, 3])).unwrap();
    archive.finish().unwrap();
    let whole = std::fs::read(&path).unwrap();
    let damaged = |rng: &mut Rng| {
        let mut file = whole.clone();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..file.len());
            file[at] = pick(rng, &[0, 1, 8, 0x7f, 0xff]);
        }
        file
    };
    check(500, damaged, |file, _| {
        std::fs::write(&path, file).unwrap();
        let Ok(array) = buffer(&path, DataType::Unknown) else { return false };
        assert_eq!((array.bytes, array.shape), (vec![1, 2, 3], vec![3]));
        true
    });
}
