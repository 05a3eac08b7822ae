// The map. Each block takes one chunk, a tile at a time.
#pragma ucl only algo_ ALGO_

ALGO_INLINE void algo_map_tile(ALGO_PARAMETERS, ulong start, ulong end, bool whole) {
    const ulong first = start + (ALGO_CPU ? 0 : get_local_id(0) * ALGO_WIDTH);
    algo_pack packs[ALGO_ROWS];
    ALGO_EACH(row, ALGO_ROWS) algo_load(ALGO_ARGUMENTS, &packs[row], first + row * ALGO_BLOCK * ALGO_WIDTH, end, whole);
    ALGO_EACH(row, ALGO_ROWS) {
        const ulong at = first + row * ALGO_BLOCK * ALGO_WIDTH;
        ALGO_EACH(lane, ALGO_WIDTH) if (ALGO_EXISTS(at + lane)) algo_evaluate(ALGO_ARGUMENTS, &packs[row], lane, at + lane);
        algo_store(ALGO_ARGUMENTS, &packs[row], at, end, whole);
    }
}

ALGO_KERNEL algo_map(ALGO_KERNEL_PARAMETERS, ulong len, ulong chunk) {
    ulong start = get_group_id(0) * chunk;
    const ulong end = start + chunk < len ? start + chunk : len;
#if ALGO_CPU
    ALGO_EACH_RUN(start, stop, end) for (; start < stop; ++start) algo_map_tile(ALGO_ARGUMENTS, start, end, true);
#else
#pragma nounroll
    for (; start + ALGO_TILE <= end; start += ALGO_TILE) algo_map_tile(ALGO_ARGUMENTS, start, end, true);
    if (start < end) algo_map_tile(ALGO_ARGUMENTS, start, end, false);
#endif
}
