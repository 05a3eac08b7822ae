//! Work that reads what the work just before it wrote, which a backend may start early.

use ucl::{Buffer, Kernel, Shape, Source, Submit};

use crate::{Context, Outcome, assert_same};

cases![
    each_kernel_of_a_queue_or_graph_sees_the_writes_before_it;
    once: kernels_that_start_early_wait_first_and_load_coherently,
];

/// Each item reads far from where its block writes, through loads that a compiler may move.
const SOURCE: &str = "
__kernel void stir(__global const uint *restrict from, __global uint *restrict to, uint mask) {
    uint i = get_global_id(0);
    to[i] = 3 * from[~i & mask] + from[from[mask] + 4099 * i & mask] + i;
}";

/// Enough that a GPU is still busy with one launch when the next arrives.
const LEN: usize = 1 << 19;
const ROUNDS: usize = 4;

fn stirred(from: &[u32]) -> Vec<u32> {
    let item = |i: usize| {
        let far = from[(from[LEN - 1] as usize + 4099 * i) % LEN];
        from[LEN - 1 - i].wrapping_mul(3).wrapping_add(far).wrapping_add(i as u32)
    };
    (0..LEN).map(item).collect()
}

/// Kernels after kernels, and now and then after a fill or a copy.
fn submit(on: &impl Submit, stir: &Kernel, [x, y]: &mut [Buffer<u32>; 2]) -> ucl::Result<()> {
    let (shape, mask) = (Shape::exact(LEN), LEN as u32 - 1);
    for round in 0..ROUNDS {
        // SAFETY: both have `LEN` elements, and the mask keeps every index below that.
        unsafe {
            on.launch(stir, shape, (&*x, &mut *y, mask))?;
            on.launch(stir, shape, (&*y, &mut *x, mask))?;
        }
        match round % 4 {
            1 => on.fill(&mut x.slice_mut(LEN / 2..)?, round as u32)?,
            3 => on.copy(&y.slice(..LEN / 2)?, &mut x.slice_mut(LEN / 2..)?)?,
            _ => {}
        }
    }
    Ok(())
}

fn expect(x: &mut Vec<u32>) {
    for round in 0..ROUNDS {
        let y = stirred(x);
        *x = stirred(&y);
        match round % 4 {
            1 => x[LEN / 2..].fill(round as u32),
            3 => x[LEN / 2..].copy_from_slice(&y[..LEN / 2]),
            _ => {}
        }
    }
}

fn each_kernel_of_a_queue_or_graph_sees_the_writes_before_it(cx: &Context) -> Outcome {
    let (stir, queue, graph) = (cx.build(SOURCE)?.kernel("stir")?, cx.queue(), cx.device().graph());
    let mut expected: Vec<u32> = (0..LEN as u32).collect();
    let mut buffers = [queue.upload(&expected)?, queue.zeros(LEN)?];
    submit(&graph, &stir, &mut buffers)?;

    submit(queue, &stir, &mut buffers)?;
    queue.replay(&graph)?;
    (0..2).for_each(|_| expect(&mut expected));
    assert_same(&queue.download(&buffers[0])?, &expected);
    Ok(())
}

/// The kernels that CUDA's backend starts early, which the last line of its PTX names. Each has to
/// wait before it touches global memory, and may load read-only from nothing but `sin`'s table.
pub(super) fn inspect_early_kernels(code: &[u8]) -> Vec<String> {
    let ptx = String::from_utf8_lossy(code);
    let symbols =
        ptx.rsplit_once("// ucl notes:").map_or("", |(_, notes)| notes).split_whitespace();
    let inspect = |symbol: &str| {
        let (_, rest) = ptx.split_once(&format!(".entry {symbol}(")).expect("it is a kernel");
        let (body, _) = rest.split_once("\n}").expect("it ends");
        let (before, after) = body.split_once("griddepcontrol.wait").expect("it waits");
        assert!(
            !["ld.global", "st.global", "atom."].iter().any(|it| before.contains(it)),
            "{body}"
        );
        let tables = after.matches("__cudart_i2opi").count();
        assert!(tables > 0 || !after.contains(".nc."), "{body}");
        symbol.trim_start_matches("ucl_kernel_").to_owned()
    };
    symbols.filter(|word| !word.contains(['+', '='])).map(inspect).collect()
}

fn kernels_that_start_early_wait_first_and_load_coherently(cx: &Context) -> Outcome {
    const MORE: &str = "
    #define KERNEL(name) __kernel void name(__global const float *restrict x, __global float *restrict y)
    #define I get_global_id(0)
    KERNEL(sine) { y[I] = sin(x[I]); }
    KERNEL(unrolled) { for (int k = 0; k < 4; k++) y[I + 256 * k] = x[I + 256 * k]; }
    KERNEL(unrolled_sine) { for (int k = 0; k < 4; k++) y[I + 256 * k] = x[I + 256 * k] * sin(x[0]); }
    __kernel void inner(__global const float *a, __global float *b) {
        __global const float *restrict x = a;
        __global float *restrict y = b;
        y[I] = x[I];
    }
    __kernel void texture(image1d_buffer_t x, __global float *y) { y[I] = read_imagef(x, (int)I).x; }";
    let source = Source::from_text([SOURCE, MORE].concat());
    cx.compile_for_cuda(&source)?;
    #[cfg(feature = "cuda")]
    {
        let early = |source: &Source, architecture| -> Outcome<Vec<String>> {
            Ok(inspect_early_kernels(ucl::compile_for_cuda(source, architecture)?.native_code()))
        };
        assert_eq!(early(&source, "compute_90")?, ["stir", "sine"]);
        assert_eq!(early(&source, "compute_80")?, [""; 0]);
        let solver = Source::from_text(include_str!("../../../kernels/cg.cl"));
        let kernels = ucl::compile_for_cuda(&solver, "compute_90")?.signatures().len();
        assert_eq!(early(&solver, "compute_90")?.len(), kernels);
    }
    Ok(())
}
