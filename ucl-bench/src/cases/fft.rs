//! Unscaled Fourier transforms into another buffer, beside the portable kernel and, on CUDA, cuFFT called
//! directly. `scripts/scipy_fft.py` adds SciPy.
//!
//! A case's name has NumPy's function, the bits of a number, and the batch before the lengths.

use anyhow::{Result, ensure};
use ucl::fft::{Direction, Fft, Method, Norm};
use ucl::{DynBuffer, DynType, Pod, Scalar};

use super::Bench;
use crate::bare::{Argument, Memory};
use crate::measure::{Row, Work};
use crate::vendor::Vendor;

/// Each function with its lengths, and whether a batch fills the memory.
const PROBLEMS: &[(&str, &[usize], bool)] = &[
    ("fft", &[64], true),
    ("fft", &[1024], true),
    ("fft", &[4096], true),
    ("fft", &[1 << 16], true),
    ("fft", &[1 << 20], false),
    ("fft", &[256, 256], false),
    ("fft", &[1024, 1024], true),
    ("fft", &[128, 128, 128], true),
    ("rfft", &[1024], true),
    ("rfft", &[1024, 1024], true),
    ("rfft", &[128, 128, 128], true),
    ("irfft", &[1024, 1024], true),
    ("fft", &[1000], true),
    ("fft", &[1009], true),
];

/// The points of a batch on a GPU.
const LARGE: usize = 1 << 24;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let source = include_str!("../../kernels/vendor/fft.cu");
    let cufft = Vendor::build(&bench.device, source, &["-lcufft"])?;
    let room = || bench.bare.allocate(LARGE * size_of::<[f64; 2]>());
    let cufft = cufft.map(|cufft| anyhow::Ok((cufft, [room()?, room()?]))).transpose()?;
    let choice = Fft::new([8]).plan(&bench.queue, ucl::data_type::<f32>(), 1)?;
    eprintln!("`ucl` transforms by {choice}");
    let methods = [("ucl", Method::Best), ("portable", Method::Portable)];
    let methods = &methods[..if choice.method() == Method::Portable { 1 } else { 2 }];
    let mut rows = Vec::new();
    for &problem in PROBLEMS {
        rows.extend(compare(bench, cufft, methods, problem, |it| it as f32)?);
        if bench.device.info().fp64 {
            rows.extend(compare(bench, cufft, methods, problem, |it| it)?);
        }
    }
    Ok(rows)
}

fn compare<R: Pod + Into<f64>>(
    bench: &Bench,
    cufft: Option<(Vendor, [Memory; 2])>,
    methods: &[(&'static str, Method)],
    (name, lengths, is_batch): (&str, &[usize], bool),
    number: fn(f64) -> R,
) -> Result<Vec<Row>> {
    let (queue, bare, points) = (&bench.queue, &bench.bare, lengths.iter().product::<usize>());
    let batch = if is_batch { bench.size(LARGE, 1 << 21) / points } else { 1 };
    let (last, is_double, calls) =
        (lengths[lengths.len() - 1], size_of::<R>() == 8, bench.size(20, 1));
    // The numbers and lanes of the input and of the output, and cuFFT's type for them.
    let (whole, half) = (batch * points, batch * points / last * (last / 2 + 1));
    let (input, output, direction, kind) = match name {
        "fft" => ((2 * whole, 2), (2 * whole, 2), Direction::Forward, 0x29),
        "rfft" => ((whole, 1), (2 * half, 2), Direction::Forward, 0x2a),
        _ => ((2 * half, 2), (whole, 1), Direction::Inverse, 0x2c),
    };
    let typed = |buffer: ucl::Buffer<R>, lanes| {
        let scalar = if is_double { Scalar::F64 } else { Scalar::F32 };
        DynBuffer::from(buffer).cast(DynType::vector(scalar, lanes)?)
    };
    let download = |buffer: &DynBuffer| queue.download(&ucl::Memory::flat(buffer)?.cast::<R>()?);
    let mut random = fastrand::Rng::with_seed(1);
    let numbers: Vec<R> = (0..input.0).map(|_| number(random.f64() - 0.5)).collect();
    let (x, fft) =
        (typed(queue.upload(&numbers)?, input.1)?, Fft::new(lengths).norm(Norm::Unscaled));
    let results = methods.iter().map(|_| typed(queue.zeros(output.0)?, output.1));
    let results = results.collect::<ucl::Result<Vec<_>>>()?;
    if direction == Direction::Inverse {
        // cuFFT takes only the spectrum of a real signal.
        fft.run_dynamic(queue, direction, &x, &results[0])?;
        fft.norm(Norm::Forward).run_dynamic(queue, Direction::Forward, &results[0], &x)?;
    }

    let shape: Vec<_> = lengths.iter().map(usize::to_string).collect();
    let case = format!("{name}{}/{batch}*{}", 8 * size_of::<R>(), shape.join("x"));
    let (mut comparison, mut found) = (bench.compare(&case, Work::Quick(calls)), Vec::new());
    for (&(subject, method), result) in methods.iter().zip(&results) {
        let (fft, x) = (fft.method(method), &x);
        comparison.subject(subject, move || {
            (0..calls).try_for_each(|_| fft.run_dynamic(queue, direction, x, result))?;
            Ok(queue.finish()?)
        });
    }
    if let Some((cufft, memory)) = cufft {
        let same = download(&x)?;
        let is_inverse = usize::from(direction == Direction::Inverse);
        let plan = [is_inverse, kind + 0x40 * usize::from(is_double), batch, lengths.len()];
        let words = plan.iter().chain(lengths).chain(&[0, 0]).map(|&it| Argument::U64(it as u64));
        let arguments: Vec<_> = memory.map(Argument::Memory).into_iter().chain(words).collect();
        // SAFETY: both buffers have room for any plan. Its result is read before it spoils its input.
        unsafe {
            bare.upload(0, same.as_ptr().cast(), memory[0], size_of_val(&*same))?;
            bare.finish(0)?;
            cufft.run("transform", 1, &arguments)?;
            found.push(("cufft", bare.read::<R>(memory[1], output.0)?));
            comparison.subject("cufft", move || cufft.run("transform", calls, &arguments));
        }
    }
    let rows = comparison.run()?;

    for ((subject, _), result) in methods.iter().zip(&results) {
        found.push((subject, download(result)?));
    }
    let norm = |all: &mut dyn Iterator<Item = f64>| all.map(|it| it * it).sum::<f64>().sqrt();
    let size = norm(&mut found[0].1.iter().map(|&it| it.into()));
    for (subject, theirs) in &found {
        let error = norm(&mut theirs.iter().zip(&found[0].1).map(|(&a, &b)| a.into() - b.into()));
        let tolerance = if is_double { 1e-13 } else { 1e-5 };
        ensure!(error < tolerance * size, "{case}: `{subject}` differs from `{}`", found[0].0);
    }
    Ok(rows)
}
