// Fills and empties the accumulators of <ucl/scatter.h>. These macros come before it:
//
//   ALGO_REAL_BITS   the size of a term and of a sum
//   ALGO_INDEX       the type of an index, if it runs the whole scatter-add
#include "ucl/algo/common.cl"
#include <ucl/scatter.h>

// ALGO_LEAST is the exponent of the least subnormal number.
#if ALGO_REAL_BITS == 32
typedef float algo_real;
#define ALGO_ADD ucl_scatter_add_float
#define ALGO_AS_BITS as_uint
#define ALGO_FROM_BITS(bits) as_float((uint)(bits))
#define ALGO_FRACTION 23
#define ALGO_LEAST (-149)
#else
typedef double algo_real;
#define ALGO_ADD ucl_scatter_add_double
#define ALGO_AS_BITS as_ulong
#define ALGO_FROM_BITS as_double
#define ALGO_FRACTION 52
#define ALGO_LEAST (-1074)
#endif
#define ALGO_SIGN (1UL << (ALGO_REAL_BITS - 1))
#define ALGO_INFINITY (ALGO_SIGN - (1UL << ALGO_FRACTION))

#define ALGO_EACH_INDEX(index, count) for (ulong index = get_global_id(0); index < (count); index += get_global_size(0))

// A buffer whose rows have gaps between them.
#define ALGO_ROWS_OF(type, name) __global type *name, ulong name##_columns, ulong name##_gap
#define ALGO_AT(name, index) name[name##_gap ? index + index / name##_columns * name##_gap : index]

#ifdef ALGO_INDEX

// Makes an accumulator whose limit is `largest`, as far as that is a normal number.
ALGO_KERNEL algo_prepare(__global ucl_accumulator *words, ulong len, __global const algo_real *largest) {
    const int field = (ALGO_AS_BITS(*largest) & ALGO_INFINITY) >> ALGO_FRACTION;
    const long exponent = clamp(field, 1, (int)(ALGO_INFINITY >> ALGO_FRACTION) - 1) + ALGO_LEAST + ALGO_FRACTION + 1022;
    ALGO_EACH_INDEX(at, UCL_SCATTER_CELLS + 2 * len) words[at] = at == UCL_SCATTER_LEN ? len : at == UCL_SCATTER_EXPONENT ? exponent : 0;
}

ALGO_KERNEL algo_scatter(__global ucl_accumulator *words, ulong count, ALGO_ROWS_OF(const algo_real, x), ALGO_ROWS_OF(const ALGO_INDEX, indices)) {
    ALGO_EACH_INDEX(at, count) ALGO_ADD(words, ALGO_AT(indices, at), ALGO_AT(x, at));
}

#endif

// The bits of the float that is nearest to a cell, and of two such the even one. A unit is 2^`place`.
ALGO_INLINE ulong algo_round(long low, long high, int place) {
    ulong lower = (ulong)low + ((ulong)high << UCL_SCATTER_SPLIT);
    ulong upper = (low >> 63) + (high >> (64 - UCL_SCATTER_SPLIT)) + (lower < (ulong)low);
    const bool is_negative = (long)upper < 0;
    if (is_negative) upper = ~upper + (lower == 0), lower = -lower;
    // The last of 62 bits stands for all after it.
    const int width = upper ? 128 - (int)clz(upper) : 64 - (int)clz(lower), excess = max(width - 62, 0);
    const ulong bits = excess ? upper << (64 - excess) | lower >> excess | (lower << (64 - excess) != 0) : lower;
    const int least = max(place + width - (ALGO_FRACTION + 1), ALGO_LEAST), drop = least - place - excess;
    const ulong whole = drop <= 0 ? bits << -drop : drop > 63 ? 0 : (bits + (1UL << (drop - 1)) - 1 + (bits >> drop & 1)) >> drop;
    return whole == 0 ? 0 : min(((ulong)(least - ALGO_LEAST) << ALGO_FRACTION) + whole, ALGO_INFINITY) | (is_negative ? ALGO_SIGN : 0);
}

// Stores the cells in `sums` or `adds` them to it, and clears them. The `fault` starts as 0, and gets
// the greatest of 1 for a sum that does not fit, the word of a count that is not 0, and 5 for words
// that are no accumulator.
ALGO_KERNEL algo_take(__global ucl_accumulator *words, ulong len, ALGO_ROWS_OF(algo_real, sums), uint adds, __global uint *fault) {
    const int place = (int)clamp(words[UCL_SCATTER_EXPONENT], 1L, 2046L) - 1075;
    uint worst = 0;
    ALGO_EACH_INDEX(at, len) {
        const ulong bits = algo_round(words[UCL_SCATTER_LOW(at, len)], words[UCL_SCATTER_HIGH(at, len)], place);
        words[UCL_SCATTER_LOW(at, len)] = words[UCL_SCATTER_HIGH(at, len)] = 0;
        worst |= (bits & ALGO_INFINITY) == ALGO_INFINITY;
        if (!adds) {
            ALGO_AT(sums, at) = ALGO_FROM_BITS(bits);
        } else if (bits) {
            const algo_real old = ALGO_AT(sums, at), sum = old + ALGO_FROM_BITS(bits);
            worst |= (ALGO_AS_BITS(sum) & ALGO_INFINITY) == ALGO_INFINITY && (ALGO_AS_BITS(old) & ALGO_INFINITY) != ALGO_INFINITY;
            ALGO_AT(sums, at) = sum;
        }
    }
    if (get_global_id(0) == 0) {
        for (uint count = UCL_SCATTER_TOO_LARGE; count <= UCL_SCATTER_STRAY; ++count) {
            if (words[count]) worst = count;
            words[count] = 0;
        }
        if (words[UCL_SCATTER_LEN] != len || words[UCL_SCATTER_EXPONENT] != place + 1075) worst = 5;
    }
    if (worst) atomic_max(fault, worst);
}
