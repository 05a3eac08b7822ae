//! The simulation against theory, its laws of conservation, and itself after a restart.

use std::path::Path;

use clap::Parser;
use ucl_examples::test_devices;

use crate::plasma::{Plasma, State};
use crate::{Options, simulate};

/// Runs with the words of `line`, in which `@` stands for `folder`, and gives the growth rate.
fn run(device: &ucl::Device, folder: &Path, line: &str) -> Option<f64> {
    let line = format!("pic --device {} --output @pic.png {line}", device.info().id);
    let word = |word: &str| word.strip_prefix('@').map_or(word.into(), |name| folder.join(name));
    simulate(&Options::parse_from(line.split(' ').map(word)), &mut std::io::sink()).unwrap()
}

#[test]
fn wave_grows_as_theory_says() {
    let folder = tempfile::tempdir().unwrap();
    for device in test_devices() {
        // The greatest rate is 1 / sqrt(8), and the other is sqrt(sqrt(0.57) - 0.66).
        for (speed, expected) in [(0.6124, 0.35355), (0.4, 0.30819)] {
            let found =
                run(&device, folder.path(), &format!("--cells 64 --per-cell 16 --speed {speed}"));
            assert!((found.unwrap() / expected - 1.0).abs() < 0.01, "{device}: {found:?}");
        }
    }
}

#[test]
fn energy_goes_into_the_field_and_momentum_stays() {
    for device in test_devices() {
        let queue = device.queue().unwrap();
        let mut plasma = Plasma::new(&queue, State::new(&queue, 0.6, 64, 16).unwrap()).unwrap();
        (0..450).for_each(|_| plasma.advance().unwrap());
        let totals = plasma.totals().unwrap();
        assert!(totals.field > 0.01 && totals.momentum.abs() < 1e-12, "{device}");
        assert!(((totals.kinetic + totals.field) / 0.18 - 1.0).abs() < 0.005, "{device}");
    }
}

#[test]
fn restart_equals_the_unbroken_run_byte_for_byte() {
    for device in test_devices() {
        let folder = tempfile::tempdir().unwrap();
        let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
        let start = "--cells 64 --per-cell 100 --checkpoint";
        let rate = run(&device, folder.path(), &format!("{start} @whole.npz"));
        let picture = read("pic.png");
        // It stops within the linear phase, where any difference would grow, and then once the beams are folded.
        assert_eq!(run(&device, folder.path(), &format!("{start} @parts.npz --steps 233")), None);
        for steps in [501, 600] {
            assert!(read("parts.npz") != read("whole.npz") && read("pic.png") != picture);
            let line = format!("--restart @parts.npz --checkpoint @parts.npz --steps {steps}");
            assert_eq!(run(&device, folder.path(), &line), rate);
        }
        assert!(read("parts.npz") == read("whole.npz") && read("pic.png") == picture, "{device}");
    }
}
