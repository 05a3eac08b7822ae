// The scan on a GPU. A block holds a tile in registers while it learns what comes before it: from
// the other blocks as they run, or else from the totals that the reduction has written.
#pragma ucl only algo_ ALGO_

// Each team has a run of the tile, and takes it in rows of one pack per item.
#define ALGO_ROW (ALGO_TEAM * ALGO_WIDTH)
#define ALGO_LAST (ALGO_WIDTH - 1)
#define ALGO_OFFSET (ALGO_OWN_TEAM * ALGO_ROWS * ALGO_ROW + ALGO_RANK * ALGO_WIDTH)

// This item's states, counted from the start of its team's run. Sums that are checked take in their
// own element until they are emitted.
typedef struct { algo_state of[ALGO_ROWS][ALGO_WIDTH]; } algo_held;

// Scans the team's run, and gives its total.
ALGO_INLINE algo_state algo_scan_run(ALGO_PARAMETERS, algo_held *held, ulong start, ulong end, bool whole) {
    const ulong first = start + ALGO_OFFSET;
    algo_pack packs[ALGO_ROWS];
    ALGO_EACH(row, ALGO_ROWS) algo_load(ALGO_ARGUMENTS, &packs[row], first + row * ALGO_ROW, end, whole);
    ALGO_EACH(row, ALGO_ROWS) ALGO_EACH(lane, ALGO_WIDTH) {
        const ulong at = first + row * ALGO_ROW + lane;
        const algo_state own = ALGO_EXISTS(at) ? algo_evaluate(ALGO_ARGUMENTS, &packs[row], lane, at) : algo_identity();
        held->of[row][lane] = lane == 0 ? own : algo_combine(held->of[row][lane - 1], own);
    }
    // All rows take each step together. Row by row, the compiler puts off the later rows' loads.
#pragma unroll
    for (uint distance = 1; distance < ALGO_TEAM; distance *= 2) {
        ALGO_EACH(row, ALGO_ROWS) held->of[row][ALGO_LAST] = algo_scan_step(held->of[row][ALGO_LAST], distance);
    }
    algo_state total = algo_identity();
    ALGO_EACH(row, ALGO_ROWS) {
        algo_state *own = held->of[row];
        const algo_state through = algo_combine(total, own[ALGO_LAST]), previous = algo_shuffle(through, ALGO_RANK - 1);
        const algo_state before = ALGO_RANK == 0 ? total : previous;
        total = algo_shuffle(through, ALGO_TEAM - 1);
#if ALGO_INCLUSIVE || ALGO_CHECKS_SUM
        ALGO_EACH(lane, ALGO_WIDTH) own[lane] = lane == ALGO_LAST ? through : algo_combine(before, own[lane]);
#else
        ALGO_EACH(back, ALGO_WIDTH) own[ALGO_LAST - back] = back == ALGO_LAST ? before : algo_combine(before, own[ALGO_LAST - back - 1]);
#endif
    }
    return total;
}

ALGO_INLINE void algo_emit_run(ALGO_PARAMETERS ALGO_SINK, const algo_held *held, algo_state before, ulong start, ulong end, bool whole) {
#if ALGO_CHECKS_SUM
    algo_state row_before = before;
#endif
    ALGO_EACH(row, ALGO_ROWS) {
        const ulong at = start + ALGO_OFFSET + row * ALGO_ROW;
        algo_state states[ALGO_WIDTH];
        ALGO_EACH(lane, ALGO_WIDTH) states[lane] = algo_combine(before, held->of[row][lane]);
#if ALGO_CHECKS_SUM
        // The first item gets the last one's sum, which comes before its next row.
        const algo_state neighbour = algo_shuffle(states[ALGO_LAST], (ALGO_RANK + ALGO_TEAM - 1) % ALGO_TEAM);
        algo_state from = ALGO_RANK == 0 ? row_before : neighbour;
        row_before = neighbour;
        ALGO_EACH(lane, ALGO_WIDTH) {
            const algo_state to = states[lane];
            // An exclusive scan does not store the sum after the last element.
            *algo_misfits |= algo_wrapped(from, to) & (ALGO_INCLUSIVE || at + lane + 1 != end);
            if (!ALGO_INCLUSIVE) states[lane] = from;
            from = to;
        }
#endif
        algo_emit(ALGO_SINK_ARGUMENTS, states, at, end, whole);
    }
}

// Turns each team's total into that of the teams before it, and gives the total of all.
ALGO_INLINE algo_state algo_scan_teams(algo_state *state, __local algo_state *shared) {
    const uint team = ALGO_OWN_TEAM;
    if (ALGO_RANK == 0) shared[team] = *state;
    barrier(CLK_LOCAL_MEM_FENCE);
#if ALGO_WARPS
    const algo_state through = algo_scan_team(ALGO_RANK < ALGO_TEAMS ? shared[ALGO_RANK] : algo_identity());
    const algo_state previous = algo_shuffle(through, team - 1);
    *state = team == 0 ? algo_identity() : previous;
    return algo_shuffle(through, ALGO_TEAMS - 1);
#else
    for (uint distance = 1; distance < ALGO_TEAMS; distance *= 2) {
        if (team >= distance) *state = algo_combine(shared[team - distance], *state);
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[team] = *state;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    *state = team == 0 ? algo_identity() : shared[team - 1];
    return shared[ALGO_TEAMS - 1];
#endif
}

#if ALGO_WARPS

#include "ucl/algo/look_back.cl"

// Keeps memory busy while blocks wait for one another, and makes a later block's loads quick.
ALGO_INLINE void algo_prefetch(ALGO_PARAMETERS, ulong start, ulong len) {
#define ALGO_PREFETCH(name, pointer, type, alignment) prefetch((__global const uchar *)(pointer + ALGO_PLACE(pointer, start)), ALGO_TILE * sizeof(type));
    if (ALGO_AHEAD > 0 && ALGO_ITEM == 0 && start + ALGO_TILE <= len) { ALGO_INPUTS(ALGO_PREFETCH) }
}

ALGO_INLINE void algo_scan_tile(ALGO_PARAMETERS ALGO_SINK, uint tile, ulong len, bool whole, volatile __global ulong *board, __local algo_state *shared) {
    const ulong start = (ulong)tile * ALGO_TILE;
    algo_held held;
    algo_state state = algo_scan_run(ALGO_ARGUMENTS, &held, start, len, whole);
    algo_prefetch(ALGO_ARGUMENTS, start + (ulong)ALGO_AHEAD * ALGO_TILE, len);
    const algo_state total = algo_scan_teams(&state, shared);
    const algo_state before = algo_look_back(board, tile, total, shared + ALGO_TEAMS);
    algo_emit_run(ALGO_SINK_ARGUMENTS, &held, algo_combine(before, state), start, len, whole);
}

// Each chunk is one tile.
ALGO_KERNEL algo_scan(ALGO_KERNEL_PARAMETERS ALGO_SINK, ulong len, ulong chunk, volatile __global ulong *board ALGO_FLAG) {
    __local algo_state shared[ALGO_TEAMS + ALGO_LEVELS];
    __local uint ticket;
    ALGO_START_CHECKS;
    const uint tile = algo_claim_tile(board, &ticket);
    if ((tile + 1UL) * ALGO_TILE <= len) algo_scan_tile(ALGO_SINK_ARGUMENTS, tile, len, true, board, shared);
    else algo_scan_tile(ALGO_SINK_ARGUMENTS, tile, len, false, board, shared);
    ALGO_END_CHECKS;
}

#else

ALGO_KERNEL algo_scan(ALGO_KERNEL_PARAMETERS ALGO_SINK, ulong len, ulong chunk, __global const algo_state *totals ALGO_FLAG) {
    __local algo_state shared[ALGO_TEAMS];
    ALGO_START_CHECKS;
    ulong start = get_group_id(0) * chunk;
    const ulong end = start + chunk < len ? start + chunk : len;
    algo_state before = algo_combine_all(totals, get_group_id(0), shared);
    for (; start < end; start += ALGO_TILE) {
        const bool whole = start + ALGO_TILE <= end;
        algo_held held;
        algo_state state = whole ? algo_scan_run(ALGO_ARGUMENTS, &held, start, len, true)
                                 : algo_scan_run(ALGO_ARGUMENTS, &held, start, len, false);
        barrier(CLK_LOCAL_MEM_FENCE);
        const algo_state total = algo_scan_teams(&state, shared);
        if (whole) algo_emit_run(ALGO_SINK_ARGUMENTS, &held, algo_combine(before, state), start, len, true);
        else algo_emit_run(ALGO_SINK_ARGUMENTS, &held, algo_combine(before, state), start, len, false);
        before = algo_combine(before, total);
    }
    ALGO_END_CHECKS;
}

#endif
