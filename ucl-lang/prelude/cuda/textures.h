// CUDA's texture and surface functions, over ../builtins/texture.h.

enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

template <class T> decltype(T().x) ucl_lane_of(T *, int);
template <class T> T ucl_lane_of(T *, long);
// A `T` of the words that `word` gives for its channels.
template <class T, class Word> inline T ucl_texel_of(Word word) {
    using Lane = decltype(ucl_lane_of((T *)nullptr, 0));
    constexpr unsigned count = sizeof(T) / sizeof(Lane);
    static_assert(sizeof(Lane) <= 4 && count != 3, "a texel is 1, 2 or 4 numbers of at most 32 bits");
    struct { Lane lanes[count]; } texel;
    for (unsigned i = 0; i < count; ++i) texel.lanes[i] = Lane(0.5) != Lane(0) ? Lane(ucl_bits<float>(word(i))) : Lane(word(i));
    return ucl_bits<T>(texel);
}

#define LIST(...) __VA_ARGS__
#define TEXTURE(name, parameters, word) \
    template <class T> inline T name(cudaTextureObject_t texture, LIST parameters) { \
        return ucl_texel_of<T>([=](unsigned channel) { return word; }); \
    } \
    template <class T> inline void name(T *to, cudaTextureObject_t texture, LIST parameters) { \
        *to = ucl_texel_of<T>([=](unsigned channel) { return word; }); \
    }
// A file that has these still builds, for the sake of its other kernels.
#define LACKING(name, ...) \
    template <class T> inline T name(cudaTextureObject_t, __VA_ARGS__, AT) { ucl_fail(LACKS(name), THERE); }
#define LACKING_SURFACE(name, ...) \
    template <class T> inline T name##read(cudaSurfaceObject_t, __VA_ARGS__, SURFACE_END) { ucl_fail(LACKS(name##read), THERE); } \
    template <class T> inline void name##write(T, cudaSurfaceObject_t, __VA_ARGS__, SURFACE_END) { ucl_fail(LACKS(name##write), THERE); }
#define LACKS(name) "called `" #name "`, which is for a kind of texture that ucl's images are not"
#define SURFACE_PLACE(x, y, z) surface, x, y, z, sizeof(T), mode
#define SURFACE_END cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap, AT
#define SURFACE_TEST(place) \
    static_assert(sizeof(T) <= 16 && !(sizeof(T) & (sizeof(T) - 1)), "a surface takes 1, 2, 4, 8 or 16 bytes"); \
    if (!ucl_surface_allows(SURFACE_PLACE place)) ucl_fail("used a place that is outside the surface, or not aligned", THERE); \
    unsigned words[4]
#define SURFACE(name, parameters, place) \
    template <class T> inline void name##read(T *to, cudaSurfaceObject_t surface, LIST parameters, SURFACE_END) { \
        SURFACE_TEST(place); \
        for (unsigned i = 0; 4 * i < sizeof(T); ++i) words[i] = ucl_surface_word(SURFACE_PLACE place, i); \
        __builtin_memcpy((void *)to, words, sizeof(T)); \
    } \
    template <class T> inline T name##read(cudaSurfaceObject_t surface, LIST parameters, SURFACE_END) { \
        T value; \
        name##read(&value, surface, ARGUMENTS_##name, mode, THERE); \
        return value; \
    } \
    template <class T> inline void name##write(T value, cudaSurfaceObject_t surface, LIST parameters, SURFACE_END) { \
        SURFACE_TEST(place) = {}; \
        __builtin_memcpy(words, &value, sizeof(T)); \
        for (unsigned i = 0; 4 * i < sizeof(T); ++i) ucl_set_surface_word(SURFACE_PLACE place, i, words[i]); \
    }
#define ARGUMENTS_surf1D x
#define ARGUMENTS_surf2D x, y
#define ARGUMENTS_surf3D x, y, z

TEXTURE(tex1Dfetch, (int x), ucl_fetched_word(texture, x, channel))
TEXTURE(tex1D, (float x), ucl_texture_word(texture, 1, x, 0, 0, channel))
TEXTURE(tex2D, (float x, float y), ucl_texture_word(texture, 2, x, y, 0, channel))
TEXTURE(tex3D, (float x, float y, float z), ucl_texture_word(texture, 3, x, y, z, channel))
// An image has one level of detail.
TEXTURE(tex1DLod, (float x, float), ucl_texture_word(texture, 1, x, 0, 0, channel))
TEXTURE(tex2DLod, (float x, float y, float), ucl_texture_word(texture, 2, x, y, 0, channel))
TEXTURE(tex3DLod, (float x, float y, float z, float), ucl_texture_word(texture, 3, x, y, z, channel))
LACKING(tex1DLayered, float, int) LACKING(tex2DLayered, float, float, int) LACKING(tex2Dgather, float, float, int = 0)
LACKING(texCubemap, float, float, float) LACKING(texCubemapLayered, float, float, float, int)
LACKING(tex2DGrad, float, float, float2, float2) LACKING(tex3DGrad, float, float, float, float4, float4)
LACKING_SURFACE(surf1DLayered, int, int) LACKING_SURFACE(surf2DLayered, int, int, int) LACKING_SURFACE(surfCubemap, int, int, int)
SURFACE(surf1D, (int x), (x, 0, 0))
SURFACE(surf2D, (int x, int y), (x, y, 0))
SURFACE(surf3D, (int x, int y, int z), (x, y, z))
