//! Fourier transforms.

mod sums;

use num_complex::Complex32;
use sums::{Shape, Trial};
use ucl::fft::{Direction, Fft, Method, Norm};
use ucl::vector::Float2;
use ucl::{
    DeviceKind, DynBuffer, DynType, Error, ErrorKind, Queue, Scalar, Submit, Trace, data_type,
};

use super::rules::rig::bare;
use crate::environment::words;
use crate::wrap::{Call, Recording};
use crate::{Context, Outcome, assert_fails};

cases![
    library_agrees_with_plain_sums,
    portable_kernel_agrees_with_plain_sums,
    kernels_for_gpus_are_right_with_little_local_memory,
    each_norm_scales_as_in_numpy,
    ignored_imaginary_parts_may_be_anything,
    graph_transforms_what_each_replay_finds,
    matrices_with_gaps_and_unaligned_views_are_taken,
    queues_share_no_work_area,
    later_calls_neither_plan_nor_allocate,
    plan_and_profile_tell_the_method,
    missing_cufft_is_told,
    spoiled_input_spoils_the_output_until_a_good_one_replaces_it,
    misuse_is_refused,
];

/// Each radix alone and with others, primes, and ones in every place.
#[rustfmt::skip]
const SMALL: &[Shape] = &[
    (&[1], 3), (&[2], 1), (&[3], 70), (&[4], 5), (&[8], 33), (&[14], 2), (&[15], 1), (&[16], 19), (&[17], 3),
    (&[64], 5), (&[143], 2), (&[202], 3), (&[360], 1), (&[1024], 2), (&[2, 2], 1), (&[6, 10], 3), (&[19, 7], 2),
    (&[32, 64], 1), (&[5, 1], 2), (&[1, 12], 2), (&[3, 4, 5], 2), (&[4, 17, 6], 1), (&[6, 1, 8], 2), (&[8, 8, 8], 1),
];

/// Rows and columns that take several passes.
const LONG: &[Shape] = &[(&[4096], 3), (&[1 << 15], 1), (&[10_007], 1), (&[6000, 3], 1)];

#[rustfmt::skip]
const FOR_GPUS: &[Shape] = &[
    (&[8192], 2), (&[16_384], 1), (&[256], 1000), (&[1 << 17], 2), (&[100_000], 1), (&[512, 512], 1), (&[2048, 20], 1),
    (&[64, 64, 64], 1),
];

fn scalars(queue: &Queue) -> impl Iterator<Item = Scalar> {
    [Scalar::F32, Scalar::F64].into_iter().take(1 + usize::from(queue.device().info().fp64))
}

fn has_library(cx: &Context) -> Outcome<bool> {
    let plan = Fft::new([8]).method(Method::Library).plan(cx.queue(), data_type::<f32>(), 1);
    let is_required = cx.is_on("host")
        || (cx.is_on("cuda") && words("UCL_TEST_REQUIRE").contains(&"cufft".into()));
    match plan {
        Err(it)
            if !is_required
                && [ErrorKind::Unavailable, ErrorKind::Unsupported].contains(&it.kind()) =>
        {
            Ok(false)
        }
        plan => Ok(plan.map(|_| true)?),
    }
}

/// The device's library if it has one, and the portable kernel.
fn methods(cx: &Context) -> Outcome<Vec<Method>> {
    Ok(has_library(cx)?.then_some(Method::Library).into_iter().chain([Method::Portable]).collect())
}

fn check_all_shapes(cx: &Context, method: Method) -> Outcome {
    for scalar in scalars(cx.queue()) {
        let trial = Trial { queue: cx.queue(), method, scalar };
        trial.check(SMALL)?;
        // The sums take long, and a CPU runs the same code for both types.
        if cx.info().kind == DeviceKind::Gpu {
            trial.check(&[LONG, FOR_GPUS].concat())?;
        } else if scalar == Scalar::F64 {
            trial.check(LONG)?;
        }
    }
    Ok(())
}

fn library_agrees_with_plain_sums(cx: &Context) -> Outcome {
    cx.skip_unless(has_library(cx)?, "the backend has no library for transforms")?;
    check_all_shapes(cx, Method::Best)?;
    // The host's threads share the rows and the columns of this.
    Trial { queue: cx.queue(), method: Method::Library, scalar: Scalar::F32 }
        .check(&[(&[50, 700], 2)])
}

fn portable_kernel_agrees_with_plain_sums(cx: &Context) -> Outcome {
    check_all_shapes(cx, Method::Portable)
}

/// With so little, short lines take two and three passes. The host and Oclgrind also look for races.
fn kernels_for_gpus_are_right_with_little_local_memory(cx: &Context) -> Outcome {
    let is_fit = cx.is_on("host")
        || cx.info().kind == DeviceKind::Gpu
        || cx.info().name.contains("Oclgrind");
    cx.skip_unless(is_fit, "the driver would compile again for each size of block")?;
    let small = Recording::restricted(&bare(cx), |info| {
        (info.kind, info.max_local_memory, info.compute_units) = (DeviceKind::Gpu, 1536, 1);
        (info.max_block[0], info.fp64) = (32, false);
    });
    let queue = &small.bare().device(cx.settings().checking(cx.is_on("host"))).queue()?;
    let shapes: &[Shape] = &[(&[32], 5), (&[120], 2), (&[512], 1), (&[19], 2), (&[24, 6], 1)];
    Trial { queue, method: Method::Portable, scalar: Scalar::F32 }.check(shapes)?;
    let plan = Fft::new([8]).plan(queue, data_type::<f64>(), 1);
    assert_fails(plan, ErrorKind::Unsupported, &["has no `double`; use `f32`"]);
    Ok(())
}

const SIGNAL: [f32; 4] = [1.0, 2.0, 3.0, 4.0];
const SPECTRUM: [[f32; 2]; 3] = [[10.0, 0.0], [-2.0, 2.0], [-2.0, 0.0]];

fn each_norm_scales_as_in_numpy(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (signal, spectrum) = (queue.upload(&SIGNAL)?, queue.upload(&SPECTRUM)?);
    let (mut modes, mut back) = (queue.zeros::<[f32; 2]>(3)?, queue.zeros::<f32>(4)?);
    let norms = [
        (Norm::Backward, 1.0, 1.0),
        (Norm::Ortho, 0.5, 2.0),
        (Norm::Forward, 0.25, 4.0),
        (Norm::Unscaled, 1.0, 4.0),
    ];
    for method in methods(cx)? {
        for (norm, forward, inverse) in norms {
            let fft = Fft::new([4]).norm(norm).method(method);
            fft.forward(queue, &signal, &mut modes)?;
            assert_near(queue.download(&modes)?.as_flattened(), SPECTRUM.as_flattened(), forward);
            fft.inverse(queue, &spectrum, &mut back)?;
            assert_near(&queue.download(&back)?, &SIGNAL, inverse);
        }
    }
    Ok(())
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f32], factor: f32) {
    let is_near = found.iter().zip(expected).all(|(found, it)| (found - factor * it).abs() < 1e-4);
    assert!(
        is_near && found.len() == expected.len(),
        "{found:?} is not {factor} times {expected:?}"
    );
}

fn ignored_imaginary_parts_may_be_anything(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let even = queue.upload(&[[10.0, f32::NAN], [-2.0, 2.0], [-2.0, f32::INFINITY]])?;
    let odd = queue.upload(&[[6.0, f32::NAN], [-1.5, 0.75_f32.sqrt()]])?;
    for method in methods(cx)? {
        for (len, spectrum) in [(4, &even), (3, &odd)] {
            let mut signal = queue.zeros::<f32>(len)?;
            Fft::new([len]).method(method).inverse(queue, spectrum, &mut signal)?;
            assert_near(&queue.download(&signal)?, &SIGNAL[..len], 1.0);
        }
    }
    Ok(())
}

/// The length is one that needs a work area.
fn graph_transforms_what_each_replay_finds(cx: &Context) -> Outcome {
    const LEN: usize = 262;
    let (queue, fft) = (cx.queue(), Fft::new([LEN]).norm(Norm::Ortho));
    let mut x = queue.zeros::<Complex32>(LEN)?;
    for method in methods(cx)? {
        // Two forward transforms reverse a signal.
        let (graph, mut between) = (cx.device().graph(), queue.zeros::<Float2>(LEN)?);
        fft.method(method).forward(&graph, &x, &mut between)?;
        fft.method(method).in_place(&graph, Direction::Forward, &mut between)?;
        graph.copy(&between.view().cast::<Complex32>()?, &mut x)?;
        drop(between);
        for step in [1.0, -0.5] {
            let at = |i: usize| Complex32::new(step * (i % 7) as f32, (i % 3) as f32);
            queue.write(&(0..LEN).map(at).collect::<Vec<_>>(), &mut x)?;
            queue.replay(&graph)?;
            let reversed: Vec<_> = (0..LEN).map(|i| at((LEN - i) % LEN)).collect();
            assert_near(
                bytemuck::cast_slice(&queue.download(&x)?),
                bytemuck::cast_slice(&reversed),
                1.0,
            );
        }
        // The plans outlive the graph until this is done.
        queue.replay(&graph)?;
    }
    Ok(queue.finish()?)
}

fn matrices_with_gaps_and_unaligned_views_are_taken(cx: &Context) -> Outcome {
    let queue = cx.queue();
    for method in methods(cx)? {
        let fft = Fft::new([4]).method(method);
        let (mut grid, mut modes) = (queue.matrix::<f32>(4, 6)?, queue.matrix::<[f32; 2]>(2, 5)?);
        queue.write(&[SIGNAL, SIGNAL].concat(), &mut grid.block_mut(1..3, 1..5)?)?;
        queue.fill(&mut modes, [7.0, 7.0])?;
        fft.forward(queue, &grid.block(1..3, 1..5)?, &mut modes.block_mut(.., 1..4)?)?;
        let row = [&[[7.0, 7.0]], &SPECTRUM[..], &[[7.0, 7.0]]].concat();
        assert_near(queue.download(&modes)?.as_flattened(), row.repeat(2).as_flattened(), 1.0);

        let mut line = queue.zeros::<f32>(6)?;
        fft.inverse(queue, &modes.block(..1, 1..4)?, &mut line.slice_mut(1..5)?)?;
        assert_near(&queue.download(&line)?, &[0.0, 1.0, 2.0, 3.0, 4.0, 0.0], 1.0);
        let mut pairs = line.slice_mut(1..5)?.cast::<[f32; 2]>()?;
        Fft::new([2]).method(method).in_place(queue, Direction::Forward, &mut pairs)?;
        assert_near(&queue.download(&line)?, &[0.0, 4.0, 6.0, -2.0, -2.0, 0.0], 1.0);
    }
    Ok(())
}

fn queues_share_no_work_area(cx: &Context) -> Outcome {
    let (fft, queues) = (Fft::new([3, 131]), [cx.device().queue()?, cx.device().queue()?]);
    let mut all = Vec::new();
    for (value, queue) in [1.0, 2.0].into_iter().zip(&queues) {
        all.push((queue, value, queue.upload(&[[value, 0.0_f32]; 393])?));
    }
    for direction in [Direction::Forward, Direction::Inverse].repeat(3) {
        all.iter_mut().try_for_each(|(queue, _, x)| fft.in_place(*queue, direction, x))?;
    }
    for (_, value, x) in &all {
        assert_near(cx.queue().download(x)?.as_flattened(), &[1.0, 0.0].repeat(393), *value);
    }
    Ok(())
}

fn later_calls_neither_plan_nor_allocate(cx: &Context) -> Outcome {
    let recording = Recording::new(&bare(cx));
    let queue = recording.bare().device(cx.settings()).queue()?;
    let (mut signal, mut modes) = (queue.zeros::<f32>(6 * 34)?, queue.zeros::<Float2>(6 * 18)?);
    for method in methods(cx)? {
        let fft = Fft::new([6, 34]).method(method);
        let mut step = || {
            fft.forward(&queue, &signal, &mut modes)?;
            fft.inverse(&queue, &modes, &mut signal)
        };
        step()?;
        let (stepped, calls) = recording.calls_during(step);
        stepped?;
        assert!(
            !calls.is_empty()
                && calls.iter().all(|it| [Call::Launch, Call::Part].contains(&it.call)),
            "{calls:?}"
        );
    }
    if has_library(cx)? {
        let (other, fft) = (queue.device().queue()?, Fft::new([6, 34]));
        let (plan, calls) = recording.calls_during(|| fft.plan(&other, data_type::<f32>(), 1));
        assert!(plan.is_ok() && calls.iter().all(|it| it.call != Call::Load), "{calls:?}");
    }
    Ok(())
}

fn plan_and_profile_tell_the_method(cx: &Context) -> Outcome {
    let trace = Trace::new();
    let (queue, fft) = (cx.open(cx.settings().trace(trace.clone())).queue()?, Fft::new([4]));
    let choice = fft.plan(&queue, data_type::<f32>(), 1)?;
    let (method, text, name) = match has_library(cx)? {
        true if cx.is_on("cuda") => (Method::Library, "cuFFT", "cuFFT"),
        true => (Method::Library, "rustfft", "rustfft"),
        false => (Method::Portable, "portable kernel; ", "fft_pass"),
    };
    assert!(choice.method() == method && choice.to_string().starts_with(text), "{choice}");
    fft.forward(&queue, &queue.upload(&SIGNAL)?, &mut queue.zeros::<Float2>(3)?)?;
    queue.finish()?;
    let profile = trace.profile().to_string();
    assert!(profile.contains(name), "{profile}");
    let forced = fft.method(Method::Portable).plan(&queue, data_type::<f32>(), 1)?;
    assert_eq!((forced.method(), &*forced.to_string()), (Method::Portable, "portable kernel"));
    Ok(())
}

fn missing_cufft_is_told(cx: &Context) -> Outcome {
    cx.only_on("cuda")?;
    let plan = |method| Fft::new([4]).method(method).plan(cx.queue(), data_type::<f32>(), 1);
    match cx.role() {
        Some("absent") => {
            _ = assert_fails(plan(Method::Best), ErrorKind::Invalid, &["UCL_CUFFT is"])
        }
        Some(_) => {
            let choice = plan(Method::Best)?;
            assert!(
                choice.method() == Method::Portable
                    && choice.to_string().contains("cannot be loaded")
            );
            assert_fails(plan(Method::Library), ErrorKind::Unavailable, &["cannot be loaded"]);
        }
        None => {
            cx.subprocess("absent").env("UCL_CUFFT", cx.folder().join("absent")).run()?;
            cx.subprocess("broken").env("UCL_CUFFT", cx.write("broken", "no library")?).run()?;
        }
    }
    Ok(())
}

fn spoiled_input_spoils_the_output_until_a_good_one_replaces_it(cx: &Context) -> Outcome {
    let queue = cx.queue();
    for method in methods(cx)? {
        let (fft, graph) = (Fft::new([4]).method(method), cx.device().graph());
        let (mut spectrum, mut signal) = (queue.upload(&SPECTRUM)?, queue.zeros::<f32>(4)?);
        fft.inverse(&graph, &spectrum, &mut signal)?;
        for is_replayed in [false, true] {
            let mut run = |spectrum: &ucl::Buffer<_>| {
                let run = if is_replayed {
                    queue.replay(&graph)
                } else {
                    fft.inverse(queue, spectrum, &mut signal)
                };
                run.and_then(|()| queue.download(&signal))
            };
            queue.fail_if_set(
                &queue.upload(&[1_u32])?,
                &mut spectrum,
                Error::user("it diverged"),
            )?;
            assert_fails(queue.finish(), ErrorKind::User, &[]);
            assert_fails(run(&spectrum), ErrorKind::User, &["it diverged"]);
            queue.write(&SPECTRUM, &mut spectrum)?;
            assert_near(&run(&spectrum)?, &SIGNAL, 1.0);
        }
    }
    Ok(())
}

fn misuse_is_refused(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (mut reals, mut pairs) = (queue.zeros::<f32>(24)?, queue.zeros::<[f32; 2]>(24)?);
    let refused = |result, phrase| drop(assert_fails(result, ErrorKind::Invalid, &["fft", phrase]));
    let mut in_place =
        |lengths: &[usize]| Fft::new(lengths).in_place(queue, Direction::Forward, &mut pairs);
    refused(in_place(&[]), "1 to 3 lengths, not 0");
    refused(in_place(&[2, 2, 2, 3]), "1 to 3 lengths, not 4");
    refused(in_place(&[4, 0]), "a length is 0");
    refused(in_place(&[usize::MAX, 2]), "at most");
    refused(in_place(&[5]), "has 24 elements, but each transform of [5] takes 5");

    let fft = Fft::new([4, 6]);
    refused(
        fft.forward(queue, &reals, &mut pairs),
        "output has 24 elements, but each transform of [4, 6] takes 16",
    );
    refused(
        Fft::new([6]).forward(queue, &reals, &mut pairs),
        "input holds 4 transforms of [6], but the output holds 6",
    );
    refused(fft.forward(queue, &pairs, &mut reals), "output has to hold complex numbers of `f32`");
    refused(fft.forward(queue, &queue.zeros::<f64>(24)?, &mut pairs), "complex numbers of `f64`");
    refused(
        fft.forward(queue, &queue.zeros::<i32>(24)?, &mut pairs),
        "input has to hold `f32`, `f64`",
    );
    refused(fft.in_place(queue, Direction::Inverse, &mut reals), "input has to hold complex");
    refused(fft.forward(queue, &queue.matrix::<Float2>(6, 4)?, &mut pairs), "rows of 4");
    assert_fails(
        fft.plan(queue, data_type::<f32>(), usize::MAX),
        ErrorKind::OutOfMemory,
        &["that large"],
    );
    let other = cx.open(cx.settings()).queue()?.zeros::<Float2>(24)?;
    for method in methods(cx)? {
        let error = fft.method(method).forward(queue, &other, &mut pairs).unwrap_err();
        assert!(error.to_string().contains("another device"), "{error}");
        let error = fft
            .method(method)
            .forward(queue, &queue.pinned::<Float2>(24)?, &mut pairs)
            .unwrap_err();
        assert!(error.to_string().contains("pinned"), "{error}");
    }

    fft.forward(queue, &reals.slice(..0)?, &mut pairs.slice_mut(..0)?)?;
    let all = DynBuffer::from(pairs);
    let (front, back) = (all.slice(..6)?, all.slice(3..9)?);
    refused(Fft::new([6]).run_dynamic(queue, Direction::Forward, &front, &back), "overlaps");
    let reals = front.cast(DynType::scalar(Scalar::F32))?.slice(..10)?;
    refused(Fft::new([10]).run_dynamic(queue, Direction::Forward, &reals, &front), "overlaps");
    Ok(())
}
