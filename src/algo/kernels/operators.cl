// The operators. Each lifts an `algo_value` to an `algo_state`, combines states, and finishes one
// as an `algo_result`. These macros come before it:
//
//   ALGO_SUM, _EXTREME, _POSITION, _NORM or _CUSTOM   which operator it is
//   ALGO_VALUE, _INDEX                                the types of a value and of the host's `usize`
//   ALGO_REAL_BITS                                    the size of a floating-point value, or 0
//   ALGO_SIGNED                                       whether an integer value has a sign
//   ALGO_TOTAL_WORDS                                  for a sum that is that of reproducible.cl, or 0
//   ALGO_BEATS, _WORST                                `<` or `>`, and the value that beats no other
//   ALGO_LEFT, _RIGHT                                 the parameters of the user's operator
//   ALGO_RESTARTS                                     whether it is that of a scan by segment
//   ALGO_LANES                                        whether it takes vectors of such values
//
// An item adds a run of values to a total in three steps: it opens an `algo_partial`, gathers the
// values in it, and closes it. Only for an exact sum is that other than the total itself.
#pragma ucl only algo_ ALGO_

#if ALGO_TOTAL_WORDS && !ALGO_REDUCE
#error only a reduction of all elements takes the reproducible sum
#endif

#if defined ALGO_CUSTOM || defined ALGO_RESTARTS
#define ALGO_COMMUTES 0
#else
#define ALGO_COMMUTES 1
#endif

#if ALGO_REAL_BITS
#define ALGO_IS_NAN(value) ((value) != (value))
#else
#define ALGO_IS_NAN(value) false
#endif

#if ALGO_REDUCE && ALGO_CHECKS_SUM
#include "ucl/algo/exact_sum.cl"
#else

typedef ALGO_VALUE algo_value;

#if defined ALGO_POSITION

typedef struct { ulong index; algo_value value; } algo_state;
typedef ALGO_INDEX algo_result;

ALGO_INLINE algo_state algo_lift(algo_value value, ulong index) {
    algo_state state = {index, value};
    return state;
}

ALGO_INLINE algo_state algo_identity(void) { return algo_lift(ALGO_WORST, ULONG_MAX); }

ALGO_INLINE algo_state algo_combine(algo_state a, algo_state b) {
    const bool a_is_nan = ALGO_IS_NAN(a.value), b_is_nan = ALGO_IS_NAN(b.value);
    const bool tie = a.value == b.value || (a_is_nan & b_is_nan);
    const bool b_wins = tie ? b.index < a.index : b_is_nan || b.value ALGO_BEATS a.value;
    return algo_lift(b_wins ? b.value : a.value, b_wins ? b.index : a.index);
}

ALGO_INLINE algo_result algo_finish(algo_state state) { return state.index; }

#elif defined ALGO_NORM

// Blue's method: very small and very large values are scaled by a power of two before they are
// squared, and summed apart from the rest.
#if ALGO_REAL_BITS == 32
#define ALGO_SMALL 0x1p-63f
#define ALGO_LARGE 0x1p40f
#define ALGO_UP 0x1p86f
#define ALGO_DOWN 0x1p-86f
#else
#define ALGO_SMALL 0x1p-511
#define ALGO_LARGE 0x1p480
#define ALGO_UP 0x1p600
#define ALGO_DOWN 0x1p-600
#endif

typedef struct { algo_value small, medium, large; } algo_state;
typedef algo_value algo_result;

ALGO_INLINE algo_state algo_lift(algo_value value, ulong index) {
    const bool is_small = fabs(value) < ALGO_SMALL, is_large = fabs(value) > ALGO_LARGE;
    const algo_value scaled = value * (is_small ? ALGO_UP : is_large ? ALGO_DOWN : 1), square = scaled * scaled;
    algo_state state = {is_small ? square : 0, is_small || is_large ? 0 : square, is_large ? square : 0};
    return state;
}

ALGO_INLINE algo_state algo_identity(void) { return algo_lift(0, 0); }

ALGO_INLINE algo_state algo_combine(algo_state a, algo_state b) {
    algo_state sum = {a.small + b.small, a.medium + b.medium, a.large + b.large};
    return sum;
}

ALGO_INLINE algo_result algo_finish(algo_state sums) {
    const algo_value medium = sqrt(sums.medium);
    // `hypot` would let an infinity hide a NaN.
    if (isnan(medium)) return medium;
    if (sums.large > 0) return hypot(sqrt(sums.large) * ALGO_UP, medium);
    return sums.small > 0 ? hypot(sqrt(sums.small) * ALGO_DOWN, medium) : medium;
}

#else

typedef algo_value algo_state;
typedef algo_value algo_result;

ALGO_INLINE algo_state algo_lift(algo_value value, ulong index) { return value; }
ALGO_INLINE algo_result algo_finish(algo_state state) { return state; }

#if defined ALGO_SUM

ALGO_INLINE algo_state algo_identity(void) { return 0; }

ALGO_INLINE algo_state algo_combine(algo_state a, algo_state b) {
#if ALGO_REAL_BITS
    return a + b;
#else
    // A signed sum that overflows would be undefined.
    return (ulong)a + (ulong)b;
#endif
}

#if ALGO_CHECKS_SUM
// Whether a running sum wrapped around from one element to the next. Up to the first that does not
// fit they are exact, however they were grouped, so that is the first step of which this holds.
ALGO_INLINE uint algo_wrapped(algo_state from, algo_state to) {
#if ALGO_SIGNED && !ALGO_CPU
    // For a plain difference, the compiler would keep each element in a register beside its sum.
    const algo_state half_step = rhadd(to, (algo_state)~from);
    return (algo_state)(half_step ^ (half_step << 1)) < 0;
#elif ALGO_SIGNED
    const algo_state step = (ulong)to - (ulong)from;
    return (algo_state)((from ^ to) & (step ^ to)) < 0;
#else
    return to < from;
#endif
}
#endif

#elif defined ALGO_EXTREME

ALGO_INLINE algo_state algo_identity(void) { return ALGO_WORST; }
ALGO_INLINE algo_state algo_combine(algo_state a, algo_state b) { return b ALGO_BEATS a || ALGO_IS_NAN(b) ? b : a; }

#else

ALGO_INLINE algo_state algo_identity(void) {
    return
#include "<identity>"
}

ALGO_INLINE algo_state algo_combine(const algo_state ALGO_LEFT, const algo_state ALGO_RIGHT) {
    return
#include "<operator>"
}

#endif
#endif

#ifdef ALGO_RESTARTS
#include "ucl/algo/restarts.cl"
#endif

typedef algo_state algo_partial;

ALGO_INLINE algo_partial algo_open(algo_state total) { return total; }
ALGO_INLINE algo_partial algo_gather(algo_partial a, algo_partial b) { return algo_combine(a, b); }
ALGO_INLINE algo_state algo_close(algo_state total, algo_partial partial) { return partial; }
ALGO_INLINE algo_state algo_widen(algo_partial partial) { return partial; }

#endif

#if ALGO_LANES
#include "ucl/algo/lanes.cl"
#endif

// Stores a reduction's result. Where nothing else sets the flag, the host has not cleared it.
#if !(ALGO_REDUCE && ALGO_CHECKS_SUM)
#define ALGO_CONCLUDE(total) *result = algo_finish(total)
#elif ALGO_CHECKS_CONVERSION
#define ALGO_CONCLUDE(total) *result = algo_finish(total), atomic_or(algo_flag, (uint)!algo_total_fits(total))
#else
#define ALGO_CONCLUDE(total) *result = algo_finish(total), *algo_flag = !algo_total_fits(total)
#endif
