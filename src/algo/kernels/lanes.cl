// Wraps a built-in operator so that it takes each lane of a vector by itself, and takes over its names.
//
//   ALGO_LANES, _EACH_LANE(each)   their number, and each(digit) for each of them
//   ALGO_VECTOR, _STORED           the type of a value, and that of a result, which may be packed
//   ALGO_PACK                      the function from the one to the other, or nothing
#pragma ucl only algo_ ALGO_

typedef struct { algo_state of[ALGO_LANES]; } algo_states;
#if ALGO_CHECKS_SUM && ALGO_REDUCE
typedef struct { algo_partial of[ALGO_LANES]; } algo_partials;
#else
typedef algo_states algo_partials;
#endif

#define ALGO_ALL(type, each) type all = {{ALGO_EACH_LANE(each)}}; return all;
#define ALGO_LIFT(digit) algo_lift(a.s##digit, 0),
#define ALGO_IDENTITY(digit) algo_identity(),
#define ALGO_COMBINE(digit) algo_combine(a.of[0x##digit], b.of[0x##digit]),
#define ALGO_OPEN(digit) algo_open(a.of[0x##digit]),
#define ALGO_GATHER(digit) algo_gather(a.of[0x##digit], b.of[0x##digit]),
#define ALGO_CLOSE(digit) algo_close(a.of[0x##digit], b.of[0x##digit]),
#define ALGO_WIDEN(digit) algo_widen(a.of[0x##digit]),

ALGO_INLINE algo_partials algo_lift_lanes(ALGO_VECTOR a, ulong index) { ALGO_ALL(algo_partials, ALGO_LIFT) }
ALGO_INLINE algo_states algo_identity_lanes(void) { ALGO_ALL(algo_states, ALGO_IDENTITY) }
ALGO_INLINE algo_states algo_combine_lanes(algo_states a, algo_states b) { ALGO_ALL(algo_states, ALGO_COMBINE) }
ALGO_INLINE algo_partials algo_open_lanes(algo_states a) { ALGO_ALL(algo_partials, ALGO_OPEN) }
ALGO_INLINE algo_partials algo_gather_lanes(algo_partials a, algo_partials b) { ALGO_ALL(algo_partials, ALGO_GATHER) }
ALGO_INLINE algo_states algo_close_lanes(algo_states a, algo_partials b) { ALGO_ALL(algo_states, ALGO_CLOSE) }
ALGO_INLINE algo_states algo_widen_lanes(algo_partials a) { ALGO_ALL(algo_states, ALGO_WIDEN) }

ALGO_INLINE ALGO_STORED algo_finish_lanes(algo_states a) {
#define ALGO_FINISH(digit) all.s##digit = algo_finish(a.of[0x##digit]);
    ALGO_VECTOR all = 0;
    ALGO_EACH_LANE(ALGO_FINISH)
    return ALGO_PACK(all);
}

#if ALGO_CHECKS_SUM && ALGO_REDUCE
#define ALGO_FITS(digit) & algo_total_fits(a.of[0x##digit])
ALGO_INLINE bool algo_lanes_fit(algo_states a) { return 1 ALGO_EACH_LANE(ALGO_FITS); }
#define algo_total_fits algo_lanes_fit
#elif ALGO_CHECKS_SUM
#define ALGO_WRAPPED(digit) | algo_wrapped(a.of[0x##digit], b.of[0x##digit])
ALGO_INLINE uint algo_lane_wrapped(algo_states a, algo_states b) { return 0 ALGO_EACH_LANE(ALGO_WRAPPED); }
#define algo_wrapped algo_lane_wrapped
#endif

#define algo_value ALGO_VECTOR
#define algo_result ALGO_STORED
#define algo_state algo_states
#define algo_partial algo_partials
#define algo_lift algo_lift_lanes
#define algo_identity algo_identity_lanes
#define algo_combine algo_combine_lanes
#define algo_open algo_open_lanes
#define algo_gather algo_gather_lanes
#define algo_close algo_close_lanes
#define algo_widen algo_widen_lanes
#define algo_finish algo_finish_lanes
