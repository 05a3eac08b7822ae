// The kernels that the tests share.

typedef struct { float4 position; float mass; uchar kind; } Particle;

__kernel void saxpy(float a, __global const float *x, __global float *y, uint n)
{
    size_t i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

__kernel void add_index(__global int *x) { x[get_global_id(0)] += get_global_id(0); }

__kernel void numbers(char c, uint u, ulong l, float f, float3 v, __global float *out)
{
    out[0] = c, out[1] = u, out[2] = l >> 60, out[3] = f, out[4] = v.x + 10 * v.y + 100 * v.z;
}

__kernel void shape(__global ulong *out)
{
    if (get_global_id(0) + get_global_id(1) == 0)
        for (int axis = 0; axis < 2; axis++)
            out[axis] = get_global_size(axis), out[2 + axis] = get_local_size(axis);
}

__kernel void push(Particle by, __global Particle *all)
{
    __global Particle *p = all + get_global_id(0);
    p->position += by.position, p->mass += by.mass, p->kind += by.kind;
}

__kernel void add_lanes(__global const float3 *v, __global float *out)
{
    size_t i = get_global_id(0);
    out[i] = v[i].x + v[i].y + v[i].z;
}

__kernel void reverse(__global int *x, __local int *tile, __global const int *optional)
{
    size_t i = get_local_id(0);
    tile[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = tile[get_local_size(0) - 1 - i] + (optional ? *optional : 0);
}

__kernel void sample(__read_only image2d_t image, sampler_t how, __read_only image1d_buffer_t table,
                     __global float *out)
{
    out[0] = read_imagef(image, how, (float2)(1.0f, 1.5f)).x;
    out[1] = read_imagef(table, 1).y;
}

// Adds 1 to x[0], but only after so many steps that work which does not wait for it comes first.
__kernel void add_late(__global float *x, ulong steps)
{
    uint state = 1;
    for (ulong step = 0; step < steps; step++)
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    x[0] += state != 0;
}

kernel void paint(write_only image3d_t volume) {
    int4 at = (int4)((int)get_global_id(0), (int)get_global_id(1), (int)get_global_id(2), 0);
    write_imagei(volume, at, at + 10);
}
