// The scan on a CPU: one item per chunk, after the reduction has written the chunks' totals.
#pragma ucl only algo_ ALGO_

ALGO_KERNEL algo_scan(ALGO_KERNEL_PARAMETERS ALGO_SINK, ulong len, ulong chunk, __global const algo_state *totals ALGO_FLAG) {
    ALGO_START_CHECKS;
    ulong at = get_group_id(0) * chunk;
    const ulong end = at + chunk < len ? at + chunk : len;
    const algo_state before = algo_combine_all(totals, get_group_id(0));
#if ALGO_CHECKS_SUM
    // An exclusive scan does not store the sum after the last element.
    const ulong checked = !ALGO_INCLUSIVE && end == len ? end - 1 : end;
    algo_state sum = before;
    ALGO_EACH_RUN(at, stop, checked) {
#pragma unroll 4
        for (; at < stop; ++at) {
            const algo_state next = algo_absorb_one(ALGO_ARGUMENTS, sum, at), stored = ALGO_INCLUSIVE ? next : sum;
            algo_emit(ALGO_SINK_ARGUMENTS, &stored, at, len, true);
            *algo_misfits |= algo_wrapped(sum, next);
            sum = next;
        }
    }
    if (checked < end) {
        ALGO_EACH_RUN(at, last, end) {
            // As on a GPU, its value has to fit all the same.
            algo_absorb_one(ALGO_ARGUMENTS, sum, checked);
            algo_emit(ALGO_SINK_ARGUMENTS, &sum, checked, len, true);
        }
    }
#else
    // Small values would be rounded away if each were added to `before`.
    algo_state running = algo_identity();
    ALGO_EACH_RUN(at, stop, end) for (; at < stop; ++at) {
        const algo_state next = algo_absorb_one(ALGO_ARGUMENTS, running, at);
        const algo_state state = algo_combine(before, ALGO_INCLUSIVE ? next : running);
        algo_emit(ALGO_SINK_ARGUMENTS, &state, at, len, true);
        running = next;
    }
#endif
    ALGO_END_CHECKS;
}
