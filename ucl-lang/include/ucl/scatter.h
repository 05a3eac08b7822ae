// A scatter-add whose sums do not depend on the order of their terms, for portable kernels and for
// CUDA C++. A kernel takes an accumulator that the host has made, and adds to its cells:
//
//     __kernel void deposit(__global ucl_accumulator *density, ...) { ucl_scatter_add_float(density, cell, charge); }
//
// Each term is rounded to a whole number of units, and those are added exactly. A unit is the last
// bit of the accumulator's limit as a `double`. Only integers are used, so no option changes a bit.
#ifndef UCL_SCATTER_H
#define UCL_SCATTER_H

#ifdef __CUDACC__
typedef long long ucl_accumulator, ucl_scatter_i64;
typedef unsigned long long ucl_scatter_u64;
#define UCL_SCATTER_FUNCTION static __device__ __forceinline__
#define UCL_SCATTER_GLOBAL
#define UCL_SCATTER_ADD(word, value) atomicAdd((ucl_scatter_u64 *)(word), (ucl_scatter_u64)(value))
#define UCL_SCATTER_FLOAT_BITS __float_as_uint
#define UCL_SCATTER_DOUBLE_BITS __double_as_longlong
#else
#pragma ucl only ucl_ UCL_
typedef long ucl_accumulator, ucl_scatter_i64;
typedef ulong ucl_scatter_u64;
#define UCL_SCATTER_FUNCTION static inline __attribute__((always_inline))
#define UCL_SCATTER_GLOBAL __global
#define UCL_SCATTER_ADD(word, value) atom_add(word, (long)(value))
#define UCL_SCATTER_FLOAT_BITS as_uint
#ifdef cl_khr_fp64
#define UCL_SCATTER_DOUBLE_BITS as_ulong
#endif
#endif

// ---- The words of an accumulator ----

// Two settings: the number of cells, and the exponent's bits of the limit as a `double`.
#define UCL_SCATTER_LEN 0
#define UCL_SCATTER_EXPONENT 1
// Counts of the terms that were left out.
#define UCL_SCATTER_TOO_LARGE 2
#define UCL_SCATTER_NOT_FINITE 3
#define UCL_SCATTER_STRAY 4
// The cells start in another cache line. Each holds low + high * 2^UCL_SCATTER_SPLIT units.
#define UCL_SCATTER_CELLS 16
#define UCL_SCATTER_SPLIT 26
#ifdef __UCL_HOST__
#define UCL_SCATTER_LOW(index, len) (UCL_SCATTER_CELLS + 2 * (index))
#define UCL_SCATTER_HIGH(index, len) (UCL_SCATTER_CELLS + 2 * (index) + 1)
#else
#define UCL_SCATTER_LOW(index, len) (UCL_SCATTER_CELLS + (index))
#define UCL_SCATTER_HIGH(index, len) (UCL_SCATTER_CELLS + (len) + (index))
#endif

UCL_SCATTER_FUNCTION ucl_scatter_i64 ucl_scatter_setting(UCL_SCATTER_GLOBAL ucl_accumulator *sums, int word) {
#if defined __UCL_HOST__ && !defined __CUDACC__
    // The address of a thread's own copy is odd. The compiler knows this function by its name.
    return ((__global long *)((__global char *)sums - ((size_t)sums & 1)))[word];
#else
    return sums[word];
#endif
}

// Adds significand * 2^(exponent - 1075), which is not finite if the exponent is 2047.
UCL_SCATTER_FUNCTION void ucl_scatter_add_parts(UCL_SCATTER_GLOBAL ucl_accumulator *sums, ucl_scatter_u64 index, int is_negative,
                                                int exponent, ucl_scatter_u64 significand) {
    const ucl_scatter_u64 len = ucl_scatter_setting(sums, UCL_SCATTER_LEN);
    const int drop = (int)ucl_scatter_setting(sums, UCL_SCATTER_EXPONENT) - exponent;
    if (index >= len || drop < 0) {
        UCL_SCATTER_ADD(sums + (index >= len ? UCL_SCATTER_STRAY : exponent == 2047 ? UCL_SCATTER_NOT_FINITE : UCL_SCATTER_TOO_LARGE), 1);
    } else {
        const ucl_scatter_i64 size = ((2 * significand >> (drop < 63 ? drop : 63)) + 1) / 2, sign = -is_negative;
        const ucl_scatter_i64 units = (size ^ sign) - sign;
#ifdef __UCL_HOST__
        // With no use for the old values, each thread can add to a copy of its own.
        UCL_SCATTER_ADD(sums + UCL_SCATTER_LOW(index, len), units & ((1 << UCL_SCATTER_SPLIT) - 1));
        UCL_SCATTER_ADD(sums + UCL_SCATTER_HIGH(index, len), units >> UCL_SCATTER_SPLIT);
#else
        // One addition, and another on the rare occasion that the low word wraps around.
        const ucl_scatter_i64 old = UCL_SCATTER_ADD(sums + UCL_SCATTER_LOW(index, len), units);
        const ucl_scatter_i64 sum = (ucl_scatter_u64)old + (ucl_scatter_u64)units;
        if (((old ^ sum) & (units ^ sum)) < 0) {
            UCL_SCATTER_ADD(sums + UCL_SCATTER_HIGH(index, len), (sign | 1) * ((ucl_scatter_i64)1 << (64 - UCL_SCATTER_SPLIT)));
        }
#endif
    }
}

// ---- Adding a term to a cell ----

UCL_SCATTER_FUNCTION void ucl_scatter_add_float(UCL_SCATTER_GLOBAL ucl_accumulator *sums, ucl_scatter_i64 index, float term) {
    const unsigned int bits = UCL_SCATTER_FLOAT_BITS(term), field = bits >> 23 & 255;
    const int exponent = field == 255 ? 2047 : field != 0 ? field + 896 : bits << 1 != 0 ? 897 : 1;
    ucl_scatter_add_parts(sums, index, bits >> 31, exponent, (ucl_scatter_u64)((bits & 0x7fffff) | (field != 0) << 23) << 29);
}

#ifdef UCL_SCATTER_DOUBLE_BITS
UCL_SCATTER_FUNCTION void ucl_scatter_add_double(UCL_SCATTER_GLOBAL ucl_accumulator *sums, ucl_scatter_i64 index, double term) {
    const ucl_scatter_u64 bits = UCL_SCATTER_DOUBLE_BITS(term);
    const int field = bits >> 52 & 2047;
    ucl_scatter_add_parts(sums, index, bits >> 63, field != 0 ? field : 1, bits << 12 >> 12 | (ucl_scatter_u64)(field != 0) << 52);
}
#endif

#endif
