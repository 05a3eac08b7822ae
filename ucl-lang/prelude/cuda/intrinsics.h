// The functions that stand for a GPU's instructions. The approximate ones keep full accuracy.

#define QUICK(name) inline float __##name##f(float x) { return name##f(x); }
QUICK(exp) QUICK(exp10) QUICK(log) QUICK(log2) QUICK(log10) QUICK(sin) QUICK(cos) QUICK(tan) QUICK(tanh)
inline float __powf(float x, float y) { return exp2f(y * log2f(x)); }
inline void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
inline float __fdividef(float x, float y) { return fabsf(y) > 0x1p126f ? x * copysignf(0, y) : x / y; }
inline float __saturatef(float x) { return x > 0 ? x < 1 ? x : 1 : 0; }
inline float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }

#define SAME_BITS(name, To, From) inline To name(From x) { return ucl_bits<To>(x); }
SAME_BITS(__float_as_int, int, float) SAME_BITS(__int_as_float, float, int)
SAME_BITS(__float_as_uint, unsigned, float) SAME_BITS(__uint_as_float, float, unsigned)
SAME_BITS(__double_as_longlong, long long, double) SAME_BITS(__longlong_as_double, double, long long)
inline int __double2hiint(double x) { return ucl_bits<U64>(x) >> 32; }
inline int __double2loint(double x) { return ucl_bits<U64>(x); }
inline double __hiloint2double(int high, int low) { return ucl_bits<double>(U64(high) << 32 | unsigned(low)); }

enum ucl_rounding { ucl_rn, ucl_rz, ucl_ru, ucl_rd };

template <class T> inline T ucl_whole(T x, ucl_rounding mode) {
    return mode == ucl_rn ? rint(x) : mode == ucl_rz ? trunc(x) : mode == ucl_ru ? ceil(x) : floor(x);
}

// A value that the compiler cannot fuse with what follows.
template <class T> inline T ucl_rounded(T x) {
    volatile T kept = x;
    return kept;
}

// From the nearest result, and the sign of what the exact one has more.
template <class T, class E> inline T ucl_directed(T nearest, E more, ucl_rounding mode) {
    if (mode == ucl_rz) mode = nearest > 0 ? ucl_rd : nearest < 0 ? ucl_ru : ucl_rn;
    if (mode == ucl_ru && more > 0) return nextafter(nearest, T(__builtin_inf()));
    if (mode == ucl_rd && more < 0) return nextafter(nearest, T(-__builtin_inf()));
    return nearest;
}

// What rounding took from a sum. An overflow took all.
template <class T> inline T ucl_lost(T a, T b, T sum) {
    if (isinf(sum) && isfinite(a) && isfinite(b)) return -sum;
    return fabs(a) < fabs(b) ? a - ucl_rounded(sum - b) : b - ucl_rounded(sum - a);
}
template <class T> inline T ucl_add(T a, T b, ucl_rounding mode) {
    a = ucl_rounded(a), b = ucl_rounded(b);
    const T sum = a + b;
    return mode == ucl_rd && sum == 0 ? -ucl_rounded(-a - b) : ucl_directed(sum, ucl_lost(a, b, sum), mode);
}
// The sign of `a * b - c`, where `c` is close to that. Scaling keeps it from underflowing.
template <class T> inline double ucl_excess(T a, T b, T c) {
    int of_a, of_b;
    const double x = frexp(double(a), &of_a), y = frexp(double(b), &of_b);
    return fma(x, y, -ldexp(double(c), -of_a - of_b));
}
template <class T> inline T ucl_mul(T a, T b, ucl_rounding mode) {
    const T product = ucl_rounded(a * b);
    return mode == ucl_rn ? product : ucl_directed(product, ucl_excess(a, b, product), mode);
}
template <class T> inline T ucl_div(T a, T b, ucl_rounding mode) {
    const T quotient = a / b;
    return mode == ucl_rn ? quotient : ucl_directed(quotient, (b < 0 ? 1 : -1) * ucl_excess(quotient, b, a), mode);
}
template <class T> inline T ucl_sqrt(T x, ucl_rounding mode) {
    const T root = sqrt(x);
    return mode == ucl_rn ? root : ucl_directed(root, -ucl_excess(root, root, x), mode);
}
template <class T, class I> inline T ucl_from_integer(I n, ucl_rounding mode) {
    return mode == ucl_rn ? T(n) : ucl_directed(T(n), __int128(n) - __int128(T(n)), mode);
}

#define ARITHMETIC(T, letter, mode) \
    inline T __##letter##add_##mode(T a, T b) { return ucl_add(a, b, ucl_##mode); } \
    inline T __##letter##sub_##mode(T a, T b) { return ucl_add(a, -b, ucl_##mode); } \
    inline T __##letter##mul_##mode(T a, T b) { return ucl_mul(a, b, ucl_##mode); } \
    inline T __##letter##div_##mode(T a, T b) { return ucl_div(a, b, ucl_##mode); } \
    inline T __##letter##rcp_##mode(T x) { return ucl_div(T(1), x, ucl_##mode); } \
    inline T __##letter##sqrt_##mode(T x) { return ucl_sqrt(x, ucl_##mode); }
#define CONVERSION(T, I, name, mode) \
    inline I __##T##2##name##_##mode(T x) { return ucl_saturate<I>(ucl_whole(x, ucl_##mode)); } \
    inline T __##name##2##T##_##mode(I n) { return ucl_from_integer<T>(n, ucl_##mode); }
#define CONVERSIONS(T, mode) \
    CONVERSION(T, int, int, mode) CONVERSION(T, unsigned, uint, mode) \
    CONVERSION(T, long long, ll, mode) CONVERSION(T, U64, ull, mode)
#define ROUNDING(mode) \
    ARITHMETIC(float, f, mode) ARITHMETIC(double, d, mode) CONVERSIONS(float, mode) CONVERSIONS(double, mode) \
    inline float __double2float_##mode(double x) { return ucl_directed(float(x), x - ucl_rounded(float(x)), ucl_##mode); } \
    inline float __fmaf_##mode(float a, float b, float c) { \
        return ucl_##mode == ucl_rn ? fmaf(a, b, c) : __double2float_##mode(ucl_add<double>(double(a) * b, c, ucl_##mode)); \
    }
ROUNDING(rn) ROUNDING(rz) ROUNDING(ru) ROUNDING(rd)
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(U64 x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline U64 __brevll(U64 x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; ++byte) result |= ((U64(high) << 32 | low) >> 8 * (choices >> 4 * byte & 7) & 255) << 8 * byte;
    return result;
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return (U64(high) << 32 | low) << min(by, 32u) >> 32; }
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) { return (U64(high) << 32 | low) >> min(by, 32u); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return __funnelshift_lc(low, high, by & 31); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return __funnelshift_rc(low, high, by & 31); }

// Both signs of each. The wide types hold any product.
#define PRODUCTS(u, T, Long, Wide, Byte) \
    inline T __##u##mul24(T a, T b) { return (T(unsigned(a) << 8) >> 8) * (T(unsigned(b) << 8) >> 8); } \
    inline T __##u##mulhi(T a, T b) { return (Long)a * b >> 32; } \
    inline Long __##u##mul64hi(Long a, Long b) { return (Wide)a * b >> 64; } \
    inline T __##u##hadd(T a, T b) { return ((Long)a + b) >> 1; } \
    inline T __##u##rhadd(T a, T b) { return ((Long)a + b + 1) >> 1; } \
    inline unsigned __##u##sad(T a, T b, unsigned sum) { return sum + (a < b ? b - a : a - b); } \
    inline T __dp4a(T a, T b, T sum) { \
        for (int at = 0; at < 32; at += 8) sum += (Byte)(a >> at) * (Byte)(b >> at); \
        return sum; \
    }
PRODUCTS(, int, long long, __int128, signed char)
PRODUCTS(u, unsigned, U64, unsigned __int128, unsigned char)

// The words that hold two or four small integers.
template <class T, class F> inline unsigned ucl_packed(unsigned x, unsigned y, F result) {
    constexpr int bits = 8 * sizeof(T), high = (1 << (bits - (T(-1) < 0))) - 1, low = T(-1) < 0 ? -high - 1 : 0;
    unsigned word = 0;
    for (int at = 0; at < 32; at += bits) word |= unsigned(result(T(x >> at), T(y >> at), low, high) & ((1 << bits) - 1)) << at;
    return word;
}
#define PACKED_AS(name, T, result) \
    inline unsigned name(unsigned x, unsigned y) { return ucl_packed<T>(x, y, [](int a, int b, int low, int high) { return result; }); }
#define PACKED(name, sign, result) PACKED_AS(name##2, sign short, result) PACKED_AS(name##4, sign char, result)
#define PACKED_SIGNS(name, end, result) PACKED(name##s##end, signed, result) PACKED(name##u##end, unsigned, result)
PACKED(__vadd, unsigned, a + b) PACKED(__vsub, unsigned, a - b) PACKED(__vavgu, unsigned, (a + b + 1) / 2)
PACKED(__vcmpeq, unsigned, -(a == b)) PACKED(__vcmpne, unsigned, -(a != b))
PACKED_SIGNS(__vadd, s, max(low, min(a + b, high))) PACKED_SIGNS(__vsub, s, max(low, min(a - b, high)))
PACKED_SIGNS(__vmin, , min(a, b)) PACKED_SIGNS(__vmax, , max(a, b)) PACKED_SIGNS(__vabsdiff, , abs(a - b))
PACKED_SIGNS(__vcmplt, , -(a < b)) PACKED_SIGNS(__vcmple, , -(a <= b))
PACKED_SIGNS(__vcmpgt, , -(a > b)) PACKED_SIGNS(__vcmpge, , -(a >= b))
inline unsigned __vsadu4(unsigned x, unsigned y) { return __dp4a(__vabsdiffu4(x, y), 0x01010101u, 0u); }
