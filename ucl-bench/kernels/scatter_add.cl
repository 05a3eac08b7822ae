// Shares the charge of each particle among the four nearest points of a grid, in two ways.
#include <ucl/scatter.h>

#define DEPOSIT(add) \
    const float2 place = places[get_global_id(0)]; \
    const int at = (int)place.y * side + (int)place.x; \
    const float x = place.x - (int)place.x, y = place.y - (int)place.y; \
    add(at, (1 - x) * (1 - y)); \
    add(at + 1, x * (1 - y)); \
    add(at + side, (1 - x) * y); \
    add(at + side + 1, x * y)

#define IN_ANY_ORDER(at, share) atomic_add_float(density + at, share)
__kernel void with_atomics(__global float *density, __global const float2 *places, int side) { DEPOSIT(IN_ANY_ORDER); }

#define REPEATABLY(at, share) ucl_scatter_add_float(density, at, share)
__kernel void with_header(__global ucl_accumulator *density, __global const float2 *places, int side) { DEPOSIT(REPEATABLY); }

__kernel void by_index(__global float *sums, __global const float *x, __global const uint *indices) {
    atomic_add_float(sums + indices[get_global_id(0)], x[get_global_id(0)]);
}
