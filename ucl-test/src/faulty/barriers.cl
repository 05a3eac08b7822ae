// Barriers that only some items of a block reach.
#include "twin.h"

//: 8/8 | 8 6 | (0, 0, 0) reached a barrier that only 6 of its block's 8 items reach; work-item (6, 0, 0) ended without it
kernel void inside_the_tail_guard(global int *y, int n) {
    if (EITHER(I < n, true)) barrier(LOCAL); //<
    y[I] = 1;
}

//: 4/4 | 4 | (0, 0, 0) reached a barrier that only 2 of its block's 4 items reach; work-item (2, 0, 0) waits at THERE
kernel void one_in_each_branch(global int *y) {
    if (EITHER(L < 2, get_group_id(0) == 0)) {
        barrier(LOCAL); //<
        y[I] = 1;
    } else {
        y[I] = 2;
        barrier(LOCAL); //>
    }
}

//: 4/4 | 6 6 | (0, 0, 0) reached a barrier that only 2 of its block's 4 items reach; work-item (2, 0, 0) ended
kernel void uneven_turns(global int *y, int n) {
    for (int at = L; EITHER(at < n, at - L < n); at += 4) {
        if (at < n) y[at] = 1;
        barrier(GLOBAL); //<
    }
}

//: 8/8 | 8 1 | (0, 0, 0) reached a barrier that only 4 of its block's 8 items reach; work-item (4, 0, 0)
kernel void inside_the_step_guard(global const int *x, global int *sum) {
    local int part[8];
    part[L] = x[I];
    barrier(LOCAL);
    for (int step = 4; step > 0; step /= 2) {
        if (L < step) part[L] += part[L + step];
        if (EITHER(L < step, true)) barrier(LOCAL); //<
    }
    if (L == 0) *sum = part[0];
}

//: 8/4 | 8 | (4, 0, 0) reached a barrier that only 2 of its block's 4 items reach; work-item (6, 0, 0) ended
kernel void left_by_break(global int *x) {
    for (int turn = 0; turn < 2; ++turn) {
        if (x[I] > 5) EITHER(break, x[I] = 0);
        barrier(GLOBAL); //<
    }
}

//: 4/4 | 4 | (0, 0, 0) reached a barrier that only 3 of its block's 4 items reach; work-item (3, 0, 0) has returned
kernel void returns_only_afterwards(global int *y) {
    MEND(if (L == 3) return;)
    if (L != 3) barrier(LOCAL); //<
    if (L == 3) return;
    y[I] = 1;
}

//: 4/4 | 4 | (1, 0, 0) reached a barrier that only 3 of its block's 4 items reach; work-item (0, 0, 0) ended
int settled(int value) {
    if (EITHER(value == 0, false)) return 0;
    barrier(LOCAL); //<
    return 1;
}
kernel void return_from_a_helper(global int *x) { x[I] = settled(x[I]); }

//: 4/4 | 4 | (0, 0, 0) reached a barrier that only 2 of its block's 4 items reach; work-item (1, 0, 0) waits at
void meet(void) { barrier(LOCAL); } //<
kernel void helper_in_each_branch(global int *y) {
    if (EITHER(L % 2, get_group_id(0))) y[I] = 1, meet();
    else meet(), y[I] = 2;
}
