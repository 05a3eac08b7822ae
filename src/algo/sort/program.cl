// The root of a radix sort's program. Each pass sorts by one digit, the lowest first: `algo_count`
// tells how often each digit occurs, and `algo_scatter` moves the elements. These macros come before it:
//
//   ALGO_KEY, _VALUE, _INDEX   unsigned types for the bits of keys and values, and for places
//   ALGO_PAIRS                 whether there are values
//   ALGO_INFINITY              the bits of a floating-point key's infinity, or 0 for integers
//   ALGO_BITS                  the width of a digit
//   ALGO_CPU, _WARPS, _CHAINED the method
//   ALGO_BLOCK, _ROWS          items per block, and elements per item
//   ALGO_WORD, _WORDS          the parts of a value that `algo_gather` moves, if there are any
//
// Another thread may change a `DynBuffer` between two launches, so no computed place is trusted.

#include "ucl/algo/common.cl"

#define ALGO_RADIX (1u << ALGO_BITS)
#define ALGO_ITEM ((uint)get_local_id(0))

typedef ALGO_KEY algo_key;
typedef ALGO_VALUE algo_value;
typedef ALGO_INDEX algo_index;

// Without `values`, each key's index is its value. Without `sorted_keys`, the keys are dropped.
#define ALGO_BUFFERS \
    __global const algo_key *keys, __global algo_key *sorted_keys, __global const algo_value *values, __global algo_value *sorted_values

// Each block has a `chunk` of the elements. The bits from `shift` to `end_bit` are still to be
// sorted by, and those of `flip` count inverted.
#define ALGO_PASS ulong len, ulong chunk, ulong flip, uint shift, uint end_bit, uint pass

// A float's bits become an integer of the same order, in which -0 is 0 and every NaN is greatest.
ALGO_INLINE algo_key algo_rank(algo_key key) {
#if ALGO_INFINITY
    const algo_key sign = (algo_key)1 << (8 * sizeof(algo_key) - 1), magnitude = key & (sign - 1);
    return magnitude > (algo_key)ALGO_INFINITY ? (algo_key)-1 : key & sign ? -key : key | sign;
#else
    return key;
#endif
}

// Where a pass finds its digit.
typedef struct { uint shift, flip, mask; } algo_field;

ALGO_INLINE algo_field algo_field_at(ulong flip, uint shift, uint end_bit) {
    const algo_field field = {shift, (uint)(flip >> shift), (1u << min(end_bit - shift, (uint)ALGO_BITS)) - 1};
    return field;
}

ALGO_INLINE uint algo_digit(algo_key rank, algo_field field) { return ((uint)(rank >> field.shift) ^ field.flip) & field.mask; }

#if ALGO_CPU
#include "ucl/algo/sort/cpu.cl"
#else
#include "ucl/algo/sort/gpu.cl"
#endif

#if ALGO_WORDS
// Moves values of any size once, to where the sort has put their indices.
ALGO_KERNEL algo_gather(__global const algo_value *order, __global const ALGO_WORD *from, __global ALGO_WORD *to, ulong len, ulong chunk) {
    const ulong start = get_group_id(0) * chunk, end = min(start + chunk, len);
    for (ulong at = start * ALGO_WORDS + ALGO_ITEM; at < end * ALGO_WORDS; at += ALGO_BLOCK) {
        to[at] = from[min((ulong)order[at / ALGO_WORDS], len - 1) * ALGO_WORDS + at % ALGO_WORDS];
    }
}
#endif
