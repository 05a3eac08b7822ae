// How each tile of a pass learns from the earlier ones where its runs go, so that the pass reads
// the keys once.
//
// The table starts as zeros. It has a row of counts for each pass, a row of tickets, and a row for
// each tile. There a tile posts its count of each digit, and later the end of that digit's run. A
// state shares the word, so both arrive together with no fence. States count on by 2 with each
// pass, so what one pass leaves reads as empty in the next.

#define ALGO_COUNTED ((8 * sizeof(algo_key) + ALGO_BITS - 1) / ALGO_BITS)

// How many earlier tiles an item asks at once. One by one, it would wait for memory each time.
#define ALGO_WINDOW 2

enum { ALGO_EMPTY, ALGO_COUNT, ALGO_END };

// Tiles go to blocks in the order that those start, so a block waits only for ones that are running.
ALGO_INLINE uint algo_claim_tile(__global algo_index *table, uint pass) {
    return atomic_inc((volatile __global uint *)&table[ALGO_COUNTED * ALGO_RADIX + pass]);
}

ALGO_INLINE volatile __global algo_index *algo_entry(__global algo_index *table, uint tile) {
    return table + (ALGO_COUNTED + 1) * ALGO_RADIX + ALGO_ITEM + (ulong)tile * ALGO_RADIX;
}

ALGO_INLINE void algo_post(__global algo_index *table, uint pass, uint tile, uint state, algo_index number) {
    *algo_entry(table, tile) = number << 2 | (2 * pass + state) % 4;
}

// Posts a tile's count, and waits for nothing. The first tile gets the start of its run.
ALGO_INLINE algo_index algo_announce(__global algo_index *table, uint pass, uint tile, uint count, __local algo_index *sums) {
    algo_index start = 0;
    if (tile == 0) {
        start = algo_sum_below(table[pass * ALGO_RADIX + ALGO_ITEM], sums);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    algo_post(table, pass, tile, tile == 0 ? ALGO_END : ALGO_COUNT, start + count);
    return start;
}

// Adds up counts back to a posted end, which the first tile has at the latest. Gives the run's start.
ALGO_INLINE algo_index algo_look_back(__global algo_index *table, uint pass, uint tile, uint count) {
    algo_index start = 0;
    uint nearest = tile - 1, state = ALGO_COUNT;
    while (state != ALGO_END) {
        algo_index posted[ALGO_WINDOW];
        ALGO_EACH(back, ALGO_WINDOW) posted[back] = *algo_entry(table, nearest - min(back, nearest));
        state = ALGO_COUNT;
        ALGO_EACH(back, ALGO_WINDOW) if (state == ALGO_COUNT) {
            state = ((uint)posted[back] - 2 * pass) % 4;
            start += state == ALGO_EMPTY ? 0 : posted[back] >> 2;
            nearest -= state == ALGO_COUNT;
        }
    }
    algo_post(table, pass, tile, ALGO_END, start + count);
    return start;
}
