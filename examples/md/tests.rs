//! The simulation against the published lattice energy, a plain sum over all pairs, and physics.

use ucl::vector::Double4;
use ucl::{CastTo, Device};
use ucl_examples::test_devices;

use crate::melt::{CUTOFF, Melt};
use crate::system::{Float, System};
use crate::write_frame;

/// The forces, and the potential energy per atom with and without the step at the cutoff.
fn all_pairs(positions: &[[f64; 3]], side: f64) -> (Vec<[f64; 3]>, f64, f64) {
    let potential_at = |r: f64| 4.0 * (r.powi(-12) - r.powi(-6));
    let (mut forces, mut energy, mut pairs) = (vec![[0.0; 3]; positions.len()], 0.0, 0.0);
    for (i, a) in positions.iter().enumerate() {
        for (j, b) in positions[..i].iter().enumerate() {
            let d = [0, 1, 2].map(|axis| a[axis] - b[axis]).map(|d| d - side * (d / side).round());
            let r = (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]).sqrt();
            if r < CUTOFF {
                energy += potential_at(r);
                pairs += 1.0;
                for (axis, d) in d.into_iter().enumerate() {
                    let force = (48.0 * r.powi(-13) - 24.0 * r.powi(-7)) * d / r;
                    forces[i][axis] += force;
                    forces[j][axis] -= force;
                }
            }
        }
    }
    let atoms = positions.len() as f64;
    (forces, energy / atoms, (energy - pairs * potential_at(CUTOFF)) / atoms)
}

fn check<Pair: Float, Sum: Float>(device: &Device, tolerance: f64)
where
    Double4: CastTo<Sum::Vector>,
{
    let melt = Melt::new(7, 1.44);
    let mut system = System::<Pair, Sum>::new(&device.queue().unwrap(), &melt).unwrap();
    let start = system.energies().unwrap();
    assert!((start.potential + 6.7733681).abs() < tolerance.max(5e-8), "{device}: {start:?}");
    let conserved = all_pairs(&melt.positions, melt.side).2 + start.kinetic;

    // The atoms are sorted between these two, and each has to stay itself.
    system.advance(195).unwrap();
    let before = system.positions().unwrap();
    system.advance(10).unwrap();
    assert!(system.rebuilds().unwrap() > 10, "{device}: the lists were hardly remade");
    let (end, positions) = (system.energies().unwrap(), system.positions().unwrap());
    let moves = before.as_flattened().iter().zip(positions.as_flattened()).map(|(a, b)| a - b);
    let farthest =
        moves.map(|d| (d - melt.side * (d / melt.side).round()).abs()).fold(0.0, f64::max);
    assert!(farthest < 0.3, "{device}: an atom jumped by {farthest}");
    let (forces, potential, smooth_potential) = all_pairs(&positions, melt.side);
    assert!(
        (end.potential - potential).abs() < tolerance * 5.0,
        "{device}: {end:?}, not {potential}"
    );
    assert!(end.potential > -6.0, "{device}: the crystal did not melt");
    // In single precision, a pair at the cutoff may fall on either side of it.
    let found = system.forces().unwrap();
    let errors = found.as_flattened().iter().zip(forces.as_flattened()).map(|(a, b)| (a - b).abs());
    let (worst, far) = errors.fold((0.0_f64, 0), |(worst, far), error| {
        (worst.max(error), far + usize::from(error > 200.0 * tolerance))
    });
    assert!(
        worst < 0.04 && far <= if Pair::NAME == "float" { 6 } else { 0 },
        "{device}: {far} forces are off, by up to {worst}"
    );
    // The unshifted potential jumps when a pair crosses the cutoff; the energy without that is conserved.
    let drift = smooth_potential + end.kinetic - conserved;
    assert!(drift.abs() < 1e-3, "{device}: the energy per atom changed by {drift}");
}

#[test]
fn each_precision_has_the_right_energy_and_forces_and_conserves_energy() {
    for device in test_devices() {
        check::<f32, f32>(&device, 1e-5);
        check::<f32, f64>(&device, 1e-5);
        check::<f64, f64>(&device, 1e-12);
    }
}

#[test]
fn two_runs_give_the_same_bits() {
    for device in test_devices() {
        let run = || {
            let mut system =
                System::<f32, f64>::new(&device.queue().unwrap(), &Melt::new(6, 1.44)).unwrap();
            system.advance(50).unwrap();
            system.positions().unwrap()
        };
        assert!(run() == run(), "{device}");
    }
}

#[test]
fn a_frame_lists_the_atoms_inside_the_box() {
    let mut text = Vec::new();
    write_frame(&mut text, 7, 10.0, &[[1.0, -0.5, 10.25]]).unwrap();
    let expected = "1\nLattice=\"10 0 0 0 10 0 0 0 10\" Properties=species:S:1:pos:R:3 Step=7\nAr 1.000000 9.500000 0.250000\n";
    assert_eq!(String::from_utf8(text).unwrap(), expected);
}
