// What CUDA's texture and surface functions do away from CUDA, one word at a time, by the formulas of
// NVIDIA's programming guide. This file is both C++ and OpenCL C, and is also part of ../cuda.

//: _ucl_opened
#ifdef __OPENCL_VERSION__
#define UCL_OBJECT ucl_image
#define UCL_TEXELS __global
inline ucl_image ucl_opened(ucl_image object) { return object; }
#else
#define UCL_OBJECT size_t
#define UCL_TEXELS
// An object is the address of an `ImageDescriptor` of ucl-core, with `sampler_bits` in its low bits.
struct ucl_image {
    unsigned *texels;
    size_t width;
    unsigned height, depth, channels, channel_type, sampler;
};
inline ucl_image ucl_opened(UCL_OBJECT object) {
    ucl_image image;
    __builtin_memcpy(&image, (const void *)(object & ~63ull), 32);
    image.sampler = object & 63;
    return image;
}
#endif

inline unsigned ucl_stored_word(ucl_image image, int x, int y, int z, unsigned channel) {
    if ((unsigned)x >= image.width || (unsigned)y >= image.height || (unsigned)z >= image.depth || channel >= image.channels) return 0;
    return image.texels[(((size_t)z * image.height + y) * image.width + x) * image.channels + channel];
}

//: ucl_fetched_word
inline unsigned ucl_fetched_word(UCL_OBJECT texture, int index, unsigned channel) {
    return ucl_stored_word(ucl_opened(texture), index, 0, 0, channel);
}

//: _ucl_texture_place
// A coordinate in texels. To blend, it counts from the first one's centre, and has 8 bits of fraction.
inline float ucl_texture_place(float s, int size, unsigned sampler) {
    if (s != s) s = 0;
    if ((sampler & 0xe) == 0x6) s -= floor(s);
    if ((sampler & 0xe) == 0x8) s = fabs(s - 2 * rint(0.5f * s));
    if (sampler & 0x1) s *= (float)size;
    if (sampler & 0x20) s = floor(s * 256 - 127.5f) / 256;
    return s > (float)size ? (float)size : s > -2.0f ? s : -2.0f;
}

//: _ucl_texture_index
inline int ucl_texture_index(float place, int step, int size, unsigned sampler) {
    const int index = (int)floor(place) + step;
    if ((sampler & 0xe) == 0x4) return index;
    if ((sampler & 0xe) == 0x6) return index < 0 ? size - 1 : index >= size ? 0 : index;
    return index < 0 ? 0 : index >= size ? size - 1 : index;
}

//: ucl_texture_word
inline unsigned ucl_texture_word(UCL_OBJECT texture, int axes, float x, float y, float z, unsigned channel) {
    const ucl_image image = ucl_opened(texture);
    const int width = (int)image.width, height = (int)image.height, depth = (int)image.depth;
    const unsigned sampler = image.sampler;
    x = ucl_texture_place(x, width, sampler);
    y = axes < 2 ? 0.0f : ucl_texture_place(y, height, sampler);
    z = axes < 3 ? 0.0f : ucl_texture_place(z, depth, sampler);
    const float a = x - floor(x), b = y - floor(y), c = z - floor(z);
    union { unsigned word; float real; } texel;
    float sum = 0;
    for (int i = 0; i < 1 << axes; ++i) {
        texel.word = ucl_stored_word(image, ucl_texture_index(x, i & 1, width, sampler), ucl_texture_index(y, i >> 1 & 1, height, sampler),
                                     ucl_texture_index(z, i >> 2, depth, sampler), channel);
        if (!(sampler & 0x20)) return texel.word;
        const float weight = (i & 1 ? a : 1 - a) * (i & 2 ? b : 1 - b) * (i & 4 ? c : 1 - c);
        if (weight > 0) sum += weight * texel.real;
    }
    texel.real = sum;
    return texel.word;
}

//: _ucl_surface_place
// Null outside the surface, unless `mode` is `cudaBoundaryModeClamp`. `x` counts bytes.
inline UCL_TEXELS unsigned char *ucl_surface_place(UCL_OBJECT surface, int x, int y, int z, int bytes, int mode) {
    const ucl_image image = ucl_opened(surface);
    const int row = (int)image.width * (int)image.channels * 4, height = (int)image.height, depth = (int)image.depth;
    if (mode == 1) {
        x = x < 0 ? 0 : x > row - bytes ? row - bytes : x;
        y = y < 0 ? 0 : y >= height ? height - 1 : y;
        z = z < 0 ? 0 : z >= depth ? depth - 1 : z;
    }
    if (x < 0 || x > row - bytes || x % bytes || y < 0 || y >= height || z < 0 || z >= depth) return 0;
    return (UCL_TEXELS unsigned char *)image.texels + ((ptrdiff_t)z * height + y) * row + x;
}

//: ucl_surface_allows
inline int ucl_surface_allows(UCL_OBJECT surface, int x, int y, int z, int bytes, int mode) {
    return mode != 2 || ucl_surface_place(surface, x, y, z, bytes, mode) != 0;
}

//: ucl_surface_word
inline unsigned ucl_surface_word(UCL_OBJECT surface, int x, int y, int z, int bytes, int mode, int word) {
    UCL_TEXELS unsigned char *at = ucl_surface_place(surface, x, y, z, bytes, mode);
    return !at ? 0u : bytes >= 4 ? ((UCL_TEXELS unsigned *)at)[word] : (unsigned)(at[0] | at[bytes - 1] << 8);
}

//: ucl_set_surface_word
inline void ucl_set_surface_word(UCL_OBJECT surface, int x, int y, int z, int bytes, int mode, int word, unsigned value) {
    UCL_TEXELS unsigned char *at = ucl_surface_place(surface, x, y, z, bytes, mode);
    if (at && bytes >= 4) ((UCL_TEXELS unsigned *)at)[word] = value;
    else if (at) at[bytes - 1] = (unsigned char)(value >> 8), at[0] = (unsigned char)value;
}
