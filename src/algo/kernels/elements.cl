// Moves packs of elements between buffers and registers, and runs the user's code on them.
//
// A pack starts at element `at`. Those from `end` on do not exist, unless it is known to be `whole`.
#pragma ucl only algo_ ALGO_

#if ALGO_ALIGNED
#define ALGO_RUN(name, pointer, type, alignment) \
    typedef struct { type of[ALGO_WIDTH]; } __attribute__((aligned(alignment))) algo_run_##pointer;
#else
#define ALGO_RUN(name, pointer, type, alignment) typedef struct { type of[ALGO_WIDTH]; } algo_run_##pointer;
#endif
ALGO_STREAMS(ALGO_RUN)

#define ALGO_MEMBER(name, pointer, type, alignment) algo_run_##pointer pointer;
typedef struct { ALGO_STREAMS(ALGO_MEMBER) } algo_pack;

#define ALGO_EXISTS(index) (whole || (index) < end)

// The compiler drops the load of an output that the code never reads.
ALGO_INLINE void algo_load(ALGO_PARAMETERS, algo_pack *pack, ulong at, ulong end, bool whole) {
#define ALGO_LOAD_RUN(name, pointer, type, alignment) pack->pointer = *(__global const algo_run_##pointer *)(pointer + ALGO_PLACE(pointer, at));
#define ALGO_LOAD_ONE(name, pointer, type, alignment) pack->pointer.of[lane] = pointer[ALGO_PLACE(pointer, at + lane)];
    if (ALGO_ALIGNED && whole) {
        ALGO_STREAMS(ALGO_LOAD_RUN)
    } else {
        ALGO_EACH(lane, ALGO_WIDTH) if (ALGO_EXISTS(at + lane)) { ALGO_STREAMS(ALGO_LOAD_ONE) }
    }
}

ALGO_INLINE void algo_store(ALGO_PARAMETERS, const algo_pack *pack, ulong at, ulong end, bool whole) {
#define ALGO_STORE_RUN(name, pointer, type, alignment) *(__global algo_run_##pointer *)(pointer + ALGO_PLACE(pointer, at)) = pack->pointer;
#define ALGO_STORE_ONE(name, pointer, type, alignment) pointer[ALGO_PLACE(pointer, at + lane)] = pack->pointer.of[lane];
    if (ALGO_ALIGNED && whole) {
        ALGO_OUTPUTS(ALGO_STORE_RUN)
    } else {
        ALGO_EACH(lane, ALGO_WIDTH) if (ALGO_EXISTS(at + lane)) { ALGO_OUTPUTS(ALGO_STORE_ONE) }
    }
}

#define ALGO_OWN(pointer) algo_own->pointer.of[algo_lane]
#define ALGO_WRITE_BACK(name, pointer, type, alignment) ALGO_OWN(pointer) = name;

#if ALGO_MAP

ALGO_INLINE void algo_evaluate(ALGO_PARAMETERS, algo_pack *algo_own, uint algo_lane, const long i) {
    ALGO_NAMES
    {
// What the code assigned before it returns has to be stored too.
#define return goto algo_done
#include "<expression>"
#undef return
    }
algo_done:
    ALGO_OUTPUTS(ALGO_WRITE_BACK)
}

#else

ALGO_INLINE algo_partial algo_evaluate(ALGO_PARAMETERS, algo_pack *algo_own, uint algo_lane, const long i) {
    ALGO_NAMES
#if ALGO_COMPACT
    const bool algo_outcome =
#elif !ALGO_CHECKS_CONVERSION && !ALGO_LANES
    const algo_value algo_outcome =
#endif
#include "<expression>"
#if ALGO_CHECKS_CONVERSION && !ALGO_COMPACT
    ALGO_CONVERT(algo_outcome);
#elif ALGO_LANES
    // One number would go to every lane, as after a list that lacks its cast.
    _Static_assert(vec_step(algo_raw) > 1, "the expression has to give a vector, as in `(float2)(x, y)`");
    const algo_value algo_outcome = algo_raw;
#endif
    ALGO_OUTPUTS(ALGO_WRITE_BACK)
    return algo_lift(algo_outcome, i);
}

// `total` combined with the values of a pack that is loaded.
ALGO_INLINE algo_partial algo_absorb(ALGO_PARAMETERS, algo_partial total, algo_pack *pack, ulong at, ulong end, bool whole) {
    ALGO_EACH(lane, ALGO_WIDTH) {
        if (ALGO_EXISTS(at + lane)) total = algo_gather(total, algo_evaluate(ALGO_ARGUMENTS, pack, lane, at + lane));
    }
    if (ALGO_REDUCE) algo_store(ALGO_ARGUMENTS, pack, at, end, whole);
    return total;
}

#if ALGO_CPU
ALGO_INLINE algo_partial algo_absorb_one(ALGO_PARAMETERS, algo_partial total, ulong at) {
    algo_pack pack;
    algo_load(ALGO_ARGUMENTS, &pack, at, 0, true);
    return algo_absorb(ALGO_ARGUMENTS, total, &pack, at, 0, true);
}
#endif

#endif
