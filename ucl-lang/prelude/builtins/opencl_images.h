// The images that OpenCL C 1.2 lacks, whose texels a kernel reaches through a pointer.

//: !ucl_image
typedef struct {
    __global uint *texels;
    uint width, height, depth, channels, channel_type, sampler;
} ucl_image;
// The words are an `ImageDescriptor` of ucl-core, with an offset for its address and a sampler in the top byte of that.
inline ucl_image ucl_image_at(__global char *memory, ulong offset, ulong width, ulong rest, ulong format) {
    const ucl_image image = {(__global uint *)(memory + (offset << 8 >> 8)), (uint)width, (uint)rest, (uint)(rest >> 32),
                             (uint)format, (uint)(format >> 32), (uint)(offset >> 56)};
    return image;
}

//: !ucl_direct_get_image_width !ucl_direct_get_image_height !ucl_direct_get_image_depth
inline int $N(ucl_image image) { return image.$B; }

//: !ucl_direct_get_image_dim
inline int4 $N(ucl_image image) { return (int4)((int)image.width, (int)image.height, (int)image.depth, 0); }

//: !ucl_direct_get_image_channel_data_type
inline int $N(ucl_image image) {
    return image.channel_type == 0x10de ? CLK_FLOAT : image.channel_type == 0x10d9 ? CLK_SIGNED_INT32 : CLK_UNSIGNED_INT32;
}

//: !ucl_direct_get_image_channel_order
inline int $N(ucl_image image) { return image.channels == 1 ? CLK_R : image.channels == 2 ? CLK_RG : CLK_RGBA; }

//: _ucl_texel
// Null outside the image.
inline __global uint *ucl_texel(ucl_image image, int4 at) {
    if ((uint)at.x >= image.width || (uint)at.y >= image.height || (uint)at.z >= image.depth) return 0;
    return image.texels + (((ulong)at.z * image.height + at.y) * image.width + at.x) * image.channels;
}
inline __global uint *ucl_texel(ucl_image image, int2 at) { return ucl_texel(image, (int4)(at, 0, 0)); }
inline __global uint *ucl_texel(ucl_image image, int at) { return ucl_texel(image, (int4)(at, 0, 0, 0)); }

//: +direct_read_image
#define UCL_AT_$N(At) \
    inline $T4 $N(ucl_image image, At at) { \
        __global const uint *p = ucl_texel(image, at); \
        uint4 bits = (uint4)(0u, 0u, 0u, image.channels == 4 ? 0u : as_uint(($T)1)); \
        if (p && image.channels == 4) bits = vload4(0, p); \
        else if (p && image.channels == 2) bits.xy = vload2(0, p); \
        else if (p) bits.x = *p; \
        return as_$T4(bits); \
    }
UCL_AT_$N(int) UCL_AT_$N(int2) UCL_AT_$N(int4)

//: +direct_write_image
#define UCL_AT_$N(At) \
    inline void $N(ucl_image image, At at, $T4 colour) { \
        __global uint *p = ucl_texel(image, at); \
        const uint4 bits = as_uint4(colour); \
        if (p && image.channels == 4) vstore4(bits, 0, p); \
        else if (p && image.channels == 2) vstore2(bits.xy, 0, p); \
        else if (p) *p = bits.x; \
    }
UCL_AT_$N(int) UCL_AT_$N(int2) UCL_AT_$N(int4)
