// Reads of images whose sampler, if any, may not say what lies outside.

float texel(__read_only image2d_t image, sampler_t sampler, float2 at) {
    return read_imagef(image, sampler, at).x;
}

__kernel void look(__global float *out, __read_only image1d_buffer_t line, __read_only image2d_t image,
                   int i, float x, float y, float far) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    const sampler_t bare = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    *out = read_imagef(line, i).x + texel(image, bare, (float2)(x, y)) + texel(image, edge, (float2)(far, far));
}
