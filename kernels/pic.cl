// Electrons on a periodic line, in units where the plasma frequency is 1. Each is a cloud as wide as a
// cell, which shares its charge between two points of the grid and feels the field of both.
#include <ucl/scatter.h>

typedef struct {
    uint left, right;
    double share; // That of the right point.
} cloud;

cloud cloud_at(double x, double length, uint cells)
{
    double place = x / length * cells;
    uint left = (uint)place;
    cloud found = {left % cells, (left + 1) % cells, place - left};
    return found;
}

double field_at(cloud at, __global const double *field)
{
    return (1 - at.share) * field[at.left] + at.share * field[at.right];
}

// Half a kick, a drift, and the electrons' count at each point. Cover n items.
__kernel void drift(__global double *x, __global double *v, uint n, __global const double *field,
                    __global ucl_accumulator *counts, uint cells, double length, double dt)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    v[i] -= dt / 2 * field_at(cloud_at(x[i], length, cells), field);
    double moved = x[i] + dt * v[i];
    x[i] = moved < 0 ? moved + length : moved > length ? moved - length : moved;
    cloud at = cloud_at(x[i], length, cells);
    ucl_scatter_add_double(counts, at.left, 1 - at.share);
    ucl_scatter_add_double(counts, at.right, at.share);
}

// Gauss's law, which turns the modes of the counts into those of the field. Ions cancel the mean.
// Cover cells / 2 + 1 items.
__kernel void solve(__global double2 *modes, uint n, uint cells, double length)
{
    size_t m = get_global_id(0);
    if (m > cells / 2)
        return;
    double scale = m == 0 || 2 * m == cells ? 0 : (double)cells / n / (2 * M_PI * m / length);
    modes[m] = scale * (double2)(-modes[m].y, modes[m].x);
}

// The other half of the kick. Cover n items.
__kernel void kick(__global const double *x, __global double *v, uint n, __global const double *field,
                   uint cells, double length, double dt)
{
    size_t i = get_global_id(0);
    if (i < n)
        v[i] -= dt / 2 * field_at(cloud_at(x[i], length, cells), field);
}
