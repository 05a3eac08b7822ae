// The reduction of each segment. Beside the macros of operators.cl, it takes:
//
//   ALGO_OFFSET      the type of an offset
//   ALGO_KEY         that of a key, if the segments are runs of equal keys
//   ALGO_WARPS       whether sub-groups are warps
//   ALGO_BATCH       how many elements an item loads at once
//   ALGO_TEAM_LIMIT  the length up to which even one item takes a segment by itself
//   ALGO_PIECE       the most elements that a block takes of a long segment
//
// Each segment goes to a team of neighbouring items, whose size suits the mean length. One that is
// too long for that is listed in pieces, each for a block of the second kernel, and the third combines
// their totals. Only the places in that list depend on timing, and the order of operations does not.
#include "ucl/algo/common.cl"
#include "ucl/algo/operators.cl"
#include "ucl/algo/shuffle.cl"

// The words of `status`, which start as zeros.
#define ALGO_BAD_OFFSETS 0
#define ALGO_OVERFLOW 1
#define ALGO_LISTED 2

#define ALGO_ITEM ((uint)get_local_id(0))

typedef ALGO_OFFSET algo_offset;
typedef struct { ulong segment, index; } algo_piece;

// There are `most` segments, with an offset for the end of the last. For runs of keys, there are as
// many as `runs` says, if that is fewer, and no offset follows the last run.
#define ALGO_PARAMETERS \
    __global const algo_value *x, ulong len, __global const algo_offset *offsets, ulong most, __global const ALGO_INDEX *runs, \
    __global algo_result *results, __global uint *status, __global algo_piece *pieces

#ifdef ALGO_KEY
#define ALGO_SEGMENTS min(most, (ulong)*runs)
#define ALGO_END(segment) ((segment) + 1 == *runs ? len : (ulong)offsets[(segment) + 1])
#define ALGO_KEYS , __global const ALGO_KEY *keys, __global ALGO_KEY *unique
#else
#define ALGO_SEGMENTS most
#define ALGO_END(segment) ((ulong)offsets[(segment) + 1])
#define ALGO_KEYS
#endif

// The total of an item's next batch. Unless it is `whole`, loads past the end repeat the last element,
// since a GPU would wait for each load that has a condition.
ALGO_INLINE algo_partial algo_reduce_batch(__global const algo_value *x, ulong start, uint count, uint at, uint lanes, bool whole) {
    algo_value values[ALGO_BATCH];
    algo_partial terms[ALGO_BATCH];
    ALGO_EACH(next, ALGO_BATCH) values[next] = whole ? (x + at)[(ulong)next * lanes] : x[min(at + next * lanes, count - 1)];
    ALGO_EACH(next, ALGO_BATCH) {
        const algo_partial term = algo_lift(values[next], start + at + next * lanes);
        terms[next] = whole || at + next * lanes < count ? term : algo_open(algo_identity());
    }
    ALGO_EACH(next, ALGO_BATCH / 2) terms[next] = algo_gather(terms[next], terms[next + ALGO_BATCH / 2]);
    ALGO_EACH(next, ALGO_BATCH / 2 - 1) terms[0] = algo_gather(terms[0], terms[next + 1]);
    return terms[0];
}

// The total of `count` elements from `start`, of which this item takes every `lanes`th from `at` on.
ALGO_INLINE algo_state algo_reduce_lane(__global const algo_value *x, ulong start, uint count, uint at, uint lanes) {
    algo_partial total = algo_open(algo_identity());
    x += start;
#pragma nounroll
    for (; at + (ALGO_BATCH - 1) * lanes < count; at += ALGO_BATCH * lanes) {
        total = algo_gather(total, algo_reduce_batch(x, start, count, at, lanes, true));
    }
#if ALGO_BLOCK == 1
    for (; at < count; ++at) total = algo_gather(total, algo_lift(x[at], start + at));
#else
    if (at < count) total = algo_gather(total, algo_reduce_batch(x, start, count, at, lanes, false));
#endif
    return algo_widen(total);
}

// The total of a team, in its first item.
ALGO_INLINE algo_state algo_reduce_lanes(algo_state total, uint lanes, __local algo_state *shared) {
#if ALGO_BLOCK > 1
    const uint lane = ALGO_ITEM & (lanes - 1);
    const uint in_a_warp = ALGO_WARPS ? min(lanes, 32u) : 1;
    for (uint step = lanes / 2; step >= in_a_warp; step /= 2) {
        if (lane >= step && lane < 2 * step) shared[ALGO_ITEM] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step) total = algo_combine(total, shared[ALGO_ITEM + step]);
    }
    if (lanes > in_a_warp) barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = in_a_warp / 2; step > 0; step /= 2) {
        const algo_state later = algo_shuffle(total, ALGO_ITEM + step);
        if (lane < step) total = algo_combine(total, later);
    }
#endif
    return total;
}

ALGO_INLINE void algo_store(__global algo_result *result, algo_state total, __global uint *status) {
    *result = algo_finish(total);
#if ALGO_CHECKS_SUM
    if (!algo_total_fits(total)) atomic_or(status + ALGO_OVERFLOW, 1);
#endif
}

ALGO_INLINE uint algo_count_pieces(ulong count) { return (count + ALGO_PIECE - 1) / ALGO_PIECE; }

// `pieces` has `room` for all, unless bad offsets make segments overlap.
ALGO_KERNEL algo_reduce_segments(ALGO_PARAMETERS, uint room ALGO_KEYS) {
    __local algo_state shared[ALGO_BLOCK];
    const ulong segments = ALGO_SEGMENTS;
#ifndef ALGO_KEY
    if (get_global_id(0) == 0 && (offsets[0] != 0 || (ulong)offsets[most] != len)) atomic_or(status + ALGO_BAD_OFFSETS, 1);
#endif
    // About one batch for each item.
    const uint shift = clamp((int)clz(segments * ALGO_BATCH) - (int)clz(len), 0, 31 - (int)clz((uint)ALGO_BLOCK));
    const uint lanes = 1 << shift, lane = ALGO_ITEM & (lanes - 1), teams = ALGO_BLOCK >> shift;
    const uint limit = max((uint)ALGO_TEAM_LIMIT, lanes * (ALGO_PIECE / ALGO_BLOCK));
    const ulong share = ((segments + get_num_groups(0) - 1) / get_num_groups(0) + teams - 1) & -(ulong)teams;
    const ulong last = min(segments, (get_group_id(0) + 1) * share);
    for (ulong first = get_group_id(0) * share; first < last; first += teams) {
        const ulong segment = first + (ALGO_ITEM >> shift);
        const bool exists = segment < last;
        const ulong start = exists ? offsets[segment] : 0, end = exists ? ALGO_END(segment) : 0;
        const bool is_valid = start <= end && end <= len, is_short = is_valid && end - start <= limit;
        const algo_state own = algo_reduce_lane(x, is_short ? start : 0, is_short ? end - start : 0, lane, lanes);
        const algo_state total = algo_reduce_lanes(own, lanes, shared);
        if (exists && lane == 0) {
#ifdef ALGO_KEY
            unique[segment] = keys[start];
#endif
            algo_store(results + segment, total, status);
            if (!is_valid) atomic_or(status + ALGO_BAD_OFFSETS, 1);
            if (is_valid && !is_short) {
                const uint count = algo_count_pieces(end - start), place = atomic_add(status + ALGO_LISTED, count);
                for (uint index = 0; index < count && (ulong)place + index < room; ++index) {
                    const algo_piece piece = {segment, index};
                    pieces[place + index] = piece;
                }
            }
        }
    }
}

#define ALGO_EACH_PIECE(place) \
    const uint listed = status[ALGO_BAD_OFFSETS] ? 0 : status[ALGO_LISTED]; \
    for (uint place = get_group_id(0); place < listed; place += get_num_groups(0))

ALGO_KERNEL algo_reduce_pieces(ALGO_PARAMETERS, __global algo_state *totals) {
    __local algo_state shared[ALGO_BLOCK];
    ALGO_EACH_PIECE(place) {
        const algo_piece piece = pieces[place];
        const ulong start = offsets[piece.segment] + piece.index * ALGO_PIECE, rest = ALGO_END(piece.segment) - start;
        const algo_state own = algo_reduce_lane(x, start, min(rest, (ulong)ALGO_PIECE), ALGO_ITEM, ALGO_BLOCK);
        const algo_state total = algo_reduce_lanes(own, ALGO_BLOCK, shared);
        if (ALGO_ITEM == 0) {
            if (piece.index == 0 && rest <= ALGO_PIECE) algo_store(results + piece.segment, total, status);
            else totals[place] = total;
        }
    }
}

ALGO_KERNEL algo_join_pieces(ALGO_PARAMETERS, __global const algo_state *totals) {
    __local algo_state shared[ALGO_BLOCK];
    ALGO_EACH_PIECE(place) {
        const algo_piece piece = pieces[place];
        const uint count = piece.index == 0 ? algo_count_pieces(ALGO_END(piece.segment) - offsets[piece.segment]) : 0;
        algo_state total = algo_identity();
        if (count > 1) {
            for (uint index = ALGO_ITEM; index < count; index += ALGO_BLOCK) total = algo_combine(total, totals[place + index]);
        }
        total = algo_reduce_lanes(total, count > 1 ? ALGO_BLOCK : 1, shared);
        if (count > 1 && ALGO_ITEM == 0) algo_store(results + piece.segment, total, status);
    }
}
