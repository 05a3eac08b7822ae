// Stand-ins for what NVIDIA's OpenCL driver gets wrong, in OpenCL C.
// They work as those of opencl_repairs.h do.

//: !ucl_fma | real
// With a pragma, this compiler would fuse across statements too.
#define UCL_FMA(T, n) inline T##n ucl_fma(T##n a, T##n b, T##n c) { return fma(a, b, c); }
UCL_WIDTHS(UCL_FMA, $T)

//: !ucl_device_fence
// The driver's `mem_fence` reaches only the block.
inline void ucl_device_fence(uint flags) {
    (void)flags;
    asm volatile("membar.gl;" : : : "memory");
}

//: _UCL_STOPS
// See checks.h.
#define UCL_STOPS 1

//: !get_global_size | | take_over
// The driver multiplies in `int`.
inline size_t ucl_get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }

//: !mad_sat | | take_over
// The driver's wraps around for `long`. A sum fits if its high half only extends the low one.
#define UCL_MAD_SAT(T, n) inline T##n ucl_mad_sat(T##n a, T##n b, T##n c) { return mad_sat(a, b, c); }
#define UCL_LONG_MAD_SAT(T, n) \
    inline T##n ucl_mad_sat(T##n a, T##n b, T##n c) { \
        T##n low = as_long##n(as_ulong##n(a) * as_ulong##n(b) + as_ulong##n(c)); \
        T##n carry = as_ulong##n(low) < as_ulong##n(c) ? (T##n)1 : (T##n)0; \
        T##n high = mul_hi(a, b) + carry + (c >> 63); \
        return high == (low >> 63) ? low : (high >> 63) ^ LONG_MAX; \
    }
UCL_WIDTHS(UCL_MAD_SAT, char) UCL_WIDTHS(UCL_MAD_SAT, uchar)
UCL_WIDTHS(UCL_MAD_SAT, short) UCL_WIDTHS(UCL_MAD_SAT, ushort)
UCL_WIDTHS(UCL_MAD_SAT, int) UCL_WIDTHS(UCL_MAD_SAT, uint)
UCL_WIDTHS(UCL_LONG_MAD_SAT, long) UCL_WIDTHS(UCL_MAD_SAT, ulong)

//: !smoothstep | | take_over
// The driver's computes a `double` in `float`.
#define UCL_SMOOTHSTEP(Edge, T) \
    inline T ucl_smoothstep(Edge start, Edge end, T x) { \
        T t = clamp((x - start) / (end - start), (T)0, (T)1); \
        return t * t * ((T)3 - (T)2 * t); \
    }
#define UCL_BOTH_EDGES(T, n) UCL_SMOOTHSTEP(T, T##n) UCL_SMOOTHSTEP(T##n, T##n)
#define UCL_SMOOTHSTEPS(T) \
    UCL_SMOOTHSTEP(T, T) UCL_BOTH_EDGES(T, 2) UCL_BOTH_EDGES(T, 3) \
    UCL_BOTH_EDGES(T, 4) UCL_BOTH_EDGES(T, 8) UCL_BOTH_EDGES(T, 16)
UCL_SMOOTHSTEPS(float) UCL_SMOOTHSTEPS(double)

//: !sign | real | take_over
// The driver's turns -0 into 0.
#define UCL_SIGN(T, n) inline T##n ucl_sign(T##n x) { return x == (T##n)0 ? x : sign(x); }
UCL_WIDTHS(UCL_SIGN, $T)

//: !normalize | real | take_over
// The driver's loses the sign of a zero, gives 1 for a scalar NaN, and NaN for an infinite lane.
inline $T ucl_normalize($T x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
#define UCL_NORMALIZE(T, n) \
    inline T##n ucl_normalize(T##n x) { \
        T##n zero = 0, one = 1; \
        if (any(isinf(x))) x = isinf(x) ? copysign(one, x) : zero * x; \
        return all(x == zero) ? x : normalize(x); \
    }
UCL_NORMALIZE($T, 2) UCL_NORMALIZE($T, 3) UCL_NORMALIZE($T, 4)

//: +convert_scalar +convert_vector
// The driver saturates a NaN to 0 only from `float` to 32 bits or fewer.
#define UCL_FROM(T, value) inline $T$width ucl_$N(T x) { return $N(value); }
UCL_FROM(char$width, x) UCL_FROM(uchar$width, x) UCL_FROM(short$width, x) UCL_FROM(ushort$width, x)
UCL_FROM(int$width, x) UCL_FROM(uint$width, x) UCL_FROM(long$width, x) UCL_FROM(ulong$width, x)
UCL_FROM(float$width, isnan(x) ? (float$width)0 : x) UCL_FROM(double$width, isnan(x) ? (double$width)0 : x)
#undef UCL_FROM
#undef $N
#define $N ucl_$N
