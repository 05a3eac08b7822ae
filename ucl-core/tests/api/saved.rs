//! Saved programs.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use ucl::{ErrorKind, SavedProgram};
use ucl_harness::property::{Mutator, Rng, check};

const SAVED: &[u8] = include_bytes!("../../../ucl-test/src/suite/program-1.ucl");
const SAVED_2: &[u8] = include_bytes!("../../../ucl-test/src/suite/program-2.ucl");

/// The header of a saved program, and what lies between it and the checksum.
fn parts(saved: &[u8]) -> (&[u8], &[u8]) {
    let length = u64::from_le_bytes(saved[12..20].try_into().unwrap());
    saved[20..saved.len() - 32].split_at(length as usize)
}

/// A saved program with a true checksum, as the manual lays it out.
fn sealed(header: &[u8], rest: &[u8]) -> Vec<u8> {
    let length = (header.len() as u64).to_le_bytes();
    let bytes = [&b"UCLPROG\0\x01\0\0\0"[..], &length, header, rest].concat();
    [&bytes[..], &Sha256::digest(&bytes)].concat()
}

#[test]
fn any_damage_is_refused() {
    let mutator = Mutator::new(&[SAVED], "\0 \u{1} é");
    let damaged = |rng: &mut Rng| mutator.bytes(rng);
    check(100, damaged, |bytes, _| {
        let outcome = SavedProgram::from_bytes(bytes).map(drop).map_err(|error| error.kind());
        assert_eq!(outcome, if bytes == SAVED { Ok(()) } else { Err(ErrorKind::Format) });
        SavedProgram::recognizes(bytes)
    });
}

#[test]
fn a_header_with_a_true_checksum_is_refused_or_survives_a_round_trip() {
    let (header, rest) = parts(SAVED);
    let words = "null true -1 1e99 \\u0000 \\ud800 é Cuda Ptx Record Word Unknown Local F16 Sizes";
    let samples = [header];
    let mutator = Mutator::new(&samples, words);
    let damaged = |rng: &mut Rng| mutator.bytes(rng);
    check(300, damaged, |header, _| {
        let saved = match SavedProgram::from_bytes(&sealed(header, rest)) {
            Ok(saved) => saved,
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Format, "{error}");
                return false;
            }
        };
        let bytes = saved.to_bytes().unwrap();
        let again = SavedProgram::from_bytes(&bytes).unwrap();
        assert!(rest.starts_with(saved.native_code()) && again.to_bytes().unwrap() == bytes);
        assert_eq!((again.signatures(), again.log()), (saved.signatures(), saved.log()));
        true
    });
}

/// A rebuild finds the variables in the source again, so only a GPU would miss them.
#[test]
fn format_2_keeps_its_includes_and_storage() {
    let header = |saved: &[u8]| serde_json::from_slice::<Value>(parts(saved).0).unwrap();
    let bytes = SavedProgram::from_bytes(SAVED_2).unwrap().to_bytes().unwrap();
    assert_eq!([SAVED_2[8], bytes[8]], [2, 2]);
    for part in ["/recipe/includes", "/storage", "/signatures/0/variables"] {
        assert_eq!(header(&bytes).pointer(part).unwrap(), header(SAVED_2).pointer(part).unwrap());
    }
}

#[test]
fn format_1_has_room_for_what_older_releases_may_ignore() {
    let (header, rest) = parts(SAVED);
    let mut header: Value = serde_json::from_slice(header).unwrap();
    for object in ["", "/recipe", "/signatures/0", "/signatures/0/parameters/0"] {
        header.pointer_mut(object).unwrap()["later"] = json!({"bytes": 4});
    }
    let read = |header: &Value| {
        SavedProgram::from_bytes(&sealed(header.to_string().as_bytes(), &[rest, b"more"].concat()))
    };
    let plain = SavedProgram::from_bytes(SAVED).unwrap();
    assert!(read(&header).unwrap().to_bytes().unwrap() == plain.to_bytes().unwrap());

    header["signatures"][0]["parameters"][0]["kind"] = json!("Tensor");
    let message = read(&header).unwrap_err().to_string();
    assert!(message.contains("`Tensor`") && message.contains("upgrade ucl"), "{message}");
}
