//! Kernels that run as loops over their items, beside the same kernels run item by item on fibers.

mod generate;

use ucl_core::backend::Backend;
use ucl_core::{Device, Program, Result, Settings, Shape};
use ucl_host::Host;

use crate::generate::{Generator, HELPERS};

fn open() -> Device {
    // SAFETY: this is the backend under test.
    unsafe { Device::from_backend(Host.open(0, 2).unwrap(), Settings::plain()) }
}

/// What a kernel with the generated ones' parameters leaves in `y` and `z`.
fn outputs(program: &Program, name: &str, shape: Shape, n: i32, m: u32) -> Result<[Vec<u32>; 2]> {
    let queue = program.device().default_queue()?;
    let x: Vec<u32> = (0..4096_u32).map(|i| i.wrapping_mul(2654435761) >> (i % 29)).collect();
    let (x, mut y, mut z) =
        (queue.upload(&x)?, queue.zeros::<u32>(2048)?, queue.zeros::<u32>(4096)?);
    // SAFETY: no shape here has more than 2048 items.
    unsafe { queue.launch(&program.kernel(name)?, shape, (&x, &mut y, &mut z, n, m)) }?;
    Ok([queue.download(&y)?, queue.download(&z)?])
}

/// Compares each kernel of `text` with its build for a debugger, and gives the log.
fn compare(text: &str) -> Result<String> {
    let device = open();
    let fast = device.program_from_text(text).build()?;
    let plain = device.program_from_text(text).debug().build()?;
    for signature in fast.signatures() {
        let name = &signature.name;
        for (shape, n, m) in [
            (Shape::grid(2).block(70), 100, 3),
            (Shape::grid([2, 2]).block([19, 3]), 30, 1),
            (Shape::grid([1, 1, 2]).block([4, 3, 2]), 2, 6),
            (Shape::grid(3).block(1), 0, 0),
        ] {
            let is_same = outputs(&fast, name, shape, n, m)? == outputs(&plain, name, shape, n, m)?;
            assert!(is_same, "`{name}` differs for {shape:?}, n = {n} and m = {m}:\n{text}");
        }
    }
    Ok(fast.log().into())
}

#[test]
fn generated_kernels_give_what_they_give_item_by_item() -> Result<()> {
    let setting = |name| std::env::var(name).ok().and_then(|it| it.parse::<u64>().ok());
    let (first, count) =
        (setting("PROPTEST_RNG_SEED").unwrap_or(0), setting("PROPTEST_CASES").unwrap_or(12));
    let (mut logs, mut waiting) = (String::new(), 0);
    for seed in first..first + count {
        let kernel = Generator::kernel(&format!("k{seed}"), seed);
        waiting += usize::from(kernel.contains("barrier") || kernel.contains("swap"));
        logs += &compare(&format!("{HELPERS}{kernel}"))?;
    }
    assert!(!logs.contains("one item at a time"), "{logs}");
    assert!(
        !logs.contains("on fibers") && logs.matches("runs as loops").count() == waiting,
        "{logs}"
    );
    Ok(())
}

fn kernel(body: &str) -> String {
    format!(
        "{}kernel void k(global const uint *x, global uint *y, global uint *z, int n, uint m) {{
        local uint tile[128]; int item = place(), i = get_global_id(0);
        size_t own = i + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
        tile[item] = 0; {body} }}",
        HELPERS
    )
}

#[test]
fn what_crosses_a_barrier_keeps_its_value() -> Result<()> {
    for body in [
        "int a[40]; for (int j = 0; j < 40; j++) a[j] = i * j; y[own] = swap(tile, a[m], 1) + a[i % 40];",
        "short a[3][7] = {{1, i}, {3}}; char s[20] = \"ab\"; for (int j = 0; j < m; j++) { a[j % 3][j] += swap(tile, a[0][1], j); s[i % 20]++; }
         y[own] = a[m % 3][i % 7] + a[0][1] + s[1];",
        "int a[2] = {i, i + 5}; Pair p = {i}; y[own] = a[m % 2] + p.a + p.b[0];",
        "int v = i, *p = &v; barrier(CLK_LOCAL_MEM_FENCE); *p += 2; barrier(CLK_LOCAL_MEM_FENCE); y[own] = *p;",
        "union { float f; uint u; } v = {i}; float3 w = i; bool odd = i & 1; volatile short s = i;
         barrier(CLK_LOCAL_MEM_FENCE); y[own] = v.u + w.z + odd + s;",
        "n += i; y += own; barrier(CLK_LOCAL_MEM_FENCE); *y = n;",
        "if (i >= n) return; uint v = x[i]; for (uint j = 0; j < m; j++) { v += swap(tile, v, j); if (v % 5 == 0) return; } y[own] = v;",
        "if (i >= n) return; barrier(CLK_LOCAL_MEM_FENCE); while (n == 0) barrier(CLK_LOCAL_MEM_FENCE); y[own] = 1;",
        "uint v = i; y[own] = v + swap(tile, swap(tile, i, 1), 2) * next(&v) + v;",
        "local int more; int turns = 0; do { barrier(CLK_LOCAL_MEM_FENCE); if (item == 0) more = turns < m;
         barrier(CLK_LOCAL_MEM_FENCE); y[own] += ++turns; } while (more);",
        "event_t e = async_work_group_copy(tile, x, 100, 0); wait_group_events(1, &e); y[own] = tile[99 - item];",
    ] {
        let body = format!("barrier(CLK_LOCAL_MEM_FENCE); {body}");
        let log = compare(&kernel(&body))?;
        assert!(log.contains("kernel `k` runs as loops between its barriers"), "{body}\n{log}");
    }
    Ok(())
}

#[test]
fn barriers_may_stand_under_any_control_flow() -> Result<()> {
    for body in [
        "if (item < 3) y[own] = swap(tile, i, 0);",
        "if (item >= 3) { y[own] = 5; return; } else y[own] = swap(tile, i, 0);",
        "for (int j = item; j < 5; j++) y[own] += swap(tile, j, 0);",
        "uint d = 1; do y[own] += swap(tile, i, d); while ((d *= 2) < m); while (n--) y[own] ^= swap(tile, i, n);",
        "switch (m) { case 1: y[own] = swap(tile, i, 1); default: y[own]++; break; case 6: y[own] = swap(tile, 2, 2); }",
        "for (int j = 0; j < 4; j++) { switch (m + j) { case 3: continue; case 4: y[own] += swap(tile, i, j); } y[own] *= 3; }",
        "y[own] = (m && swap(tile, i, 1)) + (n || swap(tile, i, 2)) + (m > 2 ? swap(tile, i, 3) : 7);",
        "again:; int v = swap(tile, i, 1); if (m == 2) goto out; y[own] += v; if (m--) goto again; v++; out: y[own] *= v;",
        "if (i >= n) goto end; y[own] = swap(tile, i, 0); end: y[own]++;",
    ] {
        let log = compare(&kernel(&format!("barrier(CLK_LOCAL_MEM_FENCE); {body}")))?;
        assert!(log.contains("kernel `k` runs as loops between its barriers"), "{body}\n{log}");
    }
    Ok(())
}

#[test]
fn sub_groups_may_take_different_paths() -> Result<()> {
    let body = "uint group = get_sub_group_id(), v = i;
        if (group == 1) v = sub_group_reduce_add(v); else v += sub_group_shuffle_down(v, 1);
        for (uint row = group; row < m; row += 2) {
            if (row == 2) { if (n) continue; }
            v += sub_group_scan_inclusive_max(v ^ row);
            if (row == 3) break;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (group == 0 && n == 100) return;
        y[own] = v + sub_group_any(i == 40);";
    assert!(compare(&kernel(body))?.contains("runs as loops"));
    Ok(())
}

#[test]
fn items_that_part_are_a_fault_that_names_them() -> Result<()> {
    for (body, message) in [
        ("if (i < 5) barrier(1);\nbarrier(1);", "item [0] waits at the barrier at"),
        (
            "if (i > 40) y[own] = sub_group_any(1);",
            "item [41] is at this sub-group function, but item [32] took",
        ),
        (
            "if (i > 40) return; y[own] = sub_group_any(1);",
            "item [32] is at this sub-group function, but item [41] returned",
        ),
    ] {
        let program = open().program_from_text(kernel(body)).build()?;
        let error = outputs(&program, "k", Shape::grid(1).block(70), 0, 0).unwrap_err().to_string();
        assert!(program.log().contains("runs as loops") && error.contains(message), "{error}");
    }
    Ok(())
}

#[test]
fn a_counter_may_wrap_around_for_some_items_of_a_loop() -> Result<()> {
    // The last items pass over the two values that end the loop, and stop by the second condition.
    let body = "for (uint j = i - 100, turn = 0; j < -2u; j += 13) { if (++turn > 12) break; y[own] += j; }";
    compare(&kernel(body)).map(drop)
}

#[test]
fn an_int_index_may_wrap_around_within_a_block_of_the_largest_buffers() -> Result<()> {
    let text = "kernel void k(global uchar *x, int last) {
        int at = last + 3L - get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (at >= 0) x[at] = get_global_id(0);
    }";
    let program = open().program_from_text(text).strict_math().build()?;
    let queue = program.device().default_queue()?;
    // SAFETY: only the elements that the kernel writes are read, and no other page is touched.
    let mut x = unsafe { queue.uninit::<u8>(1 << 31) }?;
    // SAFETY: the items from 3 on write the last five elements.
    unsafe { queue.launch(&program.kernel("k")?, Shape::grid(1).block(8), (&mut x, i32::MAX)) }?;
    assert_eq!(queue.download(&x.slice((1 << 31) - 5..)?)?, [7, 6, 5, 4, 3]);
    Ok(())
}

#[test]
fn large_private_arrays_leave_only_large_blocks_to_fibers() -> Result<()> {
    // Some of the compared blocks have more than 64 items, and some fewer.
    let log = compare(&kernel("int a[10000]; a[i] = i; y[own] = swap(tile, i, 1) + a[i];"))?;
    assert!(log.contains("runs on fibers, which is slow, in blocks of over 64 items"), "{log}");
    Ok(())
}

#[test]
fn the_log_says_why_a_kernel_runs_on_fibers() -> Result<()> {
    for (body, reason) in [
        (
            "switch (m) { case 0: if (n) { case 1: y[own] = swap(tile, i, 1); } }",
            "waits in a `switch` that has a `case` inside",
        ),
        (
            "for (int j = 0; j < m; j += swap(tile, 1, 1)) { while (j) { y[own]++; break; } if (j) { if (i) continue; } y[own] *= 3; }",
            "waits in the middle of an expression",
        ),
        ("if (m) goto in; if (n) { in: y[own] = swap(tile, i, 1); }", "has a `goto`"),
        ("int *p = (int[]){i, 2}; y[own] = swap(tile, i, 1) + *p;", "points to a compound literal"),
        ("int a[20000]; a[i] = i; y[own] = swap(tile, i, 1) + a[i];", "would need over 4 MiB"),
    ] {
        let log = compare(&kernel(body))?;
        assert!(
            log.contains(&format!(
                "note: kernel `k` runs on fibers, which is slow, because it {reason}"
            )),
            "{log}"
        );
    }
    Ok(())
}

#[test]
fn an_item_that_takes_a_lock_goes_on_until_it_gives_it_back() -> Result<()> {
    let locked = "while (atomic_cmpxchg(z, 0, 1)) {} uint old = y[0]; for (uint j = 0; j < m; j++) y[1] += j;
        y[0] = old + 1; atomic_xchg(z, 0);";
    for body in [locked.into(), format!("barrier(CLK_LOCAL_MEM_FENCE); {locked}")] {
        let program = open().program_from_text(kernel(&body)).build()?;
        assert_eq!(outputs(&program, "k", Shape::grid(1).block(50), 0, 4)?[0][..2], [50, 300]);
    }
    Ok(())
}

#[test]
fn local_atomics_give_the_old_values() -> Result<()> {
    let body = "local int a[10]; local float f; if (item < 10) a[item] = item == 4 ? -1 : 0; f = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(z, atomic_inc(a)); atomic_dec(a + 1); atomic_add(a + 2, i); atomic_sub(a + 3, 2); atomic_and(a + 4, ~(1 << i));
        atomic_or(a + 5, 1 << i); atomic_xor(a + 6, i + 1); atomic_min(a + 7, 3 - i); atomic_max(a + 8, i);
        atomic_add(z + 1, atomic_cmpxchg(a + 9, 0, 6)); atomic_add_float(&f, 0.5f);
        barrier(CLK_LOCAL_MEM_FENCE);
        y[i] = i < 10 ? a[i] : i == 10 ? (int)f : atomic_xchg(tile, 3);";
    let program = open().program_from_text(kernel(body)).build()?;
    let [y, z] = outputs(&program, "k", Shape::grid(1).block(12), 0, 0)?;
    assert_eq!(
        y[..12],
        [12, -12, 66, -24, -4096, 4095, 12, -8, 11, 6, 6, 0].map(|it: i32| it as u32)
    );
    assert_eq!(z[..2], [66, 66]);
    Ok(())
}

#[test]
fn private_arrays_along_a_chain_of_calls_add_up() -> Result<()> {
    let text = |length: u32, wait: &str| {
        let array = format!(
            "volatile int a[{length}]; for (int j = 0; j < {length}; j++) a[j] = v + j; {wait}"
        );
        let last = length - 1;
        format!(
            "__attribute__((noinline)) int inner(int v) {{ {array} return a[0] + a[{last}]; }}
            __attribute__((noinline)) int outer(int v) {{ {array} return inner(v + 1) + a[0] + a[{last}]; }}
            kernel void k(global const uint *x, global uint *y, global uint *z, int n, uint m) {{
                int v = get_global_id(0); {array} y[v] = outer(v + 1) + a[0] + a[{last}]; }}"
        )
    };
    for wait in ["barrier(CLK_LOCAL_MEM_FENCE);", ""] {
        let error = open().program_from_text(text(100_000, wait)).build().unwrap_err().to_string();
        assert!(
            error.contains("bytes of private memory, and the host's limit is 524288"),
            "{error}"
        );
        let program = open().program_from_text(text(43_000, wait)).debug().build()?;
        let expected = [0, 1, 2, 3].map(|v| 6 * v + 6 + 3 * 42_999);
        assert_eq!(outputs(&program, "k", Shape::grid(1).block(4), 0, 0)?[0][..4], expected);
    }
    Ok(())
}

#[test]
fn helpers_that_double_at_each_level_are_not_all_inlined() -> Result<()> {
    let level = |n| format!("uint f{n}(uint v) {{ return f{0}(v) * 3 + f{0}(v ^ {n}); }}\n", n - 1);
    let text = format!(
        "uint f0(uint v) {{ return v * v + 1; }}\n{}",
        (1..=14).map(level).collect::<String>()
    );
    let program = open().program_from_text(&(text + &kernel("y[own] = f14(i);"))).build()?;
    fn expected(level: u32, v: u32) -> u32 {
        let Some(below) = level.checked_sub(1) else { return v * v + 1 };
        expected(below, v).wrapping_mul(3).wrapping_add(expected(below, v ^ level))
    }
    assert_eq!(
        outputs(&program, "k", Shape::grid(1).block(3), 0, 0)?[0][..3],
        [0, 1, 2].map(|v| expected(14, v))
    );
    let bytes = program.save().native_code().len();
    assert!(bytes < 130_000, "16,384 copies of a helper would explain {bytes} bytes");
    Ok(())
}
