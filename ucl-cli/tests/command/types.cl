// Kernels that take every sort of argument.
#ifndef FACTOR
#define FACTOR 2
#endif

typedef struct {
    int id;
    float mass;
} particle;

__kernel void scalars(char a, ulong b, short c, float d, __global long *whole, __global float *real)
{
    whole[0] = a;
    whole[1] = b >> 1;
    whole[2] = c;
    real[0] = d;
}

__kernel void scale(__global float *x) { x[get_global_id(0)] *= FACTOR; }

__kernel void shift(__global float3 *points, float3 by) { points[get_global_id(0)] += by; }

__kernel void conjugate(__global float2 *z) { z[get_global_id(0)].y *= -1.0f; }

__kernel void widen(__global const half *x, __global float *y)
{
    y[get_global_id(0)] = vload_half(get_global_id(0), x);
}

__kernel void weigh(__global particle *p) { p[get_global_id(0)].mass += p[get_global_id(0)].id; }

__kernel void count(__global int *items, __global const int *absent)
{
    if (absent == 0)
        atomic_inc(items);
}

__kernel void chatter(__global int *x) { printf("x is %d\n", x[0]++); }

typedef struct { float x, y; } point;

__kernel void stretch(__global point *p) { p[get_global_id(0)].x *= 2.0f; }

typedef struct { char tag; float3 at; point ends[2]; } body;

__kernel void lift(__global body *b, point by) { b[get_global_id(0)].at.z += by.y; }

__kernel void total(__global float4 *v) { v->x += v->y + v->z + v->w; }

kernel void resample(read_only image3d_t from, sampler_t how, image1d_buffer_t table, write_only image2d_t to) {
    int x = get_global_id(0), y = get_global_id(1);
    float between = read_imagef(from, how, (float4)(x + 0.5f, y + 0.5f, 1, 0)).x;
    write_imagei(to, (int2)(x, y), (int4)((int)between, x, y, read_imagei(table, x).x));
}
