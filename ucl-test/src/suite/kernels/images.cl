// Kernels that read textures and images.

__kernel void fetch(__read_only image1d_buffer_t texture, __global int *out) {
    int i = get_global_id(0);
    out[i] = read_imagei(texture, i).x;
}

__kernel void sample(__read_only image2d_t image, sampler_t sampler, __global const float2 *at, __global float4 *out) {
    out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]);
}

int first(__read_only image2d_t image, sampler_t sampler) { return read_imagei(image, sampler, (float2)(0)).x; }

__kernel void pick(__read_only image2d_t image, sampler_t sampler, __global float *out) { *out = first(image, sampler); }
