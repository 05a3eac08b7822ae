//! Kernel files written for Geryon.

use ucl::{Language, Shape, Source};

use crate::{Context, Outcome};

cases![
    a_geryon_file_runs_through_its_opencl_branch,
    a_file_that_only_uses_geryons_names_runs,
    a_cast_may_be_written_as_in_cpp,
    a_geryon_files_cuda_branch_runs_natively
];

/// How such a file defines its own names.
const DEFINITIONS: &str = r#"
#ifdef NV_KERNEL
#define __kernel extern "C" __global__
#define __global
#define __local __shared__
#define ucl_inline static __inline__ __device__
#define mul24 __mul24
#define atom_add atomicAdd
#define THREAD_ID_X threadIdx.x
#define THREAD_ID_Y threadIdx.y
#define BLOCK_ID_X blockIdx.x
#define BLOCK_ID_Y blockIdx.y
#define BLOCK_SIZE_X blockDim.x
#define BLOCK_SIZE_Y blockDim.y
#define GLOBAL_ID_X (THREAD_ID_X + BLOCK_ID_X * BLOCK_SIZE_X)
#define GLOBAL_ID_Y (THREAD_ID_Y + BLOCK_ID_Y * BLOCK_SIZE_Y)
#define GLOBAL_SIZE_X (gridDim.x * BLOCK_SIZE_X)
#define GLOBAL_SIZE_Y (gridDim.y * BLOCK_SIZE_Y)
#define MEM_THREADS 32
#define SYNC __syncthreads()
#else
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#define ucl_inline inline
#define THREAD_ID_X get_local_id(0)
#define THREAD_ID_Y get_local_id(1)
#define BLOCK_ID_X get_group_id(0)
#define BLOCK_ID_Y get_group_id(1)
#define BLOCK_SIZE_X get_local_size(0)
#define BLOCK_SIZE_Y get_local_size(1)
#define GLOBAL_ID_X get_global_id(0)
#define GLOBAL_ID_Y get_global_id(1)
#define GLOBAL_SIZE_X get_global_size(0)
#define GLOBAL_SIZE_Y get_global_size(1)
#define MEM_THREADS 16
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC __syncthreads()
#endif
"#;

/// Mirrors each block left to right, and counts the items.
const KERNEL: &str = "
#ifndef SYNC
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#endif
#if MEM_THREADS < 1
#error
#endif
ucl_inline Scalar ucl_twice(const Scalar x) { return x + x; }

__kernel void mirror(const __global Scalar *in, __global Scalar *out, __global int *count, const int on) {
  const Ordinal x = mul24(BLOCK_ID_X, BLOCK_SIZE_X) + THREAD_ID_X;
  const Ordinal y = mul24((int)BLOCK_ID_Y, BLOCK_SIZE_Y) + THREAD_ID_Y;
  if (on) {
    __local Scalar tile[2][4 + MEM_THREADS];
    tile[THREAD_ID_Y][THREAD_ID_X] = in[GLOBAL_ID_Y * GLOBAL_SIZE_X + GLOBAL_ID_X];
    SYNC;
    out[y * GLOBAL_SIZE_X + x] = ucl_twice(tile[THREAD_ID_Y][BLOCK_SIZE_X - 1 - THREAD_ID_X]);
  }
  atom_add(count, (int)GLOBAL_SIZE_Y);
}
";

fn source(definitions: &str) -> Source {
    Source::from_text([definitions, KERNEL].concat())
        .define("Scalar", "float")
        .define("Ordinal", "int")
}

fn check(cx: &Context, source: &Source) -> Outcome {
    let (width, height) = (12, 6);
    let (program, queue) = (cx.build_source(source)?, cx.queue());
    let values: Vec<f32> = (0..width * height).map(|index| index as f32).collect();
    let (input, mut output, mut count) =
        (queue.upload(&values)?, queue.upload(&values)?, queue.upload(&[0])?);
    let shape = Shape::exact([width, height]).block([4, 2]);
    // SAFETY: there is one element for each item, and the tile fits a block.
    unsafe {
        queue.launch(&program.kernel("mirror")?, shape, (&input, &mut output, &mut count, 1))?
    };
    let expected: Vec<f32> = (0..values.len()).map(|index| 2.0 * values[index ^ 3]).collect();
    assert_eq!(queue.download(&output)?, expected);
    assert_eq!(queue.download(&count)?, [(width * height * height) as i32]);
    Ok(())
}

fn a_geryon_file_runs_through_its_opencl_branch(cx: &Context) -> Outcome {
    check(cx, &source(DEFINITIONS))
}

fn a_file_that_only_uses_geryons_names_runs(cx: &Context) -> Outcome {
    check(cx, &source(""))
}

fn a_cast_may_be_written_as_in_cpp(cx: &Context) -> Outcome {
    let text = "
        typedef float real;
        __kernel void casts(__global int *out, float x) {
            int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, *last = &grid[1][2];
            __typeof__(uchar(x)) byte = 257 + int(-x);
            out[0] = byte;
            out[1] = 10 * (real(7) / 2);
            out[2] = (int(real((int)x) * 1.5f)) + unsigned(-1) / 0x40000000;
            out[3] = 4 * (float(*last) / 4);
            out[4] = ((int(*const)[3])grid)[1][0] + sizeof(int(*)[3]) + sizeof(short(x));
        }";
    let (program, queue) = (cx.build_source(&Source::from_text(text))?, cx.queue());
    let mut out = queue.zeros::<i32>(5)?;
    // SAFETY: the one item writes five elements.
    unsafe { queue.launch(&program.kernel("casts")?, Shape::exact(1), (&mut out, 2.75_f32))? };
    assert_eq!(queue.download(&out)?, [255, 35, 3 + 3, 6, 4 + 8 + 2]);
    Ok(())
}

fn a_geryon_files_cuda_branch_runs_natively(cx: &Context) -> Outcome {
    let native = source(DEFINITIONS).language(Language::Cuda).define("NV_KERNEL", 1);
    if !cx.is_on("cuda") {
        assert_eq!(cx.compile_for_cuda(&native)?.signatures()[0].name, "mirror");
    }
    crate::suite::common::needs_cpp(cx)?;
    check(cx, &native)
}
