// Reads of memory that nothing wrote.
#include "twin.h"

//: 8/8 | 8 4 | (0, 0, 0) read bins[0], which nothing wrote
kernel void histogram_never_zeroed(global const int *x, global int *y) {
    local int bins[4];
    MEND(if (L < 4) bins[L] = 0;)
    barrier(LOCAL);
    atomic_inc(&bins[x[I] % 4]); //<
    barrier(LOCAL);
    if (L < 4) y[L] = bins[L];
}

//: 4/4 | 4 | (3, 0, 0) read tile[4], which nothing wrote
kernel void halo_never_loaded(global int *x) {
    local int tile[5];
    tile[L] = x[I];
    MEND(if (L == 0) tile[4] = 0;)
    barrier(LOCAL);
    x[I] = tile[L + 1] - tile[L]; //<
}

//: 8/4 | 6 8 4 6 | (4, 0, 0) read part[2], which nothing wrote
kernel void tail_of_the_last_block(global const int *x, global int *y, local int *part, int n) {
    if (I < n) part[L] = x[I];
    MEND(else part[L] = 0;)
    barrier(LOCAL);
    y[I] = part[L] + part[(L + 2) % 4]; //<
}

//: 8/4 | 8 | (4, 0, 0) read scale, which nothing wrote
kernel void global_id_for_local(global int *x) {
    local int scale;
    if (EITHER(I, L) == 0) scale = 3;
    barrier(LOCAL);
    x[I] *= scale; //<
}

//: 4/4 | 4 4 | (1, 0, 0) read tile[1], which nothing wrote
kernel void group_copy_too_short(global const int *x, global int *y) {
    local int tile[4];
    event_t done = async_work_group_copy(tile, x, EITHER(1, 4), 0);
    wait_group_events(1, &done);
    y[I] = tile[L]; //<
}

//: 4/4 | 4 | (0, 0, 0) read sum, which nothing wrote
kernel void sum_with_no_start(global int *x) {
    int sum MEND(= 0);
    if (I == 3) sum = 1;
    for (int k = 0; k <= I; ++k) sum += k; //<
    x[I] = sum;
}

//: 4/4 | 4 | (2, 0, 0) read sign, which nothing wrote
kernel void case_forgotten(global int *x) {
    int sign;
    if (x[I] < 2) sign = -1;
    else if (EITHER(x[I] > 2, true)) sign = 1;
    x[I] = sign; //<
}

//: 4/4 | 4 | (3, 0, 0) read terms[3], which nothing wrote
kernel void private_array_half_set(global int *x) {
    int terms[4];
    for (int k = 0; k < EITHER(3, 4); ++k) terms[k] = k * k;
    x[I] = 2 * terms[x[I]]; //<
}

//: 4/4 | 4 | (0, 0, 0) read root, which nothing wrote
bool solve(int value, int *root) { return value > 0 && (*root = value / 2, true); }
kernel void result_not_given(global int *x) {
    int root;
    if (solve(x[I], &root) || EITHER(true, false)) x[I] = root + 1; //<
}

//: 4/4 | 4 | (0, 0, 0) read node, which nothing wrote
kernel void field_never_set(global int *x) {
    Node node, copy;
    node.id = I;
    MEND(node.weight = 1;)
    copy = node;
    x[I] = copy.id * copy.weight; //<
}

//: 4/4 | 4 | (0, 0, 0) read force, which nothing wrote
kernel void lane_never_set(global float *x) {
    float4 force;
    force.xyz = (float3)I;
    x[I] = EITHER(length(force), length(force.xyz)); //<
}

//: 4/4 | 0of1 | (0, 0, 0) read count[0], which nothing wrote
kernel void counter_never_zeroed(global int *count) {
    MEND(if (I == 0) *count = 0; barrier(GLOBAL);)
    atomic_inc(count); //<
}

//: 4/4 | 4 0of4 | (0, 0, 0) read y[0], which nothing wrote
kernel void added_to_garbage(global const int *x, global int *y) {
    y[I] EITHER(+=, =) x[I]; //<
}

//: 8/4 | 6of8 8 | (6, 0, 0) read x[6], which nothing wrote
kernel void upload_too_short(global const int *x, global int *y) {
    MEND(if (I < 6)) y[I] = x[I]; //<
}

//: 4/4 | 3of4 4 4 | (3, 0, 0) read from[3], which nothing wrote, and used it at THERE
kernel void index_from_garbage(global const int *from, global const int *x, global int *y) {
    const int at = from[I]; //<
    MEND(if (I < 3)) y[I] = x[at]; //>
}

//: 4/4 | 2of3 4 | (2, 0, 0) read weights[2], which nothing wrote
kernel void constants_half_set(constant int *weights, global int *y) {
    y[I] = 2 * weights[I % EITHER(3, 2)]; //<
}
