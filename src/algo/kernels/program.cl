// The root of every algorithm's program. These macros come before it:
//
//   ALGO_MAP, _REDUCE, _COMPACT   which algorithm it is; a scan if none
//   ALGO_AXIS                     whether a reduction is along an axis
//   ALGO_INCLUSIVE                whether a scan's result takes in its own element
//   ALGO_CPU, _WARPS              the style of the device
//   ALGO_BLOCK, _ROWS, _WIDTH     items per block, packs per item, elements per pack
//   ALGO_AHEAD                    how many tiles ahead a one-pass scan prefetches
//   ALGO_ALIGNED                  whether a pack can be moved as a vector
//   ALGO_DECLARE(qualifier)       the user's arguments as parameters, with a qualifier on pointers
//   ALGO_PASS                     the same, to pass on
//   ALGO_NAMES                    declarations of the names that the user's code sees
//   ALGO_STREAMS(each)            each(name, pointer, type, alignment) for the buffers that are
//                                 taken element by element, where `name` is of the stored type
//   ALGO_OUTPUTS(each)            the same for those of them that are written
//   ALGO_INPUTS(each)             the same for the rest, or for all if there is no rest
//
// Each file starts with this pragma, which hides the macros, functions and types of the user's helpers.
#pragma ucl only algo_ ALGO_

#include "ucl/algo/common.cl"
#include "ucl/algo/checks.cl"
#include "ucl/algo/gaps.cl"

// Oclgrind cannot run a function with `restrict` parameters once it is inlined.
#define ALGO_PARAMETERS ALGO_DECLARE() ALGO_GAP_PARAMETERS ALGO_ROW_PARAMETER ALGO_MISFITS_PARAMETER
#define ALGO_ARGUMENTS ALGO_PASS ALGO_GAP_ARGUMENTS ALGO_ROW_ARGUMENT ALGO_MISFITS_ARGUMENT
#define ALGO_KERNEL_PARAMETERS ALGO_DECLARE(restrict) ALGO_GAP_PARAMETERS

#define ALGO_TILE (ALGO_BLOCK * ALGO_ROWS * ALGO_WIDTH)

#if !ALGO_MAP
#include "ucl/algo/operators.cl"
#endif
#include "ucl/algo/elements.cl"

#if ALGO_MAP
#include "ucl/algo/map.cl"
#elif ALGO_AXIS
#include "ucl/algo/axis.cl"
#elif ALGO_TOTAL_WORDS
#include "ucl/algo/reproducible.cl"
#elif ALGO_CPU
#include "ucl/algo/reduce_cpu.cl"
#else
#include "ucl/algo/reduce_gpu.cl"
#endif

#if !ALGO_MAP && !ALGO_REDUCE
#include "ucl/algo/emit.cl"
#if ALGO_CPU
#include "ucl/algo/scan_cpu.cl"
#else
#include "ucl/algo/scan_gpu.cl"
#endif
#endif
