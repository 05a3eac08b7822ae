// Accesses outside a buffer, a view or an array.
#include "twin.h"

//: 8/4 | 8 8 | (7, 0, 0) read x[8], which has 8 elements
kernel void right_neighbour(global const int *x, global int *y) {
    y[I] = x[EITHER(I + 1, min(I + 1, 7))] - x[I]; //<
}

//: 8/4 | 8 8 | (0, 0, 0) read x[-1]
kernel void left_neighbour(global const int *x, global int *y) {
    y[I] = x[I] - x[EITHER(I - 1, max(I - 1, 0))]; //<
}

//: 8/4 | 6 6 | (6, 0, 0) wrote y[6], which has 6 elements
kernel void tail_guard(global int *y, int n) {
    if (EITHER(I <= n, I < n)) y[I] = 1; //<
}

//: 200/50 | 3 200 3 | (3, 0, 0) read x[3], which has 3 elements
kernel void short_input(global const int *x, global int *y, int n) {
    MEND(if (I < n)) y[I] = x[I]; //<
}

//: 4/4 | 4 | (0, 0, 0) wrote y[4294967295]
kernel void unsigned_wrap(global int *y) {
    uint i = I;
    MEND(if (i > 0)) y[i - 1] = 1; //<
}

//: 4/4 | 1024 100000 | (1, 0, 0) wrote y[100000], which has 1024 elements
kernel void far_write(global int *y, int pitch) {
    y[EITHER(I * pitch, I)] = 1; //<
}

//: 8/4 | 8 7 8 | (7, 0, 0) read x[7], which has 7 elements
kernel void gather(global const int *from, global const int *x, global int *y) {
    y[I] = x[EITHER(from[I], from[I] % 7)]; //<
}

//: 4,2/2,2 | 8 4 2 | (2, 0, 0) wrote y[8]
kernel void swapped_axes(global int *y, int width, int height) {
    y[I * EITHER(width, height) + get_global_id(1)] = 1; //<
}

//: 4/4 | 16[4..8] 4 | (3, 0, 0) read x[4], which has 4 elements
kernel void past_a_view(global const int *x, global int *y) {
    y[I] = x[EITHER(I + 1, I)]; //<
}

//: 4/4 | 16[4..8] | (0, 0, 0) wrote y[-1]
kernel void before_a_view(global int *y) {
    y[EITHER(I - 1, I)] = 1; //<
}

//: 4/4 | 4 4 4 | (0, 0, 0) read x[4]
kernel void walking_pointer(global const int *x, global int *y, int n) {
    int sum = 0;
    for (global const int *p = x; EITHER(p <= x + n, p < x + n);) sum += *p++; //<
    y[I] = sum;
}

//: 8/4 | 8 4 8 | (5, 0, 0) read b[5], which has 4 elements
kernel void chosen_pointer(global const int *a, global const int *b, global int *y) {
    global const int *p = I % 2 ? b : a;
    y[I] = p[EITHER(I, I / 2)]; //<
}

//: 4/4 | 8 4 | (3, 0, 0) read x[8]
int third(global const int *row) { return row[EITHER(2, 1)]; } //<
int twice_third(global const int *row) { return 2 * third(row); }
kernel void through_helpers(global const int *x, global int *y) { y[I] = twice_third(x + 2 * I); }

//: 4/4 | 8 | (3, 0, 0) wrote y[8]
global int *row_of(global int *all, int row) { return all + 2 * row; }
kernel void returned_pointer(global int *y) {
    *row_of(y, EITHER(I + 1, I)) = 1; //<
}

//: 4/4 | 4 8 | (3, 0, 0) read x[4], which has 4 elements
typedef struct { global const int *from; global int *to; } Ends;
kernel void pointer_in_a_struct(global const int *x, global int *y) {
    Ends ends = {x, y}, *both = &ends;
    both->to[I] = both->from[EITHER(I + 1, I)]; //<
}

//: 4/4 | 6 | (3, 0, 0) wrote y[6]
kernel void cast_to_wider(global int *y) {
    MEND(if (I < 3)) ((global long *)y)[I] = 1; //<
}

//: 4/4 | 4 4 | (3, 0, 0) read x[4]
kernel void through_an_integer(global const int *x, global int *y) {
    y[I] = *(global const int *)((size_t)x + 4 * EITHER((I + 1), I)); //<
}

//: 4/4 | 3 | (3, 0, 0) wrote nodes[3]
kernel void field_past_the_end(global Node *nodes) {
    MEND(if (I < 3)) nodes[I].weight = 1; //<
}

//: 4/4 | 4 4 | (3, 0, 0) read nodes[0].links[3], which has 3 elements
kernel void array_in_a_struct(global const Node *nodes, global int *y) {
    y[I] = nodes[0].links[EITHER(I, I % 3)]; //<
}

//: 4/4 | 14 4 | (3, 0, 0) read x[14], which has 14 elements
kernel void vload_tail(global const int *x, global int4 *y) {
    MEND(if (4 * I + 4 <= 14)) y[I] = vload4(I, x); //<
}

//: 4/4 | 9 | (3, 0, 0) wrote y[9], which has 9 elements
kernel void vstore_tail(global int *y) {
    MEND(if (I < 3)) vstore3((int3)I, I, y); //<
}

//: 4/4 | 2 | (2, 0, 0) wrote y[2]
kernel void half_tail(global ushort *y) {
    MEND(if (I < 2)) vstore_half(1.0f, I, (global half *)y); //<
}

//: 8/4 | 8 4 | (4, 0, 0) wrote bins[4], which has 4 elements
kernel void atomic_bin(global const int *x, global int *bins) {
    atomic_inc(&bins[EITHER(x[I], x[I] % 4)]); //<
}

//: 4/4 | 4 3 | (3, 0, 0) wrote cosines[3]
kernel void second_result(global float *sines, global float *cosines) {
    MEND(if (I < 3)) sines[I] = sincos((float)I, cosines + I); //<
}

//: 8/4 | 6 8 | (4, 0, 0) read x[6], which has 6 elements
kernel void group_copy_source(global const int *x, global int *y) {
    local int tile[4];
    const int first = EITHER(I - L, min(I - L, 2));
    event_t done = async_work_group_copy(tile, x + first, 4, 0); //<
    wait_group_events(1, &done);
    y[I] = first;
}

//: 4/4 | 8 4 | (0, 0, 0) wrote tile[4], which has 4 elements
kernel void group_copy_target(global const int *x, global int *y) {
    local int tile[4];
    event_t done = async_work_group_copy(tile, x, EITHER(8, 4), 0); //<
    wait_group_events(1, &done);
    y[I] = tile[L];
}

//: 4/4 | 9 | (0, 0, 0) wrote y[9], which has 9 elements
kernel void strided_group_copy(global int *y) {
    local int tile[4];
    tile[L] = I;
    barrier(LOCAL);
    event_t done = async_work_group_strided_copy(y, tile, 4, EITHER(3, 2), 0); //<
    wait_group_events(1, &done);
}

//: 4/4 | 3 4 | (3, 0, 0) read weights[3], which has 3 elements
kernel void constant_argument(constant int *weights, global int *y) {
    y[I] = weights[EITHER(I, I % 3)]; //<
}

//: 8/4 | 8 | (5, 0, 0) read primes[5], which has 5 elements
constant int primes[] = {2, 3, 5, 7, 11};
kernel void constant_table(global int *y) {
    y[I] = primes[EITHER(I, I % 5)]; //<
}

//: 8/8 | 8 | (7, 0, 0) wrote tile[8], which has 8 elements
kernel void local_halo(global int *y) {
    local int tile[EITHER(8, 9)];
    tile[L + 1] = I; //<
    barrier(LOCAL);
    y[I] = tile[max(L, 1)];
}

//: 8/8 | 8 4 | (4, 0, 0) wrote tile[4], which has 4 elements
kernel void local_argument(global int *y, local int *tile) {
    MEND(if (L < 4)) tile[L] = I; //<
    barrier(LOCAL);
    y[I] = tile[L % 4];
}

//: 4/4 | 4 | (3, 0, 0) read first[4], which has 4 elements
kernel void into_the_next_local(global int *y) {
    local int first[4], second[4];
    first[L] = I, second[L] = -I;
    barrier(LOCAL);
    y[I] = first[EITHER(L + 1, (L + 1) % 4)] + second[3 - L]; //<
}

//: 4,2/4,2 | 4 | (3, 0, 0) read tile[0][4], which has 4 elements
kernel void into_the_next_row(global int *y) {
    local int tile[2][4];
    tile[get_local_id(1)][L] = I;
    barrier(LOCAL);
    if (get_local_id(1) == 0) y[I] = tile[0][EITHER(L + 1, (L + 1) % 4)]; //<
}

//: 8/8 | 8 4 | (4, 0, 0) wrote bins[4], which has 4 elements
kernel void local_histogram(global const int *x, global int *y) {
    local int bins[4];
    if (L < 4) bins[L] = 0;
    barrier(LOCAL);
    atomic_inc(&bins[EITHER(x[I], x[I] % 4)]); //<
    barrier(LOCAL);
    if (L < 4) y[L] = bins[L];
}

//: 8/4 | 8 8 | (4, 0, 0) read terms[4], which has 4 elements
kernel void private_read(global const int *x, global int *y) {
    int terms[4] = {x[0], x[1], x[2], x[3]};
    y[I] = terms[EITHER(x[I], x[I] % 4)]; //<
}

//: 8/4 | 8 | (4, 0, 0) wrote stack[4], which has 4 elements
void push(int *onto, int depth) { onto[depth] = depth; } //<
kernel void private_through_a_helper(global int *y) {
    int stack[4] = {0};
    for (int depth = 0; depth <= EITHER(I, min(I, 3)); ++depth) push(stack, depth);
    y[I] = stack[I % 4];
}

//: 4/4 | 4 | (1, 0, 0) read one[1]
kernel void past_a_scalar(global int *y) {
    int one = I, *p = &one;
    y[I] = p[EITHER(I % 2, 0)]; //<
}

//: 4/4 | null 4 | (0, 0, 0) read x[0], which is null
kernel void null_argument(global const int *x, global int *y) {
    y[I] = EITHER(x[I], x ? x[I] : 0); //<
}

//: 4/4 | 4 | (3, 0, 0) wrote through a null pointer
global int *find(global int *all, int key) { return key < 3 ? all + key : 0; }
kernel void null_result(global int *y) {
    global int *found = find(y, I);
    MEND(if (found)) *found = 1; //<
}

//: 4/4 | 16 4 | (1, 0, 0) read x at byte 4, whose address is not a multiple of 16
kernel void misaligned_vector(global const int *x, global int4 *y) {
    y[I] = EITHER(*(global const int4 *)(x + I), vload4(0, x + I)); //<
}

//: 4/4 | 32 | (1, 0, 0) wrote bytes at byte 6, whose address is not a multiple of 4
kernel void misaligned_word(global uchar *bytes) {
    *(global int *)(bytes + I * EITHER(6, 8)) = I; //<
}

//: 4/4 | 4 | (1, 0, 0) read tile at byte 4, whose address is not a multiple of 8
kernel void misaligned_local(global int2 *y) {
    local int tile[8] __attribute__((aligned(8)));
    tile[L] = tile[L + 4] = I;
    barrier(LOCAL);
    y[I] = *(local int2 *)(tile + EITHER(L, 2 * L)); //<
}
