// The reduction on a CPU: one item per chunk, and then one for the chunks' totals.
#pragma ucl only algo_ ALGO_

// Separate running totals let the compiler use vector instructions, and round less. GCC unrolls
// a loop over 16 or fewer, and may then drop lanes of some integer sums. No vector has 128-bit terms.
#if ALGO_COMMUTES && ALGO_TERM_BITS < 128
#define ALGO_STRANDS 64
#else
#define ALGO_STRANDS 1
#endif

// Writes each chunk's total to `totals`, or that of the only chunk to `result`.
ALGO_KERNEL algo_reduce(ALGO_KERNEL_PARAMETERS, ulong len, ulong chunk, __global algo_state *totals, __global algo_result *result,
                        volatile __global uint *unused ALGO_FLAG) {
    ALGO_START_CHECKS;
    ulong at = get_group_id(0) * chunk;
    const ulong end = at + chunk < len ? at + chunk : len;
    algo_state total = algo_identity();
    algo_partial strands[ALGO_STRANDS];
    for (uint strand = 0; strand < ALGO_STRANDS; ++strand) strands[strand] = algo_open(total);
#if ALGO_GAPS
    // The ends of rows have strands of their own, so that the others can stay in registers.
    algo_partial ends[ALGO_STRANDS];
    for (uint strand = 0; strand < ALGO_STRANDS; ++strand) ends[strand] = algo_open(total);
#endif
    ALGO_EACH_RUN(at, stop, end) {
        for (; at + ALGO_STRANDS <= stop; at += ALGO_STRANDS) {
            for (uint strand = 0; strand < ALGO_STRANDS; ++strand) {
                strands[strand] = algo_absorb_one(ALGO_ARGUMENTS, strands[strand], at + strand);
            }
        }
#if ALGO_GAPS
        for (ulong strand = 0; strand < stop - at; ++strand) ends[strand] = algo_absorb_one(ALGO_ARGUMENTS, ends[strand], at + strand);
#endif
    }
    for (uint strand = 0; strand < ALGO_STRANDS; ++strand) total = algo_combine(total, algo_widen(strands[strand]));
#if ALGO_GAPS
    for (uint strand = 0; strand < ALGO_STRANDS; ++strand) total = algo_combine(total, algo_widen(ends[strand]));
#else
    algo_partial rest = algo_open(total);
    for (; at < end; ++at) rest = algo_absorb_one(ALGO_ARGUMENTS, rest, at);
    total = algo_close(total, rest);
#endif
    if (get_num_groups(0) == 1) ALGO_CONCLUDE(total);
    else totals[get_group_id(0)] = total;
    ALGO_END_CHECKS;
}

// Goes by groups, as one long running total would round more.
ALGO_INLINE algo_state algo_combine_all(__global const algo_state *totals, uint count) {
    algo_state all = algo_identity();
    for (uint first = 0; first < count; first += 128) {
        algo_state group = totals[first];
        for (uint at = first + 1; at < first + 128 && at < count; ++at) group = algo_combine(group, totals[at]);
        all = algo_combine(all, group);
    }
    return all;
}

#if ALGO_REDUCE
ALGO_KERNEL algo_conclude(__global const algo_state *totals, uint count, __global algo_result *result ALGO_FLAG) {
    const algo_state total = algo_combine_all(totals, count);
    ALGO_CONCLUDE(total);
}
#endif
