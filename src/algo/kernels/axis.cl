// The reduction along an axis. The elements are [outer][len][inner], and the results [outer][inner].
//
// The first kernel cuts the axis into `parts` of `share` elements, and fills the *slots*
// [outer][parts][inner]. With several parts those are totals, which the second kernel reduces in turn.
// Work goes `across` so many neighbouring slots at once, and `along` so many places on the axis.
#pragma ucl only algo_ ALGO_

// The results are rows of `columns`, with `gap` elements between them.
#define ALGO_SHAPE ulong outer, ulong len, ulong inner, __global algo_result *results, ulong columns, ulong gap
#define ALGO_PLAN ulong parts, ulong share, uint across, uint along
#define ALGO_PASS_SHAPE outer, len, inner, results, columns, gap

ALGO_INLINE void algo_put(ALGO_SHAPE, ulong slot, algo_state total ALGO_MISFITS_PARAMETER) {
    algo_result result = algo_finish(total);
#ifdef ALGO_POSITION
    if (len > 0) result = result / inner % len;
#endif
#if ALGO_CHECKS_SUM
    *algo_misfits |= !algo_total_fits(total);
#endif
    results[gap ? slot + slot / columns * gap : slot] = result;
}

#define ALGO_FILL(slot, total) \
    if (parts > 1) totals[slot] = total; \
    else algo_put(ALGO_PASS_SHAPE, slot, total ALGO_MISFITS_ARGUMENT)

// Most divisors are 1.
ALGO_INLINE ulong algo_quotient(ulong dividend, ulong divisor) { return divisor == 1 ? dividend : dividend / divisor; }

// A slot has `along` items, which are `across` apart and have the ranks from 0 on. A block takes
// `each` slots at a time, of which this item has the one at `offset`, unless that is beyond them.
#define ALGO_ITEM ((uint)get_local_id(0))
#define ALGO_SEAT \
    const uint rank = ALGO_ITEM / across % along, each = ALGO_BLOCK / (across * along) * across; \
    const uint offset = ALGO_ITEM / (across * along) * across + ALGO_ITEM % across

// The totals of a slot's items, combined in order, in the first of them.
ALGO_INLINE algo_state algo_join(algo_state total, uint rank, uint across, uint along, __local algo_state *shared) {
#if ALGO_BLOCK > 1
    for (uint step = 1; step < along; step *= 2) {
        const uint digits = rank & (2 * step - 1), other = ALGO_ITEM + step * across;
        if (digits == step) shared[ALGO_ITEM] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (digits == 0 && rank + step < along && other < ALGO_BLOCK) total = algo_combine(total, shared[other]);
    }
    if (along > 1) barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return total;
}

#if ALGO_CPU

// A task is one part of `across` neighbouring slots, with a strand for each element that it takes at
// once. `along` is a power of two, and 1 unless those are all of `inner`, so the elements are one run.
ALGO_KERNEL algo_reduce_axis(ALGO_KERNEL_PARAMETERS, ALGO_SHAPE, ALGO_PLAN, __global algo_state *totals ALGO_FLAG) {
    ALGO_START_CHECKS;
    algo_partial strands[ALGO_ROWS];
    const algo_partial nothing = algo_open(algo_identity());
    const ulong tiles = (inner + across - 1) / across, tasks = outer * parts * tiles;
    const ulong each = (tasks + get_num_groups(0) - 1) / get_num_groups(0), last = min(tasks, (get_group_id(0) + 1) * each);
    for (ulong task = get_group_id(0) * each; task < last; ++task) {
        const ulong slab = algo_quotient(task, tiles), column = (task - slab * tiles) * across;
        const ulong row = algo_quotient(slab, parts), from = (slab - row * parts) * share;
        const ulong end = (row * len + min(from + share, len)) * inner;
        ulong at = (row * len + from) * inner + column;
        if (inner * along == 1) {
            algo_partial partial = nothing;
            ALGO_EACH_RUN(at, stop, end) for (; at < stop; ++at) partial = algo_absorb_one(ALGO_ARGUMENTS, partial, at);
            ALGO_FILL(slab, algo_widen(partial));
            continue;
        }
        const ulong count = min((ulong)across, inner - column);
        for (ulong strand = 0; strand < count * along; ++strand) strands[strand] = nothing;
        for (ulong first = at; first < end; at = first += along * inner) {
            const ulong limit = min(first + count * along, end);
            ALGO_EACH_RUN(at, stop, limit) for (; at < stop; ++at) strands[at - first] = algo_absorb_one(ALGO_ARGUMENTS, strands[at - first], at);
        }
        for (ulong left = count * along / 2; left >= count; left /= 2) {
            for (ulong strand = 0; strand < left; ++strand) strands[strand] = algo_gather(strands[strand], strands[strand + left]);
        }
        for (ulong strand = 0; strand < count; ++strand) ALGO_FILL(slab * inner + column + strand, algo_widen(strands[strand]));
    }
    ALGO_END_CHECKS;
}

#else

// What an item loads at once when it has no whole batch left.
#define ALGO_FEW (ALGO_ROWS < 4 ? ALGO_ROWS : 4)

// `total` combined with `count` elements, which are `stride` apart.
ALGO_INLINE algo_state algo_absorb_batch(ALGO_PARAMETERS, algo_state total, ulong at, ulong stride, uint count, ulong end, bool whole) {
    algo_pack packs[ALGO_ROWS];
    ALGO_EACH(row, ALGO_ROWS) if (row < count) algo_load(ALGO_ARGUMENTS, &packs[row], at + row * stride, end, whole);
    algo_partial partial = algo_open(total);
    ALGO_EACH(row, ALGO_ROWS) if (row < count) partial = algo_absorb(ALGO_ARGUMENTS, partial, &packs[row], at + row * stride, end, whole);
    return algo_close(total, partial);
}

// `share` is a multiple of `along`.
ALGO_KERNEL algo_reduce_axis(ALGO_KERNEL_PARAMETERS, ALGO_SHAPE, ALGO_PLAN, __global algo_state *totals ALGO_FLAG) {
    __local algo_state shared[ALGO_BLOCK];
    ALGO_START_CHECKS;
    ALGO_SEAT;
    // To keep the order, each item has a run of its own.
    const ulong run = ALGO_COMMUTES ? share : share / along, stride = ALGO_COMMUTES ? along * inner : inner;
    const ulong slots = outer * parts * inner;
    for (ulong first = get_group_id(0) * each; first < slots; first += get_num_groups(0) * each) {
        const ulong slot = first + offset, slab = algo_quotient(slot, inner), row = algo_quotient(slab, parts);
        const ulong from = (slab - row * parts) * share + (ALGO_COMMUTES ? 0 : rank * run);
        const bool exists = offset < each && slot < slots;
        const ulong end = exists ? (row * len + min(from + run, len)) * inner : 0;
        ulong at = (row * len + from + (ALGO_COMMUTES ? rank : 0) - slab) * inner + slot;
        algo_state total = algo_identity();
#pragma nounroll
        for (; at + (ALGO_ROWS - 1) * stride < end; at += ALGO_ROWS * stride) {
            total = algo_absorb_batch(ALGO_ARGUMENTS, total, at, stride, ALGO_ROWS, end, true);
        }
#pragma nounroll
        for (; at < end; at += ALGO_FEW * stride) total = algo_absorb_batch(ALGO_ARGUMENTS, total, at, stride, ALGO_FEW, end, false);
        total = algo_join(total, rank, across, along, shared);
        if (exists && rank == 0) { ALGO_FILL(slot, total); }
    }
    ALGO_END_CHECKS;
}

#endif

// Each item combines a run of `share` totals.
ALGO_KERNEL algo_conclude_axis(ALGO_SHAPE, ALGO_PLAN, __global const algo_state *totals ALGO_FLAG) {
    __local algo_state shared[ALGO_BLOCK];
    ALGO_START_CHECKS;
    ALGO_SEAT;
    for (ulong first = get_group_id(0) * each; first < outer * inner; first += get_num_groups(0) * each) {
        const ulong slot = first + offset, row = outer == 1 ? 0 : algo_quotient(slot, inner);
        const bool exists = offset < each && slot < outer * inner;
        const ulong end = exists ? min((rank + 1) * share, parts) : 0;
        algo_state total = algo_identity();
#pragma unroll 4
        for (ulong part = rank * share; part < end; ++part) total = algo_combine(total, totals[(row * parts + part - row) * inner + slot]);
        total = algo_join(total, rank, across, along, shared);
        if (exists && rank == 0) algo_put(ALGO_PASS_SHAPE, slot, total ALGO_MISFITS_ARGUMENT);
    }
    ALGO_END_CHECKS;
}
