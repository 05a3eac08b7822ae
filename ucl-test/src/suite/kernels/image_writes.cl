// Kernels that write images, and that read those of one and of three dimensions.

#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define Z ((int)get_global_id(2))

void put(__write_only image2d_t to, int2 at, float4 colour) { write_imagef(to, at, colour); }

__kernel void scale(__read_only image2d_t from, __write_only image2d_t to, float by) {
    if (X < get_image_width(to) && Y < get_image_dim(to).y) put(to, (int2)(X, Y), by * read_imagef(from, (int2)(X, Y)));
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__kernel void halve(__read_only image2d_t from, __write_only image2d_t to) {
    const half4 texel = read_imageh(from, (int2)(X, Y));
    write_imageh(to, (int2)(X, Y), texel.wzyx * (half)0.5f);
}

__kernel void number(__write_only image3d_t volume, __write_only image1d_t line) {
    int4 size = get_image_dim(volume);
    write_imagei(volume, (int4)(X, Y, Z, 0), (int4)(X + size.x * (Y + size.y * Z), -size.z, size.w, get_image_depth(volume)));
    if (Y + Z == 0) write_imageui(line, X, (uint4)(~0u - X, 1, 2, get_image_channel_data_type(line) == CLK_UNSIGNED_INT32));
}

__kernel void square(__write_only image1d_buffer_t line) { write_imagei(line, X, X * X + get_image_width(line)); }

// It reads what it has written.
__kernel void twice(__read_write image2d_t plane) {
    for (int turn = 0; turn < get_image_dim(plane).y; ++turn)
        write_imagef(plane, (int2)(X, Y), 1 + read_imagef(plane, (int2)(X, Y)));
}

// Each row turns round, and the line takes the first channels of one.
__kernel void mirror(__read_write image3d_t volume, __read_write image1d_t line, __global int *facts, __read_write image2d_t plane) {
    int4 other = read_imagei(volume, (int4)(get_image_width(volume) - 1 - X, Y, Z, 0));
    barrier(CLK_IMAGE_MEM_FENCE);
    write_imagei(volume, (int4)(X, Y, Z, 0), other);
    if (Y + Z > 0) return;
    write_imageui(line, X, read_imageui(line, X).w + other.x);
    twice(plane);
    if (X > 0) return;
    vstore4(get_image_dim(volume), 0, facts);
    switch (get_image_channel_data_type(volume)) {
        case CLK_UNSIGNED_INT8: case CLK_UNORM_INT8: case CLK_HALF_FLOAT: facts[4] = 8; break;
        case CLK_SIGNED_INT32: facts[4] = 32;
    }
    facts[5] = get_image_channel_order(line) == CLK_R && get_image_channel_order(volume) != CLK_BGRA;
}

__kernel void sample(__read_only image3d_t volume, __read_only image1d_t line, sampler_t sampler,
                     __global const float4 *at, __global float4 *out) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    out[X] = (float4)(read_imagef(volume, sampler, at[X]).x, read_imagef(line, sampler, at[X].x).x,
                      read_imagef(volume, edge, (int4)(X - 2, 1, X - 1, 0)).x, read_imagef(volume, (int4)(1, 0, X & 1, 0)).x);
}
