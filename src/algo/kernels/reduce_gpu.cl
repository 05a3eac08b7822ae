// The reduction on a GPU: one block per chunk, and then one for the chunks' totals. The order of
// operations is the same on every run.
#pragma ucl only algo_ ALGO_

#include "ucl/algo/shuffle.cl"

// A team is the items that exchange states without local memory.
#define ALGO_TEAM (ALGO_WARPS ? 32 : 1)
#define ALGO_TEAMS (ALGO_BLOCK / ALGO_TEAM)
#define ALGO_ITEM ((uint)get_local_id(0))
#define ALGO_OWN_TEAM (ALGO_ITEM / ALGO_TEAM)
#define ALGO_RANK (ALGO_ITEM % ALGO_TEAM)

ALGO_INLINE algo_state algo_scan_step(algo_state state, uint distance) {
    const algo_state earlier = algo_shuffle(state, ALGO_RANK - distance);
    return ALGO_RANK >= distance ? algo_combine(earlier, state) : state;
}

// The states of the team's items up to and with this one, combined in order.
ALGO_INLINE algo_state algo_scan_team(algo_state state) {
#pragma unroll
    for (uint distance = 1; distance < ALGO_TEAM; distance *= 2) state = algo_scan_step(state, distance);
    return state;
}

ALGO_INLINE algo_state algo_reduce_team(algo_state state) { return algo_shuffle(algo_scan_team(state), ALGO_TEAM - 1); }

// The teams' totals, combined in order, in every item.
ALGO_INLINE algo_state algo_reduce_teams(algo_state total, __local algo_state *shared) {
    if (ALGO_RANK == 0) shared[ALGO_OWN_TEAM] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
#if ALGO_WARPS
    return algo_reduce_team(ALGO_RANK < ALGO_TEAMS ? shared[ALGO_RANK] : algo_identity());
#else
    for (uint distance = 1; distance < ALGO_BLOCK; distance *= 2) {
        const uint at = 2 * distance * ALGO_ITEM;
        if (at < ALGO_BLOCK) shared[at] = algo_combine(shared[at], shared[at + distance]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return shared[0];
#endif
}

// `total` combined with this item's packs, which are `stride` elements apart.
ALGO_INLINE algo_state algo_absorb_rows(ALGO_PARAMETERS, algo_state total, ulong first, uint stride, ulong end, bool whole) {
    algo_pack packs[ALGO_ROWS];
    ALGO_EACH(row, ALGO_ROWS) algo_load(ALGO_ARGUMENTS, &packs[row], first + row * stride, end, whole);
    algo_partial partial = algo_open(total);
    ALGO_EACH(row, ALGO_ROWS) partial = algo_absorb(ALGO_ARGUMENTS, partial, &packs[row], first + row * stride, end, whole);
    return algo_close(total, partial);
}

// The total of this team's share of the `chunk` elements from `start`, less those from `end` on.
ALGO_INLINE algo_state algo_reduce_share(ALGO_PARAMETERS, ulong start, ulong chunk, ulong end) {
    algo_state total = algo_identity();
#if ALGO_COMMUTES
    const uint offset = ALGO_ITEM * ALGO_WIDTH, stride = ALGO_BLOCK * ALGO_WIDTH;
#pragma nounroll
    for (; start + ALGO_TILE <= end; start += ALGO_TILE) {
        total = algo_absorb_rows(ALGO_ARGUMENTS, total, start + offset, stride, end, true);
    }
    if (start < end) total = algo_absorb_rows(ALGO_ARGUMENTS, total, start + offset, stride, end, false);
    return algo_reduce_team(total);
#else
    // To keep the order, each team has a run of its own, and each item neighbouring packs.
    const uint step = ALGO_TILE / ALGO_TEAMS, offset = ALGO_RANK * ALGO_ROWS * ALGO_WIDTH;
    const ulong share = chunk / ALGO_TEAMS;
    start += ALGO_OWN_TEAM * share;
    if (start + share < end) end = start + share;
    for (; start < end; start += step) {
        const algo_state own = start + step <= end
            ? algo_absorb_rows(ALGO_ARGUMENTS, algo_identity(), start + offset, ALGO_WIDTH, end, true)
            : algo_absorb_rows(ALGO_ARGUMENTS, algo_identity(), start + offset, ALGO_WIDTH, end, false);
        total = algo_combine(total, algo_reduce_team(own));
    }
    return total;
#endif
}

// How many totals an item loads at once, so that it waits for memory less often.
#define ALGO_BATCH (sizeof(algo_state) <= 32 ? 8 : 1)

ALGO_INLINE algo_state algo_combine_all(__global const algo_state *totals, uint count, __local algo_state *shared) {
    const uint each = (count + ALGO_BLOCK - 1) / ALGO_BLOCK, first = ALGO_ITEM * each;
    algo_state total = algo_identity();
    for (uint done = 0; done < each; done += ALGO_BATCH) {
        algo_state batch[ALGO_BATCH];
        ALGO_EACH(next, ALGO_BATCH) {
            const uint at = first + done + next;
            batch[next] = done + next < each && at < count ? totals[at] : algo_identity();
        }
        ALGO_EACH(next, ALGO_BATCH) total = algo_combine(total, batch[next]);
    }
    return algo_reduce_teams(algo_reduce_team(total), shared);
}

#define ALGO_DEVICE_FENCE atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)

#if ALGO_REDUCE || !ALGO_WARPS
// Writes each chunk's total to `totals`, or that of the only chunk to `result`. With warps, the
// block that is the last to count itself `finished` combines the totals, which saves a launch, and
// the totals lie behind that counter.
ALGO_KERNEL algo_reduce(ALGO_KERNEL_PARAMETERS, ulong len, ulong chunk, __global algo_state *totals, __global algo_result *result,
                        volatile __global uint *finished ALGO_FLAG) {
    __local algo_state shared[ALGO_TEAMS];
    ALGO_START_CHECKS;
#if ALGO_WARPS
    totals = (__global algo_state *)(finished + ALGO_COUNTER_WORDS);
#endif
    const ulong start = get_group_id(0) * chunk, end = start + chunk < len ? start + chunk : len;
    const algo_state total = algo_reduce_teams(algo_reduce_share(ALGO_ARGUMENTS, start, chunk, end), shared);
    ALGO_END_CHECKS;
    if (ALGO_ITEM == 0) {
        if (get_num_groups(0) == 1) ALGO_CONCLUDE(total);
        else totals[get_group_id(0)] = total;
    }
#if ALGO_WARPS
    __local uint is_last;
    if (get_num_groups(0) == 1) return;
    if (ALGO_ITEM == 0) {
        ALGO_DEVICE_FENCE;
        is_last = atomic_inc(finished) + 1 == get_num_groups(0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!is_last) return;
    ALGO_DEVICE_FENCE;
    const algo_state all = algo_combine_all(totals, get_num_groups(0), shared);
    if (ALGO_ITEM == 0) ALGO_CONCLUDE(all), *finished = 0;
#endif
}
#endif

#if ALGO_REDUCE && !ALGO_WARPS
ALGO_KERNEL algo_conclude(__global const algo_state *totals, uint count, __global algo_result *result ALGO_FLAG) {
    __local algo_state shared[ALGO_TEAMS];
    const algo_state total = algo_combine_all(totals, count, shared);
    if (ALGO_ITEM == 0) ALGO_CONCLUDE(total);
}
#endif
