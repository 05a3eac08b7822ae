//! Transfers that convert: they round, and refuse a value that does not fit.

use ucl::vector::{Double2, Float2};
use ucl::{CastTo, ErrorKind, Pod};

use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    values_that_fit_are_rounded,
    each_kind_of_transfer_names_the_value_that_does_not_fit,
    large_transfer_names_its_first_misfit_and_spoils_its_target,
    mirrored_array_counts_from_its_own_start;
    once: what_fits_ends_at_the_limits_of_each_type
];

fn values_that_fit_are_rounded(cx: &Context) -> Outcome {
    let (queue, mut singles) = (cx.queue(), cx.queue().zeros::<f32>(4)?);
    queue.write_cast(&[0.1_f64, -0.75, 1e-300, 255.5], &mut singles)?;
    assert_eq!(queue.download(&singles)?, [0.1, -0.75, 0.0, 255.5]);
    let (mut bytes, mut ints) = ([9_u8; 4], queue.zeros::<i64>(4)?);
    queue.read_cast(&singles, &mut bytes)?;
    queue.copy_cast(&singles, &mut ints)?;
    assert_eq!((bytes, queue.download(&ints)?), ([0, 0, 0, 255], vec![0, 0, 0, 255]));
    queue.write_cast(&[f64::INFINITY, f64::NAN], &mut singles.slice_mut(..2)?)?;
    assert!(matches!(queue.download(&singles)?[..], [f32::INFINITY, nan, ..] if nan.is_nan()));
    Ok(())
}

fn each_kind_of_transfer_names_the_value_that_does_not_fit(cx: &Context) -> Outcome {
    let (queue, wide) = (cx.queue(), [1, 2, 3_000_000_000_i64]);
    let (on_device, mut pinned) = (queue.upload(&wide)?, queue.pinned::<i64>(3)?);
    let (mut narrow, mut narrow_pinned) = (queue.upload(&[7, 8, 9])?, queue.pinned::<i32>(3)?);
    queue.write(&wide, &mut pinned)?;
    for refused in [
        queue.write_cast(&wide, &mut narrow),
        queue.write_cast(&wide, &mut narrow_pinned),
        queue.read_cast(&on_device, &mut [0_i32; 3]),
        queue.read_cast(&pinned, &mut [0_i32; 3]),
        queue.copy_cast(&on_device, &mut narrow),
        queue.copy_cast(&on_device, &mut narrow_pinned),
        queue.copy_cast(&pinned, &mut narrow),
    ] {
        assert_fails(refused, ErrorKind::Overflow, &["`i64` at index 2", "`i32`"]);
    }
    assert_fails(
        queue.write_cast(&[0.0, f64::NAN, 0.0], &mut narrow),
        ErrorKind::Overflow,
        &["index 1"],
    );
    assert_eq!(queue.download(&narrow)?, [7, 8, 9]);
    assert_fails(narrow_pinned.host(), ErrorKind::Overflow, &["failed work wrote"]);
    Ok(())
}

fn large_transfer_names_its_first_misfit_and_spoils_its_target(cx: &Context) -> Outcome {
    let (queue, mut doubles) = (cx.queue(), vec![0.5_f64; 2_500_000]);
    let mut singles = queue.zeros::<f32>(doubles.len())?;
    // This is past the largest piece, so that part of the target is written by then.
    doubles[1_100_001..].fill(-1e39);
    let phrases = ["at index 1100001"];
    assert_fails(queue.write_cast(&doubles, &mut singles), ErrorKind::Overflow, &phrases);
    assert_fails(queue.download(&singles.slice(..1)?), ErrorKind::Overflow, &["failed work wrote"]);
    let mut received = vec![0.0_f32; doubles.len()];
    assert_fails(
        queue.read_cast(&queue.upload(&doubles)?, &mut received),
        ErrorKind::Overflow,
        &phrases,
    );
    doubles.fill(0.25);
    queue.write_cast(&doubles, &mut singles)?;
    assert_same(&queue.download(&singles)?, &vec![0.25; doubles.len()]);
    Ok(())
}

fn mirrored_array_counts_from_its_own_start(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (mut x, mut m) = (queue.mirrored::<f64, f32>(6)?, queue.mirrored_matrix::<f64, f32>(2, 3)?);
    (x.host_mut()?[5], m.host_mut()?[5]) = (1.989e40, 1.989e40);
    x.update_device(queue, ..5)?;
    for refused in [x.update_device(queue, 2..), m.update_device(queue, 1.., ..)] {
        assert_fails(refused, ErrorKind::Overflow, &["`f64` at index 5", "`f32`"]);
    }
    let block = m.update_device(queue, .., 1..);
    assert_fails(block, ErrorKind::Overflow, &["rows 0..2 and columns 1..3", "index 3"]);
    Ok(())
}

fn what_fits_ends_at_the_limits_of_each_type(_: &Context) -> Outcome {
    #[track_caller]
    fn check<T: CastTo<U> + std::fmt::Debug, U: Pod>(fitting: &[T], others: &[T]) {
        for (values, fits) in [(fitting, true), (others, false)] {
            values.iter().for_each(|value| assert_eq!(value.fits(), fits, "{value:?}"));
        }
    }
    check::<i64, i32>(&[-2_147_483_648, 2_147_483_647], &[-2_147_483_649, 2_147_483_648]);
    check::<i8, u64>(&[0, 127], &[-1]);
    check::<u64, i64>(&[(1 << 63) - 1], &[1 << 63]);
    check::<u64, f32>(&[u64::MAX], &[]);
    check::<f32, u8>(&[-0.99, 255.99], &[-1.0, 256.0, f32::NAN, f32::INFINITY]);
    check::<f64, i32>(&[-2_147_483_648.9, 2_147_483_647.9], &[-2_147_483_649.0, 2_147_483_648.0]);
    check::<f32, i32>(&[-2_147_483_648.0, 2_147_483_520.0], &[-2_147_483_904.0, 2_147_483_648.0]);
    let (two_to_63, two_to_64) = (2_f64.powi(63), 2_f64.powi(64));
    check::<f64, i64>(&[-two_to_63, two_to_63.next_down()], &[(-two_to_63).next_down(), two_to_63]);
    check::<f64, u64>(&[two_to_64.next_down()], &[two_to_64, f64::NEG_INFINITY]);
    // Halfway from the largest `f32` to 2^128, a number starts to round up.
    let halfway = 2_f64.powi(128) - 2_f64.powi(103);
    check::<f64, f32>(&[halfway.next_down(), f64::INFINITY, f64::NAN], &[halfway, -halfway]);
    check::<[f64; 3], [f32; 3]>(&[[1.0, 2.0, 3.0]], &[[1.0, 2.0, 1e39]]);
    check::<Double2, Float2>(&[[1.0, 2.0].into()], &[[1e39, 2.0].into()]);
    check::<f64, half::f16>(&[65_519.9, f64::NAN], &[65_520.0]);
    check::<f32, half::f16>(&[-65_519.0], &[-65_520.0]);
    use num_complex::{Complex32, Complex64};
    check::<Complex64, Complex32>(&[Complex64::new(1.0, 2.0)], &[Complex64::new(0.0, 1e39)]);
    Ok(())
}
