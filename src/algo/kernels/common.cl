// What the kernels of all algorithms are written with. ALGO_BLOCK is the number of items in a block.
#pragma ucl only algo_ ALGO_

#define ALGO_KERNEL __kernel __attribute__((reqd_work_group_size(ALGO_BLOCK, 1, 1))) void
// Inlining keeps packs in registers, and removes the bounds checks from whole tiles.
#define ALGO_INLINE static inline __attribute__((always_inline))
#define ALGO_EACH(index, count) _Pragma("unroll") for (uint index = 0; index < (count); ++index)
