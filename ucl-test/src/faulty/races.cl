// Items that use the same memory with no order between them.
#include "twin.h"

//: 8/8 | 8 1 | (1, 0, 0) wrote part[1], which work-item (0, 0, 0) read at THERE: a race, since no barrier lies between them
kernel void tree_reduction(global const int *x, global int *sum) {
    local int part[8];
    part[L] = x[I];
    barrier(LOCAL);
    for (int step = 4; step > 0; step /= 2) {
        if (L < step) part[L] += part[L + step]; //<
        MEND(barrier(LOCAL);)
    }
    if (L == 0) *sum = part[0];
}

//: 8/8 | 8 | (7, 0, 0) wrote tile[7], which work-item (0, 0, 0) read at THERE
kernel void reversal(global int *x) {
    local int tile[8];
    tile[L] = x[I]; //<
    MEND(barrier(LOCAL);)
    if (L == 0) x[0] = tile[7]; //>
}

//: 4/4 | 8 4 | (1, 0, 0) read tile[0], which work-item (0, 0, 0) wrote at THERE
kernel void tile_reused_too_soon(global const int *x, global int *y) {
    local int tile[4];
    int sum = 0;
    for (int first = 0; first < 8; first += 4) {
        tile[L] = x[first + L]; //>
        barrier(LOCAL);
        for (int k = 0; k < 4; ++k) sum += tile[k]; //<
        MEND(barrier(LOCAL);)
    }
    y[I] = sum;
}

//: 8/8 | 8 2 | (2, 0, 0) read bins[0], which work-item (0, 0, 0) wrote at THERE
kernel void plain_histogram(global const int *x, global int *y) {
    local int bins[2];
    if (L < 2) bins[L] = 0;
    barrier(LOCAL);
    EITHER(bins[x[I] % 2]++, atomic_inc(&bins[x[I] % 2])); //<
    barrier(LOCAL);
    if (L < 2) y[L] = bins[L];
}

//: 4/4 | 1 | (1, 0, 0) atomically changed count, which work-item (0, 0, 0) wrote at THERE
kernel void zeroed_too_late(global int *y) {
    local int count;
    if (L == 0) count = 0; //>
    MEND(barrier(LOCAL);)
    atomic_inc(&count); //<
    barrier(LOCAL);
    if (L == 0) *y = count;
}

//: 4/4 | 1 | (3, 0, 0) read count, which work-item (0, 0, 0) atomically changed at THERE
kernel void count_read_too_soon(global int *y) {
    local int count;
    if (L == 0) count = 0;
    barrier(LOCAL);
    atomic_inc(&count); //>
    MEND(barrier(LOCAL);)
    if (L == 3) *y = count; //<
}

//: 8/8 | 8 | (1, 0, 0) read sums[0], which work-item (0, 0, 0) wrote at THERE
kernel void scan_in_place(global int *x) {
    local int sums[8];
    sums[L] = x[I];
    for (int step = 1; step < 8; step *= 2) {
        barrier(LOCAL);
        int before = L >= step ? sums[L - step] : 0; //<
        MEND(barrier(LOCAL);)
        sums[L] += before; //>
    }
    x[I] = sums[L];
}

//: 32/32 | 32 1 | (1, 0, 0) wrote part[1], which work-item (0, 0, 0) read at THERE
__attribute__((reqd_sub_group_size(32))) kernel void lockstep(global const int *x, global int *sum) {
    volatile local int part[32];
    part[L] = x[I];
    barrier(LOCAL);
    for (int step = 16; step > 0; step /= 2) {
        if (L < step) part[L] = part[L] + part[L + step]; //<
        MEND(sub_group_barrier(LOCAL);)
    }
    if (L == 0) *sum = part[0];
}

//: 64/64 | 64 | (0, 0, 0) read tile[63], which work-item (63, 0, 0) wrote at THERE
__attribute__((reqd_sub_group_size(32))) kernel void beyond_the_sub_group(global int *x) {
    local int tile[64];
    tile[L] = x[I]; //>
    EITHER(sub_group_barrier, barrier)(LOCAL);
    x[I] = tile[63 - L]; //<
}

//: 4/4 | 4 | (1, 0, 0) read tile[0], which work-item (0, 0, 0) wrote at THERE
kernel void fence_for_barrier(global int *x) {
    local int tile[4];
    tile[L] = x[I]; //>
    EITHER(mem_fence, barrier)(LOCAL);
    x[I] = tile[0]; //<
}

//: 4/4 | 4 | (0, 0, 0) read tile[3], which work-item (3, 0, 0) wrote at THERE: a race, since the barrier at races.cl:
kernel void global_flag_for_local(global int *x) {
    local int tile[4];
    tile[L] = x[I]; //>
    barrier(EITHER(GLOBAL, LOCAL));
    x[I] = tile[3 - L]; //<
}

//: 4/4 | 4 4 | (0, 0, 0) read x[3], which work-item (3, 0, 0) wrote at THERE: a race, since the barrier at races.cl:
kernel void local_flag_for_global(global int *x, global int *y) {
    x[I] = -I; //>
    barrier(EITHER(LOCAL, GLOBAL));
    y[I] = x[3 - I]; //<
}

//: 4/4 | 4 | (0, 0, 0) wrote x[0], which work-item (3, 0, 0) read at THERE: a race, since the barrier at races.cl:
kernel void rotation(global int *x) {
    const int next = x[(I + 1) % 4]; //>
    barrier(EITHER(LOCAL, GLOBAL));
    x[I] = next; //<
}

//: 2,2/2,2 | 4 | (0, 1, 0) wrote tile[1][0], which work-item (1, 0, 0) read at THERE
kernel void transposition(global int *x) {
    local int tile[2][2];
    const int row = get_local_id(1);
    tile[row][L] = x[2 * row + L]; //<
    MEND(barrier(LOCAL);)
    x[2 * row + L] = tile[L][row]; //>
}

//: 4/4 | 4 4 | (1, 0, 0) wrote scratch[0], which work-item (0, 0, 0) wrote at THERE
kernel void shared_scratch(global int *x, local int *scratch) {
    scratch[EITHER(0, L)] = x[I]; //<
    barrier(LOCAL);
    x[I] = scratch[0];
}

//: 4/4 | 4 4 | (0, 0, 0) read tile[0], which the group copy of work-item (0, 0, 0) wrote at THERE: a race, since no `wait_group_events`
kernel void group_copy_not_awaited(global const int *x, global int *y) {
    local int tile[4];
    event_t done = async_work_group_copy(tile, x, 4, 0); //>
    MEND(wait_group_events(1, &done);)
    y[I] = tile[L]; //<
    EITHER(wait_group_events(1, &done), 0);
}

//: 8/4 | 8 1 | (1, 0, 0) read sum[0], which work-item (0, 0, 0) wrote at THERE
kernel void plain_sum(global const int *x, global int *sum) {
    EITHER(*sum += x[I], atomic_add(sum, x[I])); //<
}

//: 8/4 | 1 | (4, 0, 0) read blocks[0], which work-item (0, 0, 0) wrote at THERE: a race, since no barrier orders two blocks
kernel void count_of_blocks(volatile global int *blocks) {
    if (L == 0) EITHER(++*blocks, atomic_inc(blocks)); //<
}

//: 8/4 | 9 8 | (1, 0, 0) wrote x[1], which work-item (0, 0, 0) read at THERE
kernel void stencil_in_place(global int *x, global int *y) {
    EITHER(x, y)[I] = x[I] + x[I + 1]; //<
}

//: 8/4 | 8 8 | (4, 0, 0) wrote x[4], which work-item (3, 0, 0) read at THERE: a race, since no barrier orders two blocks
kernel void barrier_for_the_grid(global int *x, global int *y) {
    x[I] = -I; //<
    barrier(GLOBAL);
    y[I] = x[EITHER((I + 1) % 8, I - L + (L + 1) % 4)]; //>
}

//: 8/4 | 4 | (4, 0, 0) wrote y[0], which work-item (0, 0, 0) wrote at THERE
kernel void local_id_for_global(global int *y) {
    MEND(if (I < 4)) y[L] = I; //<
}

//: 8/4 | 1 | (1, 0, 0) atomically changed count[0], which work-item (0, 0, 0) wrote at THERE
kernel void cleared_in_the_launch(volatile global int *count) {
    if (EITHER(I == 0, false)) *count = 0; //>
    atomic_inc(count); //<
}

//: 4/4 | 12 | (1, 0, 0) wrote y[3], which work-item (0, 0, 0) wrote at THERE
kernel void overlapping_stores(global int *y) {
    EITHER(vstore4((int4)I, 0, y + 3 * min(I, 2)), vstore3((int3)I, I, y)); //<
}

//: 8/4 | 1 | (1, 0, 0) read bits[0], which work-item (0, 0, 0) wrote at THERE
kernel void bits_of_a_word(global uint *bits) {
    EITHER(bits[I / 32] |= 1u << I % 32, atomic_or(bits + I / 32, 1u << I % 32)); //<
}

//: 2/2 | 2 2 | (1, 0, 0) read nodes[0], which work-item (0, 0, 0) wrote at THERE
kernel void struct_under_change(global Node *nodes, global Node *copies) {
    nodes[I].weight = -1; //>
    MEND(barrier(GLOBAL);)
    copies[I] = nodes[0]; //<
}

//: 8/4 | 2 1 1 | (4, 0, 0) read totals[0], which work-item (0, 0, 0) wrote at THERE
kernel void last_block_without_a_fence(global int *totals, global int *finished, global int *sum) {
    if (L != 0) return;
    totals[get_group_id(0)] = I + 1; //>
    MEND(mem_fence(GLOBAL);)
    if (atomic_inc(finished) == 1) *sum = totals[0] + totals[1]; //<
}
