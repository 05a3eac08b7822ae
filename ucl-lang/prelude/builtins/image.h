// Images, sampled in software by the formulas of OpenCL's specification.

//: sampler_t
using sampler_t = uint;

//: cudaTextureObject_t cudaSurfaceObject_t
using $N = ulong;

//: _image
// `ImageDescriptor` in ucl-core.
template <int Axes> struct image {
    uint *texels;
    ulong width;
    uint height, depth, channels, channel_type;
};

//: image1d_buffer_t image1d_t
using $N = image<1>;

//: image2d_t
using image2d_t = image<2>;

//: image3d_t
using image3d_t = image<3>;

//: get_image_width get_image_height get_image_depth
template <int Axes> inline int $N(image<Axes> from) { return int(from.$B); }

//: get_image_dim
template <int Axes> inline vec<int, Axes == 2 ? 2 : 4> get_image_dim(image<Axes> from) {
    vec<int, Axes == 2 ? 2 : 4> r{};
    r[0] = int(from.width), r[1] = int(from.height);
    if constexpr (Axes == 3) r[2] = int(from.depth);
    return r;
}

//: get_image_channel_data_type
template <int Axes> inline int get_image_channel_data_type(image<Axes> from) { return int(from.channel_type); }

//: get_image_channel_order
// CLK_R, CLK_RG or CLK_RGBA.
template <int Axes> inline int get_image_channel_order(image<Axes> from) {
    return from.channels == 1 ? 0x10b0 : from.channels == 2 ? 0x10b2 : 0x10b5;
}

//: _place_of
template <class T> struct place { T x, y, z; };
template <class T> inline place<T> place_of(T at) { return {at, 0, 0}; }
template <class T> inline place<T> place_of(vec<T, 2> at) { return {at[0], at[1], 0}; }
template <class T> inline place<T> place_of(vec<T, 4> at) { return {at[0], at[1], at[2]}; }

//: _has_texel
template <int Axes> inline bool has_texel(image<Axes> in, int x, int y, int z) {
    return uint(x) < uint(in.width) && (Axes < 2 || uint(y) < in.height) && (Axes < 3 || uint(z) < in.depth);
}

//: _texel_address
template <int Axes> inline uint *texel_address(image<Axes> in, int x, int y, int z) {
    ulong row = (Axes < 3 ? 0 : ulong(uint(z)) * in.height) + (Axes < 2 ? 0 : uint(y));
    return in.texels + (row * in.width + uint(x)) * in.channels;
}

//: ucl_texel_address
template <int Axes, class At> inline ulong ucl_texel_address(image<Axes> in, At at) {
    auto [x, y, z] = place_of(at);
    return ulong(texel_address(in, x, y, z));
}

//: _texel
#ifdef UCL_CUDA
template <bool Changes, class T> inline T loaded(const uint *from) {
    return Changes ? *reinterpret_cast<const T *>(from) : __ldg(reinterpret_cast<const T *>(from));
}
#endif
// A place outside the image has the border colour: 0, with an alpha of 1 if the image stores none.
template <class T, bool Changes = false, int Axes> inline vec<T, 4> texel(image<Axes> from, int x, int y, int z) {
    uint r = 0, g = 0, b = 0, a = from.channels == 4 ? 0 : bit_cast<uint>(T(1));
    if (has_texel(from, x, y, z)) {
        const uint *p = texel_address(from, x, y, z);
#ifdef UCL_CUDA
        if (from.channels == 4) {
            ::uint4 four = loaded<Changes, ::uint4>(p);
            r = four.x, g = four.y, b = four.z, a = four.w;
        } else if (from.channels == 2) {
            ::uint2 two = loaded<Changes, ::uint2>(p);
            r = two.x, g = two.y;
        } else {
            r = loaded<Changes, uint>(p);
        }
#else
        r = p[0];
        if (from.channels >= 2) g = p[1];
        if (from.channels == 4) b = p[2], a = p[3];
#endif
    }
    vec<T, 4> colour{};
    colour[0] = bit_cast<T>(r), colour[1] = bit_cast<T>(g), colour[2] = bit_cast<T>(b), colour[3] = bit_cast<T>(a);
    return colour;
}

//: _addressed
// The values of `sampler_bits` in ucl-core.
enum : uint { normalized = 0x1, address_mask = 0xe, to_border = 0x4, repeat = 0x6, mirror = 0x8, linear = 0x20 };
// Where an index that may lie outside an axis of `size` texels reads.
inline int addressed(int index, int size, uint sampler) {
    if ((sampler & address_mask) == to_border) return index;
    if ((sampler & address_mask) == repeat) return index < 0 ? size - 1 : index >= size ? 0 : index;
    return smaller(larger(index, 0), size - 1);
}

//: _taps
// The two texels that a coordinate falls between on one axis, and the weight of the second.
struct taps {
    int first, second;
    float weight;
    taps(float s, int size, uint sampler, bool blend) {
        if ((sampler & address_mask) == repeat) s -= floor(s);
        if ((sampler & address_mask) == mirror) s = fabs(s - 2 * rint(0.5f * s));
        if (sampler & normalized) s *= float(size);
        if (blend) s -= 0.5f;
        int index = int(smaller(larger(floor(s), -2.0f), float(size)));
        first = addressed(index, size, sampler);
        second = addressed(index + 1, size, sampler);
        weight = s - floor(s);
    }
    int side(bool is_second) const { return is_second ? second : first; }
    float share(bool is_second) const { return is_second ? weight : 1 - weight; }
};

//: _sampled
template <class T, int Axes, class S> inline vec<T, 4> sampled(image<Axes> from, uint sampler, S u, S v, S w) {
    const int width = int(from.width), height = int(from.height), depth = int(from.depth);
    if constexpr (!is_real<S>()) {
        return texel<T>(from, addressed(u, width, sampler), addressed(v, height, sampler), addressed(w, depth, sampler));
    } else {
        bool blend = is_real<T>() && (sampler & linear);
        taps x(u, width, sampler, blend), y(v, height, sampler, blend), z(w, depth, sampler, blend);
        vec<T, 4> colour = texel<T>(from, x.first, y.first, z.first);
        if constexpr (is_real<T>()) {
            if (!blend) return colour;
            UCL_UNROLL for (int i = 0; i < 1 << Axes; ++i) {
                float weight = x.share(i & 1) * (Axes < 2 ? 1 : y.share(i & 2)) * (Axes < 3 ? 1 : z.share(i & 4));
                if (i == 0) colour = colour * weight;
                else colour = (ucl_fma)(texel<T>(from, x.side(i & 1), y.side(i & 2), z.side(i & 4)), weight, colour);
            }
            if (from.channels != 4) colour[3] = 1;
        }
        return colour;
    }
}

//: +read_image
template <int Axes, class At> inline vec<$T, 4> $N(image<Axes> from, At at) {
    auto [x, y, z] = place_of(at);
    return texel<$T>(from, x, y, z);
}
template <int Axes, class At> inline vec<$T, 4> $N(image<Axes> from, uint sampler, At at) {
    auto [x, y, z] = place_of(at);
    return sampled<$T>(from, sampler, x, y, z);
}

//: +direct_read_image
template <int Axes, class At> inline vec<$T, 4> $N(image<Axes> from, At at) {
    auto [x, y, z] = place_of(at);
    return texel<$T, true>(from, x, y, z);
}

//: +write_image
// As on a GPU, a write outside the image does nothing.
template <int Axes, class At> inline void $N(image<Axes> to, At at, vec<$T, 4> colour) {
    auto [x, y, z] = place_of(at);
    if (!has_texel(to, x, y, z)) return;
    uint *p = texel_address(to, x, y, z);
    uint r = bit_cast<uint>(colour[0]), g = bit_cast<uint>(colour[1]), b = bit_cast<uint>(colour[2]), a = bit_cast<uint>(colour[3]);
#ifdef UCL_CUDA
    if (to.channels == 4) *reinterpret_cast<::uint4 *>(p) = ::uint4{r, g, b, a};
    else if (to.channels == 2) *reinterpret_cast<::uint2 *>(p) = ::uint2{r, g};
    else *p = r;
#else
    p[0] = r;
    if (to.channels >= 2) p[1] = g;
    if (to.channels == 4) p[2] = b, p[3] = a;
#endif
}
