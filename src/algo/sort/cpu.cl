// A pass of the sort on a CPU: one item per chunk. The table has a row of counts for each chunk.

// Elements leave in runs of this many for each digit, so that few stores miss the caches.
#define ALGO_RUN 32

// So many keys are loaded before any is counted. In many virtual machines, a load waits for the
// addresses of all stores before it.
#define ALGO_BATCH 4

#define ALGO_LOAD_BATCH(present) \
    algo_key batch[ALGO_BATCH]; \
    uint digits[ALGO_BATCH]; \
    ALGO_EACH(k, present) batch[k] = keys[at + k], digits[k] = algo_digit(algo_rank(batch[k]), field)

// Gives `each` whole batches, and then the last keys one by one.
#define ALGO_WALK(each) \
    ulong at = start; \
    for (; at + ALGO_BATCH <= end; at += ALGO_BATCH) { ALGO_LOAD_BATCH(ALGO_BATCH); ALGO_EACH(k, ALGO_BATCH) each(k); } \
    for (; at < end; ++at) { ALGO_LOAD_BATCH(1); each(0); }

ALGO_KERNEL algo_count(__global const algo_key *keys, __global algo_index *table, ALGO_PASS) {
    const algo_field field = algo_field_at(flip, shift, end_bit);
    const ulong start = get_group_id(0) * chunk, end = min(start + chunk, len);
    // With two sets, equal digits in a row wait less for one another.
    uint counts[2][ALGO_RADIX] = {{0}};
#define ALGO_TALLY(k) counts[k % 2][digits[k]] += 1
    ALGO_WALK(ALGO_TALLY)
    for (uint digit = 0; digit < ALGO_RADIX; ++digit) table[get_group_id(0) * ALGO_RADIX + digit] = counts[0][digit] + counts[1][digit];
}

ALGO_INLINE void algo_flush(ALGO_BUFFERS, const algo_key *run_keys, const algo_value *run_values, ulong to, uint count, ulong len) {
    if (to + count > len) return;
    if (sorted_keys) for (uint k = 0; k < count; ++k) sorted_keys[to + k] = run_keys[k];
    if (ALGO_PAIRS) for (uint k = 0; k < count; ++k) sorted_values[to + k] = run_values[k];
}

ALGO_KERNEL algo_scatter(ALGO_BUFFERS, __global const algo_index *table, ALGO_PASS) {
    const algo_field field = algo_field_at(flip, shift, end_bit);
    const ulong start = get_group_id(0) * chunk, end = min(start + chunk, len);
    algo_index next[ALGO_RADIX] = {0}, totals[ALGO_RADIX] = {0}, lower = 0;
    for (ulong row = 0; row < get_num_groups(0); ++row) {
        if (row == get_group_id(0)) for (uint digit = 0; digit < ALGO_RADIX; ++digit) next[digit] = totals[digit];
        for (uint digit = 0; digit < ALGO_RADIX; ++digit) totals[digit] += table[row * ALGO_RADIX + digit];
    }
    for (uint digit = 0; digit < ALGO_RADIX; lower += totals[digit++]) next[digit] += lower;

    algo_key run_keys[ALGO_RADIX][ALGO_RUN];
    algo_value run_values[ALGO_RADIX][ALGO_PAIRS ? ALGO_RUN : 1];
    uint held[ALGO_RADIX] = {0};
#define ALGO_FLUSH(count) algo_flush(keys, sorted_keys, values, sorted_values, run_keys[digit], run_values[digit], next[digit], count, len)
#define ALGO_HOLD(k) { \
        const uint digit = digits[k], place = held[digit]; \
        held[digit] = (place + 1) % ALGO_RUN; \
        run_keys[digit][place] = batch[k]; \
        if (ALGO_PAIRS) run_values[digit][place] = values ? values[at + k] : (algo_value)(at + k); \
        if (place + 1 == ALGO_RUN) ALGO_FLUSH(ALGO_RUN), next[digit] += ALGO_RUN; \
    }
    ALGO_WALK(ALGO_HOLD)
    for (uint digit = 0; digit < ALGO_RADIX; ++digit) ALGO_FLUSH(held[digit]);
}
