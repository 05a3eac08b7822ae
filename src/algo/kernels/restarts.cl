// Wraps a built-in operator so that a scan starts anew in each segment, and takes over its names.
#pragma ucl only algo_ ALGO_

// A run of elements has a restart, or an odd number of them. The latter changes with each restart,
// so two neighbouring states tell whether there is one between them.
#define ALGO_ANY 1u
#define ALGO_ODD 2u

// `since` is the total since the last restart.
typedef struct { algo_state since; uint restarts; } algo_span;

ALGO_INLINE algo_span algo_span_of(algo_state since, uint restarts) {
    algo_span span = {since, restarts};
    return span;
}

// `marks` has a bit for each element. In an inclusive scan it marks the first of each segment. In an
// exclusive one it marks the last, whose value no result takes in.
ALGO_INLINE algo_span algo_term(algo_value value, __global const uint *marks, ulong index) {
    const bool is_marked = marks[index / 32] >> index % 32 & 1;
    const algo_state own = !ALGO_INCLUSIVE && is_marked ? algo_identity() : algo_lift(value, index);
    return algo_span_of(own, is_marked ? ALGO_ANY | ALGO_ODD : 0);
}

ALGO_INLINE algo_span algo_join(algo_span a, algo_span b) {
    const algo_state both = algo_combine(a.since, b.since);
    return algo_span_of(b.restarts ? b.since : both, (a.restarts ^ (b.restarts & ALGO_ODD)) | (b.restarts & ALGO_ANY));
}

ALGO_INLINE algo_span algo_no_span(void) { return algo_span_of(algo_identity(), 0); }
ALGO_INLINE algo_result algo_finish_span(algo_span span) { return algo_finish(span.since); }

#if ALGO_CHECKS_SUM
ALGO_INLINE uint algo_span_wrapped(algo_span from, algo_span to) {
    return algo_wrapped(from.since, to.since) & !((from.restarts ^ to.restarts) & ALGO_ODD);
}
#define algo_wrapped algo_span_wrapped
#endif

#define algo_value algo_span
#define algo_state algo_span
#define algo_lift(span, index) (span)
#define algo_identity algo_no_span
#define algo_combine algo_join
#define algo_finish algo_finish_span
