// A pass of the sort on a GPU. A block sorts a tile in local memory, so that it stores runs of
// neighbours. It has an item for each digit, which finds where that digit's run goes.

#define ALGO_TILE (ALGO_BLOCK * ALGO_ROWS)

// Each team has a run of the tile, and takes it in rows of one element per item.
#define ALGO_TEAM (ALGO_BLOCK < 32 ? ALGO_BLOCK : 32)
#define ALGO_TEAMS (ALGO_BLOCK / ALGO_TEAM)
#define ALGO_OWN_TEAM (ALGO_ITEM / ALGO_TEAM)
#define ALGO_LANE (ALGO_ITEM % ALGO_TEAM)

// `Plan::new` knows its size.
typedef struct {
    algo_key keys[ALGO_TILE];
    algo_value values[ALGO_PAIRS ? ALGO_TILE : 1];
    // From a place in the sorted tile to one in the output, for each digit. Before that, scans use it.
    algo_index moves[ALGO_RADIX];
    // First each team's count of each digit, then the place of its next such element.
    uint places[ALGO_TEAMS][ALGO_RADIX];
#if !ALGO_WARPS
    uint lanes[ALGO_TEAMS][ALGO_RADIX];
#endif
    uint ticket;
    algo_key zero;
} algo_shared;

#if ALGO_WARPS

#define ALGO_TEAM_BARRIER sub_group_barrier(CLK_LOCAL_MEM_FENCE)

// The lanes of this team that have the same digit. Lane n finds those whose lower four bits are n,
// and those whose upper four are. A vote on clear bits lets NVIDIA's compiler test all at once.
ALGO_INLINE uint algo_peers(uint digit, __local algo_shared *shared) {
    uint lower = ~0u, upper = ~0u;
    ALGO_EACH(bit, 4) {
        const uint inverter = -(ALGO_LANE >> bit & 1);
        lower &= sub_group_ballot(!(digit & 1u << bit)).x ^ inverter;
        upper &= sub_group_ballot(!(digit & 16u << bit)).x ^ inverter;
    }
    return sub_group_shuffle(lower, digit) & sub_group_shuffle(upper, digit >> 4);
}

// The sum over the lower items. A barrier has to come between two uses of `sums`.
ALGO_INLINE algo_index algo_sum_below(algo_index own, __local algo_index *sums) {
    algo_index through = sub_group_scan_inclusive_add(own);
    if (ALGO_LANE == ALGO_TEAM - 1) sums[ALGO_OWN_TEAM] = through;
    barrier(CLK_LOCAL_MEM_FENCE);
    ALGO_EACH(team, ALGO_TEAMS - 1) through += team < ALGO_OWN_TEAM ? sums[team] : 0;
    return through - own;
}

#else

#define ALGO_TEAM_BARRIER barrier(CLK_LOCAL_MEM_FENCE)

ALGO_INLINE uint algo_peers(uint digit, __local algo_shared *shared) {
    atomic_or(&shared->lanes[ALGO_OWN_TEAM][digit], 1u << ALGO_LANE);
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared->lanes[ALGO_OWN_TEAM][digit];
}

ALGO_INLINE algo_index algo_sum_below(algo_index own, __local algo_index *sums) {
    algo_index through = own;
    for (uint distance = 1; distance < ALGO_BLOCK; distance *= 2) {
        sums[ALGO_ITEM] = through;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ALGO_ITEM >= distance) through += sums[ALGO_ITEM - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return through - own;
}

#endif

#if ALGO_CHAINED
#include "ucl/algo/sort/chain.cl"
#else
#define ALGO_COUNTED 1
#endif

// Chained, it adds the digits of all passes to a row each. Otherwise it writes its chunk's row.
ALGO_KERNEL algo_count(__global const algo_key *keys, __global algo_index *table, ALGO_PASS) {
    __local uint counts[ALGO_COUNTED][ALGO_RADIX];
    ALGO_EACH(each, ALGO_COUNTED) counts[each][ALGO_ITEM] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint passes = ALGO_CHAINED ? max((end_bit - shift + ALGO_BITS - 1) / ALGO_BITS, 1u) : 1;
    const ulong start = get_group_id(0) * chunk, end = min(start + chunk, len);
    ulong at = start + ALGO_ITEM;
    for (; at + ALGO_TILE - ALGO_BLOCK < end; at += ALGO_TILE) {
        algo_key ranks[ALGO_ROWS];
        ALGO_EACH(row, ALGO_ROWS) ranks[row] = algo_rank(keys[at + row * ALGO_BLOCK]);
        for (uint each = 0; each < passes; ++each) {
            const algo_field field = algo_field_at(flip, shift + each * ALGO_BITS, end_bit);
            ALGO_EACH(row, ALGO_ROWS) atomic_inc(&counts[each][algo_digit(ranks[row], field)]);
        }
    }
    for (; at < end; at += ALGO_BLOCK) {
        const algo_key rank = algo_rank(keys[at]);
        for (uint each = 0; each < passes; ++each) {
            atomic_inc(&counts[each][algo_digit(rank, algo_field_at(flip, shift + each * ALGO_BITS, end_bit))]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#if ALGO_CHAINED
    for (uint each = 0; each < passes; ++each) atom_add(&table[each * ALGO_RADIX + ALGO_ITEM], (algo_index)counts[each][ALGO_ITEM]);
#else
    table[get_group_id(0) * ALGO_RADIX + ALGO_ITEM] = counts[0][ALGO_ITEM];
#endif
}

ALGO_INLINE void algo_clear(__local algo_shared *shared) {
    if (ALGO_ITEM == 0) shared->zero = 0;
    ALGO_EACH(team, ALGO_TEAMS) {
        shared->places[team][ALGO_ITEM] = 0;
#if !ALGO_WARPS
        shared->lanes[team][ALGO_ITEM] = 0;
#endif
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// `next` is where the tile's run of this item's digit goes, unless the chain tells. It gives the
// run's end. Elements that do not exist have the highest digit, so they come last.
ALGO_INLINE algo_index algo_sort_tile(ALGO_BUFFERS, __global algo_index *table, __local algo_shared *shared, algo_field field,
                                      uint pass, algo_index tile, algo_index next, algo_index len, bool whole) {
    const algo_index start = tile * ALGO_TILE;
    const uint present = whole ? ALGO_TILE : min(len - start, (algo_index)ALGO_TILE);
    const uint first = ALGO_OWN_TEAM * ALGO_ROWS * ALGO_TEAM + ALGO_LANE;
    int left = (int)present - (int)first;
    const ulong origin = (ulong)start + first;
#define ALGO_EXISTS(row) (whole || (int)(row) * ALGO_TEAM < left)
#define ALGO_DIGIT(row) (ALGO_EXISTS(row) ? algo_digit(algo_rank(own_keys[row]), field) : ALGO_RADIX - 1)
    __local uint *places = shared->places[ALGO_OWN_TEAM];
    algo_key own_keys[ALGO_ROWS];
    algo_value own_values[ALGO_ROWS];
    ALGO_EACH(row, ALGO_ROWS) own_keys[row] = ALGO_EXISTS(row) ? keys[origin + row * ALGO_TEAM] : 0;
    // Counting comes first, so that later tiles have the counts long before they ask.
    ALGO_EACH(row, ALGO_ROWS) atomic_inc(&places[ALGO_DIGIT(row)]);
    barrier(CLK_LOCAL_MEM_FENCE);

    uint count = 0;
    ALGO_EACH(team, ALGO_TEAMS) count += shared->places[team][ALGO_ITEM];
#if ALGO_CHAINED
    if (len > ALGO_TILE) next = algo_announce(table, pass, tile, count, shared->moves);
#endif
    if (ALGO_PAIRS) ALGO_EACH(row, ALGO_ROWS) {
        const ulong at = origin + shared->zero + row * ALGO_TEAM;
        own_values[row] = values && ALGO_EXISTS(row) ? values[at] : (algo_value)at;
    }
    const uint below = algo_sum_below(count, shared->moves);
    uint taken = below;
    ALGO_EACH(team, ALGO_TEAMS) {
        const uint its = shared->places[team][ALGO_ITEM];
        shared->places[team][ALGO_ITEM] = taken;
        taken += its;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // A compiler that knew these to be unchanged would have kept each digit in registers.
    const algo_key zero = shared->zero;
    left += (int)zero;
    ALGO_EACH(row, ALGO_ROWS) {
        own_keys[row] ^= zero;
        const uint digit = ALGO_DIGIT(row), peers = algo_peers(digit, shared);
        const uint place = places[digit] + popcount(peers & ((1u << ALGO_LANE) - 1));
        ALGO_TEAM_BARRIER;
        if (peers >> ALGO_LANE == 1) {
            places[digit] = place + 1;
#if !ALGO_WARPS
            shared->lanes[ALGO_OWN_TEAM][digit] = 0;
#endif
        }
        shared->keys[place] = own_keys[row];
        if (ALGO_PAIRS) shared->values[place] = own_values[row];
        ALGO_TEAM_BARRIER;
    }
#if ALGO_CHAINED
    if (tile > 0) next = algo_look_back(table, pass, tile, count);
#endif
    shared->moves[ALGO_ITEM] = len > ALGO_TILE ? next - below : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 8
    for (uint row = 0; row < ALGO_ROWS; ++row) {
        const uint place = row * ALGO_BLOCK + ALGO_ITEM;
        const algo_key key = shared->keys[place];
        const algo_index to = shared->moves[algo_digit(algo_rank(key), field)] + place;
        const bool is_stored = (whole || place < present) && to < len;
        if (is_stored && (!ALGO_PAIRS || sorted_keys)) sorted_keys[to] = key;
        if (ALGO_PAIRS && is_stored) sorted_values[to] = shared->values[place];
    }
    return next + count;
}

// There is no table if there is one tile.
ALGO_KERNEL algo_scatter(ALGO_BUFFERS, __global algo_index *table, ALGO_PASS) {
    __local algo_shared shared;
    const algo_field field = algo_field_at(flip, shift, end_bit);
#define ALGO_SORT_TILE(next, whole) algo_sort_tile(keys, sorted_keys, values, sorted_values, table, &shared, field, pass, tile, next, len, whole)
#if ALGO_CHAINED
    if (ALGO_ITEM == 0) shared.ticket = len > ALGO_TILE ? algo_claim_tile(table, pass) : 0;
    algo_clear(&shared);
    const uint tile = shared.ticket;
    if ((tile + 1UL) * ALGO_TILE <= len) ALGO_SORT_TILE(0, true);
    else ALGO_SORT_TILE(0, false);
#else
    const uint rows = len > ALGO_TILE ? get_num_groups(0) : 0;
    algo_index next = 0, total = 0;
#pragma unroll 8
    for (uint row = 0; row < rows; ++row) {
        if (row == get_group_id(0)) next = total;
        total += table[row * ALGO_RADIX + ALGO_ITEM];
    }
    next += algo_sum_below(total, shared.moves);
    const ulong start = get_group_id(0) * chunk, end = min(start + chunk, len);
    for (ulong tile = start / ALGO_TILE; tile * ALGO_TILE < end; ++tile) {
        algo_clear(&shared);
        next = ALGO_SORT_TILE(next, false);
    }
#endif
}
