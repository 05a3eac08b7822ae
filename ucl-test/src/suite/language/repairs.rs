//! Source that some driver gets wrong or refuses, unless the front end writes it in another way.

use ucl::{DeviceKind, Local, Pod, Shape, Source, Zeroable};

use super::probe::{check, probe};
use crate::{Context, Outcome, assert_same};

cases![
    each_item_has_its_own_struct_parameter,
    items_can_return_before_a_barrier,
    items_can_stay_in_a_loop_after_its_last_barrier,
    large_private_arrays_last_across_a_barrier,
    strict_math_rounds_quotients_and_roots_correctly,
    a_division_leaves_later_tests_of_its_divisor,
    work_item_functions_take_a_computed_axis,
    private_vectors_of_a_helper_are_aligned,
    local_variables_can_exceed_48_kib,
];

fn each_item_has_its_own_struct_parameter(cx: &Context) -> Outcome {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Pair {
        a: i32,
        b: [i32; 2],
    }
    let source = "
        typedef struct { int a, b[2]; } Pair;
        void raise(int *p) { ++*p; }
        int first(const Pair *p) { return p->a; }
        kernel void k(global int *o, Pair set, Pair indexed, Pair lent, Pair read) {
            int i = get_global_id(0);
            if (i == 0) set.a = 1;
            indexed.b[i % 2] += i;
            raise(lent.b);
            vstore4((int4)(set.a, indexed.b[1], lent.b[0], first(&read)), i, o);
        }";
    let (kernel, queue) = (cx.build(source)?.kernel("k")?, cx.queue());
    let (mut out, pair) = (queue.upload(&[0; 16])?, Pair { a: 10, b: [20, 30] });
    // SAFETY: each of four items writes four elements.
    unsafe { queue.launch(&kernel, Shape::exact(4).block(4), (&mut out, pair, pair, pair, pair))? };
    let expected = [[1, 30, 21, 10], [10, 31, 21, 10], [10, 30, 21, 10], [10, 33, 21, 10]];
    assert_eq!(queue.download(&out)?, expected.concat());
    Ok(())
}

fn items_can_return_before_a_barrier(cx: &Context) -> Outcome {
    let source = "
        #define WAIT barrier(CLK_LOCAL_MEM_FENCE)
        #define START local int t[8]; int l = get_local_id(0); x += 8 * get_group_id(0); \
            n -= 8 * get_group_id(0); if (l >= n) return; n = min(n, 8)
        kernel void reverse(global int *x, int n) { START; t[l] = x[l]; WAIT; x[l] = t[n - 1 - l]; }
        int total(local int *t, int l, int n, int own) {
            t[l] = own;
            for (int step = 4; step > 0; step /= 2) { WAIT; if (l < step && l + step < n) t[l] += t[l + step]; }
            WAIT;
            return t[0];
        }
        kernel void share(global int *x, int n) { START; x[l] = total(t, l, n, x[l]) - x[l]; }
        void flip(local int *t, global int *x, int l, int n) {
            if (l < n) { t[l] = x[l]; WAIT; x[l] = t[min(n, 8) - 1 - l]; } else return;
        }
        kernel void calls(global int *x, int n) {
            local int t[8];
            flip(t, x + 8 * get_group_id(0), get_local_id(0), n - 8 * get_group_id(0));
        }
        kernel void jumps(global int *x, int n) {
            local int t[8];
            int l = get_local_id(0), turn = 0;
            x += 8 * get_group_id(0), n = min(n - 8 * (int)get_group_id(0), 8);
            if (l >= n) goto end;
        again:
            t[l] = x[l];
            switch (turn) { case 1: break; default: WAIT; x[l] = t[n - 1 - l]; }
            if (turn < 9 && (WAIT, ++turn < 4)) goto again;
        end:;
        }
        kernel void knock_out(global int *x, int n) {
            START;
            t[l] = x[l];
            for (int turn = 0; turn < 20; turn++) {
                WAIT;
                int first = t[0];
                if (l > 0 && l == turn) return;
                if (first % 8 == 3) break;
                WAIT;
                x[l] += 100;
                if (l == 0) t[0]++;
            }
            if (x[l] > 0) x[l] = -x[l];
        }";
    let (program, queue) = (cx.build(source)?, cx.queue());
    let knocked_out =
        |i: i32, _| if (1..=3).contains(&(i % 8)) { i + 100 * (i % 8) } else { -i - 300 };
    type Expected = fn(i32, std::ops::Range<i32>) -> i32;
    let kernels: [(_, Expected); 5] = [
        ("reverse", |i, block| block.start + block.end - 1 - i),
        ("calls", |i, block| block.start + block.end - 1 - i),
        ("jumps", |i, block| block.start + block.end - 1 - i),
        ("share", |i, block| block.sum::<i32>() - i),
        ("knock_out", knocked_out),
    ];
    for (name, result) in kernels {
        let mut x = queue.upload(&Vec::from_iter(0..13))?;
        // SAFETY: the items from 13 on return before they touch an element.
        unsafe { queue.launch(&program.kernel(name)?, Shape::exact(24).block(8), (&mut x, 13))? };
        let expected = (0..13).map(|i| result(i, if i < 8 { 0..8 } else { 8..13 }));
        assert_eq!(queue.download(&x)?, Vec::from_iter(expected), "{name}");
    }
    Ok(())
}

fn items_can_stay_in_a_loop_after_its_last_barrier(cx: &Context) -> Outcome {
    // Sub-groups of a GPU would have to wait at a barrier that the others have left behind.
    cx.skip_unless(cx.info().kind == DeviceKind::Cpu, "only drivers for CPUs make loops of items")?;
    let source = "
        void wait_in(int turn) { if (turn < 2) barrier(CLK_LOCAL_MEM_FENCE); }
        kernel void k(global int *o) {
            local int shared[4];
            int l = get_local_id(0), turn, sum = 0;
            for (turn = 0; turn < 2 + l; turn++) wait_in(turn);
            o[l] = turn;
            for (turn = 0; turn < 5 - l; turn++) {
                if (turn == 0) shared[l] = 10 * l; else sum += turn * shared[3 - l];
                if (turn > 0) continue;
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            o[4 + l] = sum;
        }";
    let (kernel, mut out) = (cx.build(source)?.kernel("k")?, cx.queue().upload(&[0; 8])?);
    // SAFETY: each of four items writes two elements.
    unsafe { cx.queue().launch(&kernel, Shape::exact(4).block(4), (&mut out,))? };
    assert_eq!(cx.queue().download(&out)?, [2, 3, 4, 5, 10 * 30, 6 * 20, 3 * 10, 0]);
    Ok(())
}

fn large_private_arrays_last_across_a_barrier(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().kind == DeviceKind::Cpu, "a GPU would set gigabytes aside for them")?;
    let source = "
        kernel void k(global int *o) {
            int own[8192], l = get_local_id(0);
            for (int i = 0; i < 8192; i++) own[i] = i * l;
            barrier(CLK_LOCAL_MEM_FENCE);
            o[l] = own[o[l]];
        }";
    let kernel = cx.build(source)?.kernel("k")?;
    let items = kernel.resources().largest_block.min(1024);
    let mut out = cx.queue().upload(&vec![8000; items])?;
    // SAFETY: each item has one element, which is an index into its own array.
    unsafe { cx.queue().launch(&kernel, Shape::exact(items).block(items), (&mut out,))? };
    assert_same(&cx.queue().download(&out)?, &Vec::from_iter((0..).step_by(8000).take(items)));
    Ok(())
}

fn strict_math_rounds_quotients_and_roots_correctly(cx: &Context) -> Outcome {
    let text = "
        kernel void k(global float4 *x) {
            float4 v = x[get_global_id(0)];
            v.x = v.x / v.w;
            v.yz /= v.w;
            v.zw = sqrt(v.zw);
            x[get_global_id(0)] = v;
        }";
    let kernel = cx.build_source(&Source::from_text(text).strict_math())?.kernel("k")?;
    let mut random = fastrand::Rng::with_seed(7);
    let rows = Vec::from_iter((0..4096).map(|_| [(); 4].map(|()| 0.5 + 3.0 * random.f32())));
    let mut x = cx.queue().upload(rows.as_flattened())?;
    // SAFETY: each item has one row.
    unsafe { cx.queue().launch(&kernel, Shape::exact(rows.len()), (&mut x,))? };
    let exact = rows.iter().flat_map(|[x, y, z, w]| [x / w, y / w, (z / w).sqrt(), w.sqrt()]);
    assert_same(&cx.queue().download(&x)?, &Vec::from_iter(exact));
    Ok(())
}

fn a_division_leaves_later_tests_of_its_divisor(cx: &Context) -> Outcome {
    let body = "uint by = in[0]; volatile uint q = in[7] / by; put(by == 0);
                int2 v = (int2)(7, 9); v %= (int2)(in[0], in[2]); put(v.y); put(in[7] / in[2]);";
    check(cx, &[probe("by zero", body, &[1, 1, 3])])
}

fn work_item_functions_take_a_computed_axis(cx: &Context) -> Outcome {
    let source = "
        kernel void k(global ulong *o, uint axes) {
            for (uint d = 0; d < 3; d++) if (get_global_id(d) + 1 != get_global_size(d)) return;
            for (uint d = 0; d < axes; d++) {
                *o++ = get_num_groups(d); *o++ = get_group_id(d); *o++ = get_local_size(d);
                *o++ = get_local_id(d); *o++ = get_global_size(d); *o++ = get_global_id(d);
                *o++ = get_global_offset(d);
            }
        }";
    let (kernel, queue) = (cx.build(source)?.kernel("k")?, cx.queue());
    let mut out = queue.upload(&[99_u64; 28])?;
    // SAFETY: the last item writes seven elements for each of four axes.
    unsafe {
        queue.launch(&kernel, Shape::exact([10, 18, 28]).block([2, 3, 4]), (&mut out, 4_u32))?
    };
    let axis = |(groups, block)| {
        [groups, groups - 1, block, block - 1, groups * block, groups * block - 1, 0]
    };
    assert_eq!(queue.download(&out)?, [(5, 2), (6, 3), (7, 4), (1, 1)].map(axis).concat());
    Ok(())
}

fn private_vectors_of_a_helper_are_aligned(cx: &Context) -> Outcome {
    let source = "
        #define OFFSET(T) __attribute__((noinline)) int offset_##T(int x) { \
            volatile T v = x; volatile uintptr_t at = (uintptr_t)&v; return at % sizeof v; }
        OFFSET(int4) OFFSET(long8)
        kernel void k(global int *o) { volatile int x = o[0]; o[0] = offset_int4(x); o[1] = offset_long8(x); }";
    let (kernel, mut out) = (cx.build(source)?.kernel("k")?, cx.queue().upload(&[7, 7])?);
    // SAFETY: one item writes two elements.
    unsafe { cx.queue().launch(&kernel, Shape::exact(1), (&mut out,))? };
    assert_eq!(cx.queue().download(&out)?, [0, 0]);
    Ok(())
}

fn local_variables_can_exceed_48_kib(cx: &Context) -> Outcome {
    let source = Source::from_text(
        "kernel void k(global int *o, local int *const extra) {
             local char mark;
             local int s[150][100];
             int l = get_local_id(0);
             for (int i = l; i < 15000; i += 50) s[i / 100][i % 100] = i;
             extra[l] = -l;
             if (l == 0) mark = 7;
             barrier(CLK_LOCAL_MEM_FENCE);
             o[l] = s[o[l]][99 - l] + extra[49 - l] + mark;
         }
         kernel void outer(global int *o, local int *extra) {
             local int own[50];
             int l = get_local_id(0);
             own[l] = l;
             k(o, extra);
             o[l] += own[49 - l] + l - 49;
         }",
    );
    cx.skip_unless(cx.info().max_local_memory >= 61_000, "the device has too little local memory")?;
    let (program, queue) = (cx.build_source(&source)?, cx.queue());
    let rows: Vec<i32> = (0..50).map(|item| 149 * item / 49).collect();
    // OpenCL leaves it to the driver whether a kernel that is called may have such variables.
    for name in ["k", "outer"].into_iter().take(if cx.is_on("opencl") { 1 } else { 2 }) {
        let (kernel, mut out) = (program.kernel(name)?, queue.upload(&rows)?);
        // SAFETY: each item has one element of `out` and of `extra`, and the rows are below 150.
        unsafe {
            queue.launch(&kernel, Shape::exact(50).block(50), (&mut out, Local::<i32>::new(50)))?
        };
        let expected = (0..).zip(&rows).map(|(l, row)| 100 * row + 99 - l - (49 - l) + 7);
        assert_eq!(queue.download(&out)?, Vec::from_iter(expected), "{name}");
        assert!(!cx.is_on("cuda") || kernel.resources().local_memory > 60_000);
    }
    Ok(())
}
