// The histogram. These macros come before it:
//
//   ALGO_EVEN, _EDGES or _KEYS   how a sample finds its bin
//   ALGO_SAMPLE, _SUM            the types of a sample and of a bin
//   ALGO_WEIGHT                  that of a weight, if there are any
//   ALGO_EDGE                    the type in which a sample is compared with an edge
//   ALGO_DOUBLE                  whether even edges are worked out in `double`
//   ALGO_ADD                     the atomic addition for a bin
//   ALGO_CHECKS_SUM              whether an integer bin may wrap around
//   ALGO_DIRECT                  whether items add to the bins themselves
//   ALGO_ROWS, _WIDTH            packs per item, elements per pack
//
// Unless it is direct, a block tallies one chunk of the samples for one slice of the bins in local
// memory. Few bins get a copy for each bank of that, so neighbouring items never collide.
#include "ucl/algo/common.cl"

#define ALGO_ITEM (ALGO_BLOCK == 1 ? 0 : (uint)get_local_id(0))
#define ALGO_NO_BIN UINT_MAX

typedef ALGO_SAMPLE algo_sample;
typedef ALGO_SUM algo_sum;
typedef ALGO_EDGE algo_edge;

#ifdef ALGO_WEIGHT
typedef ALGO_WEIGHT algo_weight;
typedef algo_sum algo_tally;
#define ALGO_WEIGHED(weight) (weight)
#else
typedef uchar algo_weight;
typedef uint algo_tally;
#define ALGO_WEIGHED(weight) 1
#endif

// Adding ALGO_ROUNDER leaves the nearest integer in the low bits, which is cheaper than converting.
#if ALGO_DOUBLE
typedef double algo_real;
#define ALGO_ROUNDER 0x1.8p52
#define ALGO_ROUNDED(sum) (uint)as_ulong(sum)
#else
typedef float algo_real;
#define ALGO_ROUNDER 0x1.8p23f
#define ALGO_ROUNDED(sum) (as_uint(sum) - as_uint(ALGO_ROUNDER))
#endif

#define ALGO_BINS uint bins, __global const algo_edge *edges, algo_real low, algo_real high, algo_real step, algo_real scale
#define ALGO_PASS_BINS bins, edges, low, high, step, scale

ALGO_INLINE uint algo_find_bin(algo_sample sample, ALGO_BINS) {
    const algo_edge value = sample;
#if defined ALGO_KEYS
    return (ulong)value < bins ? (uint)value : ALGO_NO_BIN;
#elif defined ALGO_EVEN
    // The quotient only finds the nearest edge, so its rounding moves no sample to another bin.
    const algo_real nearest = (value - low) * scale + ALGO_ROUNDER;
    // Through a variable, the product is rounded first, as in NumPy's edges.
    const algo_real distance = (nearest - ALGO_ROUNDER) * step;
    const uint bin = ALGO_ROUNDED(nearest) - (value < (algo_edge)(low + distance));
    return (value >= (algo_edge)low) & (value <= (algo_edge)high) ? min(bin, bins - 1) : ALGO_NO_BIN;
#else
    uint bin = 0;
#pragma nounroll
    for (uint left = bins; left > 1; left -= left / 2) bin += edges[bin + left / 2] <= value ? left / 2 : 0;
    return (value >= edges[0]) & (value <= edges[bins]) ? bin : ALGO_NO_BIN;
#endif
}

// A bin's `carry` counts how often additions wrapped around, upwards less downwards. Its sum is exact
// if that ends as 0, whatever their order was.
ALGO_INLINE algo_sum algo_plus(algo_sum old, algo_sum term, __global long *carries, uint bin) {
#if ALGO_CHECKS_SUM
    const algo_sum sum = (ulong)old + (ulong)term;
    if ((sum < old) != (term < 0)) atom_add(carries + bin, term < 0 ? -1L : 1L);
    return sum;
#else
    return old + term;
#endif
}

ALGO_INLINE void algo_add_to_bin(__global algo_sum *sums, __global long *carries, uint bin, algo_sum term) {
    if (term != 0) algo_plus(ALGO_ADD(sums + bin, term), term, carries, bin);
}

// What an item knows besides the bins.
typedef struct {
    // Its block's slice.
    uint first, width, copies;
    // Direct: its latest bin, and what it has yet to add to that. A crowded bin then gets few additions.
    uint bin;
    algo_sum pending;
    uint strays;
} algo_item;

#define ALGO_SINK __local algo_tally *tallies, __global algo_sum *sums, __global long *carries
#define ALGO_PASS_SINK tallies, sums, carries

ALGO_INLINE void algo_tally_one(algo_item *own, uint bin, algo_tally weight, ALGO_SINK) {
    own->strays |= bin == ALGO_NO_BIN;
    if (bin - own->first >= own->width) return;
#if ALGO_DIRECT
    if (bin != own->bin) {
        algo_add_to_bin(sums, carries, own->bin, own->pending);
        own->bin = bin, own->pending = 0;
    }
    own->pending = algo_plus(own->pending, weight, carries, bin);
#else
    __local algo_tally *tally = tallies + (bin - own->first) * own->copies + (ALGO_ITEM & (own->copies - 1));
#if defined ALGO_WEIGHT && ALGO_BLOCK == 1
    *tally = algo_plus(*tally, weight, carries, bin);
#elif defined ALGO_WEIGHT
    algo_plus(ALGO_ADD(tally, weight), weight, carries, bin);
#elif ALGO_BLOCK == 1
    ++*tally;
#else
    atomic_inc(tally);
#endif
#endif
}

#define ALGO_PACK(type) struct { type of[ALGO_WIDTH]; } __attribute__((aligned(ALGO_WIDTH * sizeof(type))))
typedef ALGO_PACK(algo_sample) algo_samples;
typedef ALGO_PACK(algo_weight) algo_weights;

// An item's share of a tile.
#define ALGO_TILE (ALGO_BLOCK * ALGO_ROWS * ALGO_WIDTH)
typedef struct {
    algo_samples samples[ALGO_ROWS];
#ifdef ALGO_WEIGHT
    algo_weights weights[ALGO_ROWS];
#endif
} algo_tile;

ALGO_INLINE algo_tile algo_load_tile(__global const algo_sample *x, __global const algo_weight *weights, ulong at) {
    algo_tile tile;
    ALGO_EACH(row, ALGO_ROWS) {
        tile.samples[row] = ((__global const algo_samples *)(x + at) + ALGO_ITEM)[row * ALGO_BLOCK];
#ifdef ALGO_WEIGHT
        tile.weights[row] = ((__global const algo_weights *)(weights + at) + ALGO_ITEM)[row * ALGO_BLOCK];
#endif
    }
    return tile;
}

// `sums`, any `carries` and any `flag` start as zeros. The flag is for stray keys and unsorted edges.
ALGO_KERNEL algo_histogram(__global const algo_sample *x, __global const algo_weight *weights, ulong len, ulong chunk, ALGO_BINS,
                           uint slices, uint copies, ALGO_SINK, __global uint *flag) {
    // The blocks that share a chunk run together, so that the cache serves all but one.
    const uint group = get_group_id(0), width = (bins + slices - 1) / slices, first = group % slices * width;
    algo_item own = {first, min(width, bins - first), ALGO_BLOCK == 1 ? 1 : copies};
    ulong at = group / slices * chunk;
    const ulong end = min(at + chunk, len);
#if !ALGO_DIRECT
    for (uint place = ALGO_ITEM; place < own.width * own.copies; place += ALGO_BLOCK) tallies[place] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#endif

#if ALGO_BLOCK > 1
    // The next tile is on its way while this one is tallied.
    algo_tile next = {0};
    if (at + ALGO_TILE <= end) next = algo_load_tile(x, weights, at);
#pragma nounroll
    for (; at + ALGO_TILE <= end; at += ALGO_TILE) {
        const algo_tile tile = next;
        if (at + 2 * ALGO_TILE <= end) next = algo_load_tile(x, weights, at + ALGO_TILE);
        ALGO_EACH(row, ALGO_ROWS) ALGO_EACH(lane, ALGO_WIDTH) {
            const uint bin = algo_find_bin(tile.samples[row].of[lane], ALGO_PASS_BINS);
            algo_tally_one(&own, bin, ALGO_WEIGHED(tile.weights[row].of[lane]), ALGO_PASS_SINK);
        }
    }
#endif
    for (at += ALGO_ITEM; at < end; at += ALGO_BLOCK) {
        algo_tally_one(&own, algo_find_bin(x[at], ALGO_PASS_BINS), ALGO_WEIGHED(weights[at]), ALGO_PASS_SINK);
    }

#if ALGO_DIRECT
    algo_add_to_bin(sums, carries, own.bin, own.pending);
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint place = ALGO_ITEM; place < own.width; place += ALGO_BLOCK) {
        algo_sum sum = 0;
        // Each item starts at another bank.
        for (uint copy = 0; copy < own.copies; ++copy) {
            sum = algo_plus(sum, tallies[place * own.copies + ((place + copy) & (own.copies - 1))], carries, first + place);
        }
        algo_add_to_bin(sums, carries, first + place, sum);
    }
#endif

#if defined ALGO_KEYS
    if (own.strays) atomic_or(flag, 1);
#elif defined ALGO_EDGES
    for (ulong bin = get_global_id(0); bin < bins; bin += get_global_size(0)) {
        if (!(edges[bin] <= edges[bin + 1])) atomic_or(flag, 1);
    }
#endif
}
