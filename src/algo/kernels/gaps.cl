// Where an element is, if the streams are rows with gaps between them. Indices count the elements
// alone, row after row. ALGO_GAPS is the width of the integers that reach them all, or 0 for no gaps.
#pragma ucl only algo_ ALGO_

#if ALGO_GAPS

#if ALGO_GAPS == 32
typedef uint algo_place;
#else
typedef ulong algo_place;
#endif

// The length of a row, the two numbers that divide by it, and the elements between each stream's rows.
#define ALGO_GAP_PARAMETER(name, pointer, type, alignment) , ulong algo_gap_##pointer
#define ALGO_GAP_ARGUMENT(name, pointer, type, alignment) , algo_gap_##pointer
#define ALGO_GAP_PARAMETERS , ulong algo_columns, ulong algo_inverse, ulong algo_shift ALGO_STREAMS(ALGO_GAP_PARAMETER)
#define ALGO_GAP_ARGUMENTS , algo_columns, algo_inverse, algo_shift ALGO_STREAMS(ALGO_GAP_ARGUMENT)
#define ALGO_ROW_OF(at) (mul_hi(2 * (algo_place)(at), (algo_place)algo_inverse) >> (uint)algo_shift)

#else
#define ALGO_GAP_PARAMETERS
#define ALGO_GAP_ARGUMENTS
#endif

// ALGO_PLACE is an element's distance from the first of its stream. On a CPU it stands in a statement
// after ALGO_EACH_RUN, which moves `at` to `end` by the runs in one row, each of which ends at `stop`.
#if ALGO_GAPS && ALGO_CPU
#define ALGO_ROW_PARAMETER , ulong algo_row
#define ALGO_ROW_ARGUMENT , algo_row
#define ALGO_PLACE(pointer, at) ((at) + algo_row * algo_gap_##pointer)
#define ALGO_EACH_RUN(at, stop, end) \
    for (ulong algo_row = ALGO_ROW_OF(at), stop = min((algo_row + 1) * algo_columns, end); at < end; \
         ++algo_row, at = stop, stop = min(stop + algo_columns, end))
#else
#define ALGO_ROW_PARAMETER
#define ALGO_ROW_ARGUMENT
#define ALGO_EACH_RUN(at, stop, end) const ulong stop = end;
#if ALGO_GAPS
#define ALGO_PLACE(pointer, at) ((algo_place)(at) + ALGO_ROW_OF(at) * (algo_place)algo_gap_##pointer)
#else
#define ALGO_PLACE(pointer, at) (at)
#endif
#endif
