// Stand-ins for what several OpenCL drivers get wrong on extreme values, in OpenCL C.
// They work as those of opencl_repairs.h do.

//: !mad_sat | | take_over
// Drivers wrap around. A `long` sum fits if its high half only extends the low one.
#define UCL_MAD_SAT_IN(Wide, T, n) \
    inline T##n ucl_mad_sat(T##n a, T##n b, T##n c) { \
        return convert_##T##n##_sat(convert_##Wide##n(a) * convert_##Wide##n(b) + convert_##Wide##n(c)); \
    }
#define UCL_MAD_SATS(T, n) \
    UCL_MAD_SAT_IN(int, char, n) UCL_MAD_SAT_IN(int, short, n) UCL_MAD_SAT_IN(long, int, n) \
    UCL_MAD_SAT_IN(uint, uchar, n) UCL_MAD_SAT_IN(uint, ushort, n) UCL_MAD_SAT_IN(ulong, uint, n) \
    inline ulong##n ucl_mad_sat(ulong##n a, ulong##n b, ulong##n c) { \
        return mul_hi(a, b) == (ulong##n)0 ? add_sat(a * b, c) : (ulong##n)ULONG_MAX; \
    } \
    inline T##n ucl_mad_sat(T##n a, T##n b, T##n c) { \
        T##n low = as_long##n(as_ulong##n(a) * as_ulong##n(b) + as_ulong##n(c)); \
        T##n carry = as_ulong##n(low) < as_ulong##n(c) ? (T##n)1 : (T##n)0; \
        T##n high = mul_hi(a, b) + carry + (c >> 63); \
        return high == (low >> 63) ? low : (high >> 63) ^ LONG_MAX; \
    }
UCL_WIDTHS(UCL_MAD_SATS, long)

//: !normalize | real | take_over
// Drivers go wrong on zeros, on a scalar NaN, and on an infinite lane.
inline $T ucl_normalize($T x) { return isnan(x) ? x : copysign(x == 0 ? ($T)0 : ($T)1, x); }
#define UCL_NORMALIZE(T, n) \
    inline T##n ucl_normalize(T##n x) { \
        T##n zero = 0, one = 1; \
        if (any(isinf(x))) x = isnan(x) ? x : copysign(isinf(x) ? one : zero, x); \
        return all(x == zero) ? x : copysign(normalize(x), x); \
    }
UCL_NORMALIZE($T, 2) UCL_NORMALIZE($T, 3) UCL_NORMALIZE($T, 4)

//: !sign | real | take_over
// Drivers turn -0 into 0.
#define UCL_SIGN(T, n) inline T##n ucl_sign(T##n x) { return isnan(x) ? (T##n)0 : copysign(sign(x), x); }
UCL_WIDTHS(UCL_SIGN, $T)

//: +convert_scalar +convert_vector
// Drivers saturate a NaN to 0 only between some types.
#define UCL_FROM(T, value) inline $T$width ucl_$N(T x) { return $N(value); }
UCL_FROM(char$width, x) UCL_FROM(uchar$width, x) UCL_FROM(short$width, x) UCL_FROM(ushort$width, x)
UCL_FROM(int$width, x) UCL_FROM(uint$width, x) UCL_FROM(long$width, x) UCL_FROM(ulong$width, x)
UCL_FROM(float$width, isnan(x) ? (float$width)0 : x) UCL_FROM(double$width, isnan(x) ? (double$width)0 : x)
#ifdef UCL_HALVES
UCL_FROM(half$width, isnan(x) ? (half$width)0 : x)
#endif
#undef UCL_FROM
#undef $N
#define $N ucl_$N
