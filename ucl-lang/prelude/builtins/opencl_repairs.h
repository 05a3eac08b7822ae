// Stand-ins for what OpenCL's drivers get wrong, in OpenCL C. Those that would slow a common function are for PoCL alone.
// Each takes over its name only once it is defined, so that it can call the driver's function or macro.

//: +take_over
#undef $N
#define $N ucl_$N

//: +take_over_on_pocl
#ifdef POCL_DEVICE_ADDRESS_BITS
#undef $N
#define $N ucl_$N
#endif

//: _UCL_VECTORS
#define UCL_VECTORS(define, T) define(T, 2) define(T, 3) define(T, 4) define(T, 8) define(T, 16)

//: _UCL_WIDTHS
#define UCL_WIDTHS(define, T) define(T, ) UCL_VECTORS(define, T)

//: _UCL_SPACES
#define UCL_SPACES(define, T, n) define(__private, T, n) define(__local, T, n) define(__global, T, n)

//: !sin !cos !tan | real | take_over_on_pocl
// One huge lane sends all lanes through a reduction of the angle that is wrong for small ones.
#ifdef POCL_DEVICE_ADDRESS_BITS
inline $T ucl_$N($T x) { return $N(x); }
#define UCL_APART_$N(T, n) \
    inline T##n ucl_$N(T##n x) { \
        if (sizeof(T) > 4 || !any(fabs(x) >= 0x1p23f)) return $N(x); \
        return fabs(x) >= 0x1p23f ? $N(x) : $N(fabs(x) >= 0x1p23f ? (T##n)0 : x); \
    }
UCL_VECTORS(UCL_APART_$N, $T)
#endif

//: !sincos | real | take_over_on_pocl
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UCL_SINCOS_TO(space, T, n) \
    inline T##n ucl_sincos(T##n x, space T##n *cosine) { \
        T##n sine = sincos(x, cosine); \
        if (sizeof(T) > 4 || sizeof(x) == 4 || !any(convert_int##n(fabs(x) >= 0x1p23f))) return sine; \
        *cosine = cos(x); \
        return sin(x); \
    }
#define UCL_SINCOS(T, n) UCL_SPACES(UCL_SINCOS_TO, T, n)
UCL_WIDTHS(UCL_SINCOS, $T)
#endif

//: !fmod !remainder | real | take_over_on_pocl
// A vector of doubles can take seconds if its lanes are extreme.
#ifdef POCL_DEVICE_ADDRESS_BITS
inline $T ucl_$N($T x, $T y) { return $N(x, y); }
#define UCL_BY_LANE_$N(T, n) \
    inline T##n ucl_$N(T##n x, T##n y) { \
        if (sizeof(T) == 4) return $N(x, y); \
        for (int i = 0; i < n; ++i) x[i] = $N(x[i], y[i]); \
        return x; \
    }
UCL_VECTORS(UCL_BY_LANE_$N, $T)
#endif

//: !remquo | real | take_over_on_pocl
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UCL_REMQUO_OF_ONE(space, T, n) inline T ucl_remquo(T x, T y, space int *quotient) { return remquo(x, y, quotient); }
#define UCL_REMQUO_TO(space, T, n) \
    inline T##n ucl_remquo(T##n x, T##n y, space int##n *quotients) { \
        if (sizeof(T) == 4) return remquo(x, y, quotients); \
        for (int i = 0; i < n; ++i) x[i] = remquo(x[i], y[i], (space int *)quotients + i); \
        return x; \
    }
#define UCL_REMQUO(T, n) UCL_SPACES(UCL_REMQUO_TO, T, n)
UCL_SPACES(UCL_REMQUO_OF_ONE, $T, ) UCL_VECTORS(UCL_REMQUO, $T)
#endif

//: !frexp | real | take_over_on_pocl
// A wide vector of doubles can get wrong exponents.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UCL_FREXP_OF_ONE(space, T, n) inline T ucl_frexp(T x, space int *exponent) { return frexp(x, exponent); }
#define UCL_FREXP_TO(space, T, n) \
    inline T##n ucl_frexp(T##n x, space int##n *exponents) { \
        if (sizeof(T) == 4) return frexp(x, exponents); \
        for (int i = 0; i < n; ++i) x[i] = frexp(x[i], (space int *)exponents + i); \
        return x; \
    }
#define UCL_FREXP(T, n) UCL_SPACES(UCL_FREXP_TO, T, n)
UCL_SPACES(UCL_FREXP_OF_ONE, $T, ) UCL_VECTORS(UCL_FREXP, $T)
#endif

//: !tanh | real | take_over_on_pocl
// It stops one step short of 1.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UCL_TANH(T, n) inline T##n ucl_tanh(T##n x) { return isinf(x) ? copysign((T##n)1, x) : tanh(x); }
UCL_WIDTHS(UCL_TANH, $T)
#endif

//: !normalize | real | take_over_on_pocl
// It turns a scalar NaN into 0.
#ifdef POCL_DEVICE_ADDRESS_BITS
inline $T ucl_normalize($T x) { return isnan(x) ? x : normalize(x); }
#define UCL_NORMALIZE(T, n) inline T##n ucl_normalize(T##n x) { return normalize(x); }
UCL_NORMALIZE($T, 2) UCL_NORMALIZE($T, 3) UCL_NORMALIZE($T, 4)
#endif

//: _UCL_READS
// A missing alpha reads as 0 in integers and on the border.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UCL_READ(T, name, read, arguments, ...) \
    inline T name(__read_only __VA_ARGS__) { \
        T colour = read arguments; \
        if (get_image_channel_order(image) != CLK_RGBA) colour.w = 1; \
        return colour; \
    }
#define UCL_READS(T, name, read) \
    UCL_READ(T, name, read, (image, at), image1d_buffer_t image, int at) \
    UCL_READS_OF(T, name, read, image1d_t, ) UCL_READS_OF(T, name, read, image2d_t, 2) UCL_READS_OF(T, name, read, image3d_t, 4)
#define UCL_READS_OF(T, name, read, Image, n) \
    UCL_READ(T, name, read, (image, at), Image image, int##n at) \
    UCL_READ(T, name, read, (image, sampler, at), Image image, sampler_t sampler, int##n at) \
    UCL_READ(T, name, read, (image, sampler, at), Image image, sampler_t sampler, float##n at)
#endif

//: !read_imagef | | take_over_on_pocl
#ifdef POCL_DEVICE_ADDRESS_BITS
UCL_READS(float4, ucl_$N, $N)
#endif

//: !read_imagei | | take_over_on_pocl
#ifdef POCL_DEVICE_ADDRESS_BITS
UCL_READS(int4, ucl_$N, $N)
#endif

//: !read_imageui | | take_over_on_pocl
#ifdef POCL_DEVICE_ADDRESS_BITS
UCL_READS(uint4, ucl_$N, $N)
#endif

//: !sinpi !atanpi | real | take_over
// Here and below, drivers give zeros of the wrong sign.
#define UCL_ODD_$N(T, n) \
    inline T##n ucl_$N(T##n x) { \
        T##n r = $N(x); \
        return r == (T##n)0 ? copysign(r, x) : r; \
    }
UCL_WIDTHS(UCL_ODD_$N, $T)

//: !cospi | real | take_over
#define UCL_COSPI(T, n) \
    inline T##n ucl_cospi(T##n x) { \
        T##n r = cospi(x); \
        return r == (T##n)0 ? fabs(r) : r; \
    }
UCL_WIDTHS(UCL_COSPI, $T)

//: !tanpi | real | take_over
#define UCL_TANPI(T, n) \
    inline T##n ucl_tanpi(T##n x) { \
        T##n r = tanpi(x), turns = x * (T)0.5f; \
        return r == (T##n)0 ? copysign(r, rint(turns) == turns ? x : -x) : r; \
    }
UCL_WIDTHS(UCL_TANPI, $T)

//: !fract | real | take_over
#define UCL_FRACT_TO(space, T, n) \
    inline T##n ucl_fract(T##n x, space T##n *whole) { \
        T##n r = fract(x, whole); \
        return x == (T##n)0 || isinf(x) ? copysign((T##n)0, x) : r; \
    }
#define UCL_FRACT(T, n) UCL_SPACES(UCL_FRACT_TO, T, n)
UCL_WIDTHS(UCL_FRACT, $T)

//: !lgamma_r | real | take_over
// PoCL's sign is not 0 at a pole, and NVIDIA's is not that of the gamma function.
#define UCL_LGAMMA_TO(space, T, n) \
    inline T##n ucl_lgamma_r(T##n x, space int##n *gamma_sign) { \
        T##n zero = 0, one = 1, whole = floor(x); \
        T##n off_pole = x < zero && fmod(whole, one + one) != zero ? -one : one; \
        *gamma_sign = convert_int##n(x <= zero && x == whole ? zero : off_pole); \
        return lgamma(x); \
    }
#define UCL_LGAMMA(T, n) UCL_SPACES(UCL_LGAMMA_TO, T, n)
UCL_WIDTHS(UCL_LGAMMA, $T)

//: !wait_group_events
// PoCL 5.0 fails to link it. Its copies are done at once, so a barrier does the same.
#ifdef POCL_DEVICE_ADDRESS_BITS
#undef wait_group_events
#define wait_group_events(count, events) ((void)(count), (void)(events), barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE))
#endif

//: !vstorea_half3_rte !vstorea_half3_rtz !vstorea_half3_rtp !vstorea_half3_rtn | real | take_over
// Drivers overwrite a fourth element.
#define UCL_STORE_THREE_$B(space, T, n) \
    inline void ucl_$N(T##n x, size_t offset, space half *to) { vstore_half3_$B(x, 0, to + 4 * offset); }
UCL_SPACES(UCL_STORE_THREE_$B, $T, 3)

//: !vstorea_half3
#undef $N
#define $N vstorea_half3_rte
