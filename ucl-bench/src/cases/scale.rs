//! The library's own time and memory for a source of the usual size, and of 10 and 100 times that.

use anyhow::{Result, ensure};
use ucl::SavedProgram;
use ucl_lang::{Dialect, Options, Sources, Target};

use super::Bench;
use crate::measure::{Row, cpu_time};

const SIZES: [(&str, usize); 3] = [("1x", 1), ("10x", 10), ("100x", 100)];
const SAMPLES: usize = 3;

/// A way in which a source can grow: a name, the usual count, and the text before, in and after
/// the part that repeats. There, `@` is the repeat's number and `$` the next.
type Axis = (&'static str, usize, [&'static str; 3]);

const FUNCTION: &str = "void f(global float *x, int i) {\n";

const AXES: [Axis; 11] = [
    ("lines", 300, [FUNCTION, "x[@] += sin(x[i]) * @.5f;\n", "}"]),
    ("one_line", 300, [FUNCTION, "x[@] += 1; /* one more */ ", "}"]),
    ("kernels", 20, ["", "kernel void k@(global float *x) { x[get_global_id(0)] = @; }\n", ""]),
    ("functions", 100, ["int f0(int x) { return x; }", "int f$(int x) { return f@(x); }\n", ""]),
    ("macros", 200, [FUNCTION, "#define M@(v) (v + @)\nx[0] = M@(i);\n", "}"]),
    ("typedefs", 100, ["typedef float t0;", "typedef t@ t$;\n", ""]),
    ("fields", 100, ["struct S {", "float f@;\n", "};"]),
    ("parameters", 20, ["kernel void k(", "global float *const p@, ", "int n) {}"]),
    ("includes", 20, ["", "#include \"@.h\"\n", ""]),
    ("table", 1024, ["constant float t[] = {", "@.25f,\n", "};"]),
    ("string", 10_000, ["constant char s[] = \"", "x", "\";"]),
];

/// Its parts are never called, so that the binary stays the same.
const WARM: Axis = ("warm_build", 60, ["", "static int f@(int x) { return x * x + @; }\n", ""]);

fn text([before, each, after]: [&str; 3], count: usize) -> String {
    let repeat = |n: usize| each.replace('@', &n.to_string()).replace('$', &(n + 1).to_string());
    let repeats: String = (0..count).map(repeat).collect();
    format!("{before}{repeats}{after}\nkernel void last(void) {{}}\n")
}

fn sources(text: String) -> Sources {
    let mut sources = Sources::default();
    for n in 0..text.matches("#include").count() {
        let header = format!("#pragma once\n#include \"0.h\"\nint f{n}(int x) {{ return x; }}\n");
        sources.embedded.insert(format!("{n}.h").into(), header.into());
    }
    sources.embedded.insert("k.cl".into(), text.into());
    sources.roots.push("k.cl".into());
    sources
}

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (options, target, mut rows) = (Options::default(), Target::new(Dialect::Cuda), Vec::new());
    for (name, usual, parts) in AXES {
        let prepare = |times| Ok(sources(text(parts, usual * times)));
        rows.extend(measure(name, prepare, |sources| {
            let kernels = ucl_lang::translate(sources, &options, &target)?.kernels;
            Ok(kernels.last().is_some_and(|kernel| kernel.name == "last"))
        })?);
    }

    let cuda = ["", "__global__ void k@(float *x) { x[threadIdx.x] = @; }\n", ""];
    let prepare = |times| Ok(sources(text(cuda, 300 * times)));
    rows.extend(measure("cuda", prepare, |it| Ok(ucl_lang::bundle(it)?.code.contains("last")))?);

    let build = |text: &String| bench.device.program_from_text(text).build();
    let (name, usual, parts) = WARM;
    let prepare = |times| {
        let text = text(parts, usual * times);
        build(&text)?;
        Ok(text)
    };
    rows.extend(measure(name, prepare, |text| Ok(build(text)?.was_reused()))?);

    let prepare = |times| Ok(build(&text(["//", &"x".repeat(100_000), "\n"], times))?.save());
    rows.extend(measure("saved", prepare, |saved| {
        Ok(SavedProgram::from_bytes(&saved.to_bytes()?)?.native_code() == saved.native_code())
    })?);
    Ok(rows)
}

/// Rows of processor time and of added memory for each size. `work` tells if its result is right.
fn measure<I>(
    name: &str,
    prepare: impl Fn(usize) -> Result<I>,
    work: impl Fn(&I) -> Result<bool>,
) -> Result<Vec<Row>> {
    let (case, mut rows) = (format!("scale/{name}"), Vec::new());
    for (size, times) in SIZES {
        let input = prepare(times)?;
        let timed = || {
            let began = cpu_time();
            ensure!(work(&input)?, "{case} gave a wrong result at {size}");
            Ok((cpu_time() - began).as_secs_f64() * 1e3)
        };
        let (first, peak) = with_peak(timed);
        first?;
        let times = (0..SAMPLES).map(|_| timed()).collect::<Result<_>>()?;
        rows.push(Row::new(&case, size, "ms", times));
        rows.extend(peak.map(|peak| Row::new(&case, size, "MiB", vec![peak])));
    }
    rows.sort_by_key(|row| row.unit != "ms");
    Ok(rows)
}

/// Also gives the MiB by which `work` raised resident memory at most, if the system tells.
fn with_peak<T>(work: impl FnOnce() -> T) -> (T, Option<f64>) {
    let peak = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only return free memory to the system, now and from now on.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 10);
        libc::malloc_trim(0);
    }
    let before = std::fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| peak());
    (work(), before.zip(peak()).map(|(before, after)| (after - before).max(0.0) / 1024.0))
}
