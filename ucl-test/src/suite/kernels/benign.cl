// Kernels that look like races or like reads of unwritten memory, and are neither. Each runs as 4
// blocks of 64, on 256 zeros in `x` and 256 unwritten elements in `y`, and leaves its result in x[0].
#define KERNEL(name) kernel void name(global int *x, global int *y)
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))

typedef struct { char kind; int value; } Padded;

KERNEL(atomics) {
    local int count;
    if (L == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&count, 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (L == 0) atomic_add(x, count);
    atomic_xchg(y, I);
}

KERNEL(swap_loop) {
    for (int old = *x, seen; (seen = atomic_cmpxchg(x, old, old + 3)) != old;) old = seen;
}

KERNEL(equal_values) {
    local int size;
    size = get_local_size(0);
    y[0] = size;
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[0] = y[0];
}

KERNEL(equal_structs_with_other_padding) {
    union { Padded value; int words[2]; } own = {.words = {I << 8, 0}};
    own.value.value = 7;
    *(global Padded *)y = own.value;
    x[0] = ((global Padded *)y)->value;
}

KERNEL(padding_and_fourth_lanes) {
    local Padded structs[64];
    local int3 vectors[64];
    structs[L].kind = 1, structs[L].value = 2;
    vectors[L].x = 3, vectors[L].yz = (int2)(4, 5);
    barrier(CLK_LOCAL_MEM_FENCE);
    const Padded copy = structs[63 - L];
    const int3 twice = 2 * vectors[63 - L];
    x[I] = copy.kind + copy.value + twice.z;
}

KERNEL(half_set_copies) {
    int4 half_set, copy;
    half_set.x = 11;
    copy = half_set;
    if (I < 64) ((global int4 *)y)[I] = copy, x[I] = ((global int4 *)y)[I].x;
}

KERNEL(loaded_and_not_needed) {
    const int garbage = y[I];
    int unset, copy = L == 99 ? 0 : (unset = garbage);
    x[I] = I < 256 ? 12 : copy + unset;
    y[I] = garbage;
}

KERNEL(neighbouring_bytes_and_lanes) {
    local int4 lanes[16];
    ((global char *)y)[I] = 1;
    lanes[L / 4][L % 4] = L;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    x[I] = lanes[3].y + (y[I / 4] & 1);
}

KERNEL(minus_one) {
    int own;
    own = y[I] = -1;
    x[I] = own + y[I];
}

KERNEL(early_returns) {
    local int tile[64];
    if (L >= 48) return;
    for (int turn = 0; turn < 3; ++turn) {
        tile[L] = L + turn;
        barrier(CLK_LOCAL_MEM_FENCE);
        x[I] += tile[15 - L % 16];
        if (L >= 32 - 16 * (turn % 2)) return;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

void mirror(global int *x, local int *tile) {
    if (L < 40) {
        tile[L] = L;
        barrier(CLK_LOCAL_MEM_FENCE);
        x[I] = tile[39 - L];
    } else return;
}
KERNEL(other_ways_to_return) {
    local int tile[64];
    if (L >= 50) goto end;
    mirror(x, tile);
end:;
}

KERNEL(in_place_through_a_tile) {
    local int tile[64];
    tile[L] = x[I] + L;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[I - L + (L + 1) % 64] = tile[L];
}

KERNEL(sub_groups) {
    local int tile[64];
    tile[L] = sub_group_reduce_add(1);
    for (uint turn = 0; turn <= get_sub_group_id(); ++turn) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    x[I] = tile[L ^ 31];
}

KERNEL(lock) {
    while (atomic_cmpxchg(x + 1, 0, 1) != 0) {}
    x[0] += 2;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *(volatile global int *)(x + 1) = 0;
}

KERNEL(last_block_sums) {
    local int is_last;
    y[I] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (L == 0) is_last = atomic_inc(x + 1) == 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_last) atomic_add(x, y[L] + y[L + 64] + y[L + 128]);
    if (is_last && L == 0) x[1] = 0;
}

KERNEL(messages_and_signals) {
    volatile global int *posted = x + get_group_id(0) + 1, *found = x;
    if (L == 0) {
        int before = 0;
        while (get_group_id(0) > 0 && (before = posted[-1]) == 0) {}
        *posted = before + 1;
    }
    if (!*found && I % 100 == 99) *found = 5;
}

KERNEL(group_copies) {
    local int tile[64];
    tile[L] = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(y + I - L, tile, 64, 0);
    wait_group_events(1, &done);
    done = async_work_group_strided_copy(tile, y + I - L, 32, 2, 0);
    wait_group_events(1, &done);
    x[I] = tile[31 - L % 32];
}

int unset_frame(int n) {
    int never_set[16];
    never_set[n] = n;
    return never_set[n];
}
int sum_of(const int *values) { return values[0] + values[1]; }
__attribute__((noinline)) int same_frame(int n) { return sum_of((int[]){n, n}) + *&n; }
KERNEL(stack_used_again) { x[I] = unset_frame(L % 16) + same_frame(-1); }
