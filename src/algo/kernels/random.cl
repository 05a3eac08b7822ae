// Fills a buffer from a generator's state, which is a seed, a stream and a position. It takes:
//
//   ALGO_BITS, _INTEGERS, _UNIFORM or _NORMAL   the distribution
//   ALGO_ELEMENT                                a float, or an integer without a sign
//   ALGO_WORDS                                  how many of the stream's words an element takes
//   ALGO_CPU, _BLOCK                            as in program.cl
#include <ucl/random.h>
#include "ucl/algo/common.cl"

#define ALGO_WIDTH (4 / ALGO_WORDS)
#define ALGO_PARAMETERS __global ALGO_ELEMENT *restrict x, ulong len, ALGO_ELEMENT shift, ALGO_ELEMENT scale, ALGO_ELEMENT top

// The elements that come from one block of four words.
typedef struct { ALGO_ELEMENT of[ALGO_WIDTH]; } __attribute__((aligned(ALGO_WIDTH * sizeof(ALGO_ELEMENT)))) algo_pack;

ALGO_INLINE algo_pack algo_draw(ulong seed, ulong stream, ulong block, ALGO_ELEMENT shift, ALGO_ELEMENT scale, ALGO_ELEMENT top) {
#ifdef ALGO_NORMAL
    // A fill may end within a pair, whose words no other distribution may then use. No position
    // reaches these blocks.
    block |= (ulong)ALGO_WORDS << 62;
#endif
    const ucl_random_words words = ucl_philox(seed, stream, block);
#if ALGO_WORDS == 1
    const uint bits[] = {words.x, words.y, words.z, words.w};
#define ALGO_NAMED(function) function##_float
#else
    const ulong bits[] = {ucl_random_join(words.x, words.y), ucl_random_join(words.z, words.w)};
#define ALGO_NAMED(function) function##_double
#endif
    algo_pack pack;
#if defined ALGO_BITS
    ALGO_EACH(lane, ALGO_WIDTH) pack.of[lane] = bits[lane];
#elif defined ALGO_INTEGERS && ALGO_WORDS == 2
    ALGO_EACH(lane, ALGO_WIDTH) pack.of[lane] = shift + ucl_random_scale(bits[lane], bits[lane] >> 32, scale);
#elif defined ALGO_INTEGERS
    const ulong middle = bits[1] * scale;
    pack.of[0] = shift + mul_hi(bits[1], scale) + (middle + mul_hi(bits[0], scale) < middle);
#elif defined ALGO_UNIFORM
    // Not every processor would fuse a plain product.
    ALGO_EACH(lane, ALGO_WIDTH) pack.of[lane] = fmin(fma(ALGO_NAMED(ucl_random_unit)(bits[lane]), scale, shift), top);
#else
    pack.of[0] = ALGO_NAMED(ucl_random_pair)(bits[0], bits[1], &pack.of[1]);
#if ALGO_WORDS == 1
    pack.of[2] = ucl_random_pair_float(bits[2], bits[3], &pack.of[3]);
#endif
    ALGO_EACH(lane, ALGO_WIDTH) pack.of[lane] = pack.of[lane] * scale + shift;
#endif
    return pack;
}

// Where in the stream the first element is, counted in elements.
static ulong algo_first(ulong position) { return (position + ALGO_WORDS - 1) / ALGO_WORDS; }

// How many elements come before the first whole pack.
static ulong algo_head(ulong first, ulong len) { return min(-first % ALGO_WIDTH, len); }

// Stores the whole packs. Each block takes a `chunk` of them.
ALGO_KERNEL algo_fill(__global const ulong *restrict state, ALGO_PARAMETERS, uint chunk, uint is_aligned) {
    const ulong seed = state[0], stream = state[1], first = algo_first(state[2]), head = algo_head(first, len);
    const ulong packs = (len - head) / ALGO_WIDTH, start = min((ulong)get_group_id(0) * chunk, packs);
    const ulong block = (first + head) / ALGO_WIDTH + start;
    const uint count = min(packs - start, (ulong)chunk);
    __global ALGO_ELEMENT *const to = x + head + start * ALGO_WIDTH;
    for (uint at = ALGO_CPU ? 0 : get_local_id(0); at < count; at += ALGO_BLOCK) {
        const algo_pack pack = algo_draw(seed, stream, block + at, shift, scale, top);
        if (!ALGO_CPU && is_aligned && head == 0) ((__global algo_pack *)to)[at] = pack;
        else ALGO_EACH(lane, ALGO_WIDTH) to[(ulong)at * ALGO_WIDTH + lane] = pack.of[lane];
    }
}

// Stores the parts of packs at both ends, and moves the position on.
ALGO_KERNEL algo_advance(__global ulong *restrict state, ALGO_PARAMETERS) {
    if (get_local_id(0) != 0) return;
    const ulong first = algo_first(state[2]), head = algo_head(first, len), tail = (len - head) % ALGO_WIDTH;
#pragma nounroll
    for (uint done = 0; done < head + tail; ++done) {
        const ulong at = done < head ? done : len - (head + tail - done);
        const algo_pack pack = algo_draw(state[0], state[1], (first + at) / ALGO_WIDTH, shift, scale, top);
        x[at] = pack.of[(first + at) % ALGO_WIDTH];
    }
    state[2] = (first + len) * ALGO_WORDS;
}
