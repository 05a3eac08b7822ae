// The sum of floats that is exact until it is rounded, once. Integers alone are added, so no order
// matters, and the time does not depend on the values.
//
// A total is ALGO_TOTAL_WORDS words: digits, of which number d counts units of 2^(32 d - 1075), and
// then whether there was a NaN, an infinity, and a negative one. A digit has 64 bits, so totals can be
// added word by word.
//
// A block first adds the pieces of each term to a table. Its rows are ALGO_STEP bits apart, and on
// a GPU each lane has a column, and so a bank of local memory, of its own.
#pragma ucl only algo_ ALGO_

#define ALGO_DIGITS (ALGO_TOTAL_WORDS - 3)
#define ALGO_ITEM ((uint)get_local_id(0))

// ALGO_BASE is the bit of a total just below that of the least subnormal number.
#if ALGO_REAL_BITS == 32
typedef uint algo_bits;
typedef int algo_signed;
#define ALGO_AS_BITS as_uint
#define ALGO_FROM_BITS as_float
#define ALGO_FRACTION 23
#define ALGO_EXPONENTS 256
#define ALGO_BASE 925
#define ALGO_STEP 8
#else
typedef ulong algo_bits;
typedef long algo_signed;
#define ALGO_AS_BITS as_ulong
#define ALGO_FROM_BITS as_double
#define ALGO_FRACTION 52
#define ALGO_EXPONENTS 2048
#define ALGO_BASE 0
#define ALGO_STEP 16
#endif
#define ALGO_INFINITY ((algo_bits)(ALGO_EXPONENTS - 1) << ALGO_FRACTION)
#define ALGO_SIGN ((algo_bits)1 << (ALGO_REAL_BITS - 1))

// A term's last piece has up to 4 more bits, and a sign.
#if ALGO_CPU
typedef long algo_cell;
#define ALGO_PIECE 32
// With one, each addition would wait for the last.
#define ALGO_COLUMNS 4
#define ALGO_ADD(cell, piece) (*(cell) += (piece))
#else
typedef int algo_cell;
#define ALGO_PIECE 16
#define ALGO_COLUMNS (ALGO_BLOCK < 32 ? ALGO_BLOCK : 32)
#define ALGO_ADD(cell, piece) atomic_add(cell, piece)
// So many whole tiles cannot overflow a cell.
#define ALGO_TILES ((ALGO_REAL_BITS == 32 ? 1 << 15 : 1 << 11) * ALGO_COLUMNS / ALGO_TILE)
#endif
#define ALGO_PIECES (ALGO_REAL_BITS / ALGO_PIECE)
#define ALGO_LAST_PIECE (ALGO_PIECE * (ALGO_PIECES - 1))
#define ALGO_TABLE_ROWS ((ALGO_EXPONENTS + ALGO_LAST_PIECE) / ALGO_STEP)

// The greatest upper word of an item's terms, with a sign and without. They show what is not finite,
// with no branch. Such a term spoils the digits, which then do not matter.
typedef struct { int positive; uint negative; } algo_extremes;
#define ALGO_LOWER_BITS (ALGO_REAL_BITS - 32)
#define ALGO_UPPER_INFINITY ((uint)(ALGO_INFINITY >> ALGO_LOWER_BITS))
#define ALGO_LEADING_ONE (1u << (ALGO_FRACTION - ALGO_LOWER_BITS))

ALGO_INLINE void algo_add(algo_value term, __local algo_cell *column, algo_extremes *extremes) {
    const uint upper = ALGO_AS_BITS(term) >> ALGO_LOWER_BITS, lower = ALGO_LOWER_BITS ? (uint)ALGO_AS_BITS(term) : 0;
    extremes->positive = max(extremes->positive, (int)(upper | min(lower, 1u)));
    extremes->negative = max(extremes->negative, upper | min(lower, 1u));
    // A subnormal number has no leading one, and the place of the least normal ones.
    const uint size = upper & INT_MAX, place = max(size / ALGO_LEADING_ONE, 1u), shift = place % ALGO_STEP;
    const algo_signed whole = (algo_bits)min(size, upper % ALGO_LEADING_ONE | ALGO_LEADING_ONE) << ALGO_LOWER_BITS | lower;
    // For a choice, GCC would branch.
    const algo_signed sign = (int)upper >> 31, number = (whole ^ sign) - sign;
    const algo_bits shifted = (algo_bits)number << shift;
    // In bytes, NVIDIA's compiler works the address out once for all pieces.
    __local algo_cell *cell = (__local algo_cell *)((__local char *)column + (place - shift) * (ALGO_COLUMNS * (uint)sizeof(algo_cell) / ALGO_STEP));
    ALGO_EACH(piece, ALGO_PIECES) {
        if (piece + 1 < ALGO_PIECES) ALGO_ADD(cell, (algo_cell)(shifted >> piece * ALGO_PIECE & ((1UL << ALGO_PIECE) - 1)));
        else ALGO_ADD(cell, (algo_cell)(ALGO_REAL_BITS == 32 ? (algo_signed)shifted >> ALGO_LAST_PIECE : number >> (ALGO_LAST_PIECE - shift)));
        cell += ALGO_PIECE / ALGO_STEP * ALGO_COLUMNS;
    }
}

ALGO_INLINE void algo_add_pack(ALGO_PARAMETERS, algo_pack *pack, ulong at, ulong end, bool whole, __local algo_cell *column, algo_extremes *extremes) {
    ALGO_EACH(lane, ALGO_WIDTH) if (ALGO_EXISTS(at + lane)) algo_add(algo_evaluate(ALGO_ARGUMENTS, pack, lane, at + lane), column, extremes);
    algo_store(ALGO_ARGUMENTS, pack, at, end, whole);
}

ALGO_INLINE void algo_add_alone(ALGO_PARAMETERS, ulong at, ulong end, bool whole, __local algo_cell *column, algo_extremes *extremes) {
    algo_pack pack;
    algo_load(ALGO_ARGUMENTS, &pack, at, end, whole);
    algo_add_pack(ALGO_ARGUMENTS, &pack, at, end, whole, column, extremes);
}

// Empties the table into its rows' sums. Neighbours start at different columns, and so in different banks.
ALGO_INLINE void algo_drain(__local algo_cell *table, __local long *sums) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint row = ALGO_ITEM; row < ALGO_TABLE_ROWS; row += ALGO_BLOCK) {
        long sum = sums[row];
#pragma unroll 4
        for (uint column = 0; column < ALGO_COLUMNS; ++column) {
            __local algo_cell *const cell = &table[row * ALGO_COLUMNS + (row + column) % ALGO_COLUMNS];
            sum += *cell;
            *cell = 0;
        }
        sums[row] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// What the rows' sums give to one digit. Each reaches over three.
ALGO_INLINE long algo_digit(__local const long *sums, int digit) {
    long sum = 0;
    for (int row = max(32 * (digit - 2) - ALGO_BASE + ALGO_STEP - 1, 0) / ALGO_STEP; row < ALGO_TABLE_ROWS; ++row) {
        const int bit = ALGO_BASE + row * ALGO_STEP, part = digit - bit / 32;
        if (part < 0) break;
        const long above = sums[row] >> (32 - bit % 32);
        sum += part == 0 ? (long)((uint)sums[row] << bit % 32) : part == 1 ? (long)(uint)above : above >> 32;
    }
    return sum;
}

// Writes the total of each block's `chunk` of elements.
ALGO_KERNEL algo_reduce(ALGO_KERNEL_PARAMETERS, ulong len, ulong chunk, __global long *totals ALGO_FLAG) {
    __local algo_cell table[ALGO_TABLE_ROWS * ALGO_COLUMNS];
    __local long sums[ALGO_TABLE_ROWS];
    __local uint specials;
    ALGO_START_CHECKS;
    for (uint at = ALGO_ITEM; at < ALGO_TABLE_ROWS * ALGO_COLUMNS; at += ALGO_BLOCK) table[at] = 0;
    for (uint row = ALGO_ITEM; row < ALGO_TABLE_ROWS; row += ALGO_BLOCK) sums[row] = 0;
    if (ALGO_ITEM == 0) specials = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    ulong start = get_group_id(0) * chunk;
    const ulong end = start + chunk < len ? start + chunk : len;
    __local algo_cell *const column = table + ALGO_ITEM % ALGO_COLUMNS;
    algo_extremes extremes = {0, 0};
#if ALGO_CPU
    ALGO_EACH_RUN(start, stop, end) {
        for (; start + ALGO_COLUMNS <= stop; start += ALGO_COLUMNS) {
            ALGO_EACH(next, ALGO_COLUMNS) algo_add_alone(ALGO_ARGUMENTS, start + next, end, true, table + next, &extremes);
        }
#pragma nounroll
        for (; start < stop; ++start) algo_add_alone(ALGO_ARGUMENTS, start, end, true, column, &extremes);
    }
#else
    const uint offset = ALGO_ITEM * ALGO_WIDTH, stride = ALGO_BLOCK * ALGO_WIDTH;
    algo_pack packs[ALGO_ROWS], next[ALGO_ROWS];
    if (start + ALGO_TILE <= end) ALGO_EACH(row, ALGO_ROWS) algo_load(ALGO_ARGUMENTS, &next[row], start + offset + row * stride, end, true);
#pragma nounroll
    for (uint tiles = 1; start + ALGO_TILE <= end; start += ALGO_TILE, ++tiles) {
        ALGO_EACH(row, ALGO_ROWS) packs[row] = next[row];
        if (start + 2 * ALGO_TILE <= end) ALGO_EACH(row, ALGO_ROWS) algo_load(ALGO_ARGUMENTS, &next[row], start + ALGO_TILE + offset + row * stride, end, true);
        // The next tile arrives while this one is added. Without this, the compiler puts its loads off.
        barrier(CLK_LOCAL_MEM_FENCE);
        ALGO_EACH(row, ALGO_ROWS) algo_add_pack(ALGO_ARGUMENTS, &packs[row], start + offset + row * stride, end, true, column, &extremes);
        if (tiles % ALGO_TILES == 0) algo_drain(table, sums);
    }
#pragma nounroll
    for (ulong at = start + ALGO_ITEM * ALGO_WIDTH; at < end; at += ALGO_BLOCK * ALGO_WIDTH) {
        algo_add_alone(ALGO_ARGUMENTS, at, end, false, column, &extremes);
    }
#endif
    const uint positive = extremes.positive, negative = max(extremes.negative, 1u << 31) - (1u << 31);
    if (max(positive, negative) > ALGO_UPPER_INFINITY) atomic_or(&specials, 1);
    if (positive == ALGO_UPPER_INFINITY) atomic_or(&specials, 2);
    if (negative == ALGO_UPPER_INFINITY) atomic_or(&specials, 4);
    ALGO_END_CHECKS;
    algo_drain(table, sums);
    for (uint word = ALGO_ITEM; word < ALGO_TOTAL_WORDS; word += ALGO_BLOCK) {
        totals[get_group_id(0) * ALGO_TOTAL_WORDS + word] = word < ALGO_DIGITS ? algo_digit(sums, word) : (long)(specials >> (word - ALGO_DIGITS) & 1);
    }
}

// Leaves 32 bits in each digit but the last, and says whether the total, or its negation, is below 0.
ALGO_INLINE bool algo_carry(__local ulong *total, bool negates) {
    ulong digit = 0;
#pragma unroll 8
    for (uint at = 0; at < ALGO_DIGITS; ++at) {
        digit = (ulong)((long)digit >> 32) + (negates ? -total[at] : total[at]);
        total[at] = at + 1 < ALGO_DIGITS ? (ulong)(uint)digit : digit;
    }
    return (long)digit < 0;
}

// The bits of the float that is nearest to a total above or at 0, and of two such the even one.
ALGO_INLINE algo_bits algo_round(__local const ulong *total) {
    int top = ALGO_DIGITS - 1;
    if (total[top]) return ALGO_INFINITY;
    while (top > 0 && !total[top]) --top;
    const int least = max(32 * top + 63 - (int)clz(total[top]) - ALGO_FRACTION, ALGO_BASE + 1);
    // Those bits, and the one below them.
    ulong bits = 0, rest = 0;
    for (int at = 0; at < top - 2; ++at) rest |= total[at];
    for (int at = max(top - 2, 0); at <= top; ++at) {
        const int shift = 32 * at - (least - 1);
        bits |= shift >= 0 ? total[at] << shift : shift > -32 ? total[at] >> -shift : 0;
        rest |= shift >= 0 ? 0 : shift > -32 ? total[at] << (64 + shift) : total[at];
    }
    const ulong whole = (bits >> 1) + (bits & 1 && (rest || bits & 2));
    return min(((ulong)(least - ALGO_BASE - 1) << ALGO_FRACTION) + whole, (ulong)ALGO_INFINITY);
}

// Groups of items that each add up some of the totals.
#define ALGO_GROUPS (ALGO_BLOCK < ALGO_TOTAL_WORDS ? 1 : ALGO_BLOCK / ALGO_TOTAL_WORDS)
// How many words an item loads at once, so that it waits for memory less often.
#define ALGO_BATCH (ALGO_CPU ? 1 : 8)

// Adds totals, and stores theirs in `words` or, rounded, in `result`.
ALGO_KERNEL algo_conclude(__global const long *totals, uint count, uint rounds, __global long *words, __global algo_value *result ALGO_FLAG) {
    __local ulong total[ALGO_GROUPS * ALGO_TOTAL_WORDS];
    const uint len = count * ALGO_TOTAL_WORDS, stride = ALGO_GROUPS * ALGO_TOTAL_WORDS;
    for (uint own = ALGO_ITEM; own < stride; own += ALGO_BLOCK) {
        ulong sum = 0;
        for (uint at = own; at < len; at += ALGO_BATCH * stride) {
            ulong batch[ALGO_BATCH];
            ALGO_EACH(next, ALGO_BATCH) batch[next] = totals[min(at + next * stride, len - 1)];
            ALGO_EACH(next, ALGO_BATCH) sum += at + next * stride < len ? batch[next] : 0;
        }
        total[own] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint word = ALGO_ITEM; word < ALGO_TOTAL_WORDS; word += ALGO_BLOCK) {
        for (uint group = 1; group < ALGO_GROUPS; ++group) total[word] += total[group * ALGO_TOTAL_WORDS + word];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ALGO_ITEM == 0) {
        const bool is_negative = algo_carry(total, false);
        const bool has_nan = total[ALGO_DIGITS], has_plus = total[ALGO_DIGITS + 1], has_minus = total[ALGO_DIGITS + 2];
        if (!rounds) {
            for (uint at = 0; at < ALGO_TOTAL_WORDS; ++at) words[at] = at < ALGO_DIGITS ? total[at] : (ulong)(total[at] != 0);
        } else {
            if (is_negative) algo_carry(total, true);
            const algo_bits sign = (has_plus || has_minus ? has_minus : is_negative) ? ALGO_SIGN : 0;
            const algo_bits nan = ALGO_INFINITY | (algo_bits)1 << (ALGO_FRACTION - 1);
            const algo_bits size = has_plus || has_minus ? ALGO_INFINITY : algo_round(total);
            *result = ALGO_FROM_BITS(has_nan || (has_plus && has_minus) ? nan : sign | size);
        }
    }
}
