//! OpenCL C 2.0's generic pointers, also where the driver has none.

use ucl::{ErrorKind, Shape, Source};

use crate::suite::common::launch;
use crate::{Context, Outcome, assert_fails};

cases![pointers_lead_into_any_space, generic_pointers_keep_their_bounds];

const KERNELS: &str = "
    typedef struct { int *cell; int step; } Cursor;
    int *after(int *cell) { return cell + 1; }
    void add(generic int *to, const int *from) { *to += *from; }
    void point(int **pointer, int *to) { *pointer = after(to); }
    void bump(int *cell) { atomic_add(cell, 100); }
    int kind(void *any) { return (to_global(any) != NULL) + 2 * !!to_local(any) + 4 * (to_private(any) == any); }
    float split(float x, float *whole) { return modf(x, whole); }

    kernel void spaces(global int *x, int at) {
        local int tile[2];
        int own[2] = {10, 20}, *second = NULL;
        tile[0] = 1, tile[1] = 2;
        point(&second, tile);
        add(x, second);
        add(after(x), &own[at]);
        add(own, x);
        bump(second), bump(x + 2);
        Cursor cursor = {own, 1};
        float whole;
        x[3] = *second + cursor.cell[0] + (int)(4 * split(2.25f, &whole) + whole);
        x[4] = kind(x) + 10 * kind(tile) + 100 * kind(own);
        x[5] = (second == x) + 2 * (second == tile + 1) + 4 * (get_fence(second) == CLK_LOCAL_MEM_FENCE);
        *(global int *)after(x + 5) = 7;
    }";

fn source() -> Source {
    Source::from_text(KERNELS).option("-cl-std=CL2.0")
}

fn pointers_lead_into_any_space(cx: &Context) -> Outcome {
    let (spaces, mut x) =
        (cx.build_source(&source())?.kernel("spaces")?, cx.queue().zeros::<i32>(7)?);
    launch!(cx.queue(), spaces, Shape::grid(1).block(1), (&mut x, 1))?;
    assert_eq!(cx.queue().download(&x)?, [2, 20, 100, 102 + 12 + 3, 421, 6, 7]);
    Ok(())
}

fn generic_pointers_keep_their_bounds(cx: &Context) -> Outcome {
    let spaces = cx.build_source(&source().checked())?.kernel("spaces")?;
    launch!(cx.queue(), spaces, Shape::grid(1).block(1), (&mut cx.queue().zeros::<i32>(7)?, 2))?;
    assert_fails(
        cx.queue().finish(),
        ErrorKind::Check,
        &[":4:", "read own[2], which has 2 elements"],
    );
    Ok(())
}
