// The floating-point types of 16 bits. A `double` has so many more that computing in it rounds once.

inline double ucl_power_of_two(int n) { return ucl_bits<double>(U64(1023 + n) << 52); }

template <int Fraction, int Bias> inline unsigned short ucl_narrow(double x, ucl_rounding mode) {
    constexpr U64 infinite = (2 * Bias + 1) << Fraction;
    const U64 bits = ucl_bits<U64>(x), sign = bits >> 48 & 0x8000;
    if (!isfinite(x)) return x != x ? 0x7fff : sign | infinite;
    const int exponent = max(int(bits >> 52 & 0x7ff) - 1023, 1 - Bias);
    const U64 code = (U64(exponent + Bias - 1) << Fraction) + U64(fabs(ucl_whole(x * ucl_power_of_two(Fraction - exponent), mode)));
    return sign | min(code, infinite - (mode == ucl_rz || mode == (sign ? ucl_ru : ucl_rd)));
}

template <int Fraction, int Bias> inline float ucl_widen(unsigned short bits) {
    const int field = (bits & 0x7fff) >> Fraction, fraction = bits & ((1 << Fraction) - 1);
    const float size = field > 2 * Bias ? (fraction ? __builtin_nanf("") : __builtin_inff())
        : (fraction + (field ? 1 << Fraction : 0)) * ucl_power_of_two(max(field, 1) - Bias - Fraction);
    return bits >> 15 ? -size : size;
}

#define HALF_OPERATOR(H, H2, sign, name) \
    inline H operator sign(const H &a, const H &b) { return double(a) sign double(b); } \
    inline H2 operator sign(const H2 &a, const H2 &b) { return {a.x sign b.x, a.y sign b.y}; } \
    inline H &operator sign##=(H &a, const H &b) { return a = a sign b; } \
    inline H2 &operator sign##=(H2 &a, const H2 &b) { return a = a sign b; } \
    inline H __h##name(H a, H b) { return a sign b; } \
    inline H __h##name##_rn(H a, H b) { return a sign b; } \
    inline H __h##name##_sat(H a, H b) { return __saturatef(a sign b); } \
    inline H2 __h##name##2(H2 a, H2 b) { return a sign b; } \
    inline H2 __h##name##2_rn(H2 a, H2 b) { return a sign b; }
#define HALF_COMPARISON(H, H2, sign, name, ordered) \
    inline bool operator sign(const H &a, const H &b) { return float(a) sign float(b); } \
    inline bool __h##name(H a, H b) { return a sign b && (ordered); } \
    inline H2 __h##name##2(H2 a, H2 b) { return {H(__h##name(a.x, b.x)), H(__h##name(a.y, b.y))}; } \
    inline bool __hb##name##2(H2 a, H2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
#define HALF_FUNCTION(H, H2, one, two, value) \
    inline H one(H given) { const double x = given; return value; } \
    inline H2 two(H2 pair) { return {one(pair.x), one(pair.y)}; }
#define HALF_MATH(H, H2, name) HALF_FUNCTION(H, H2, h##name, h2##name, name(x))
#define HALF_INTEGER(H, word, I, name, mode) \
    inline I __##word##2##name##_##mode(H x) { return ucl_saturate<I>(ucl_whole(float(x), ucl_##mode)); } \
    inline H __##name##2##word##_##mode(I n) { return H(double(n), ucl_##mode); }
#define HALF_ROUNDING(H, word, mode) \
    inline H __float2##word##_##mode(float x) { return H(x, ucl_##mode); } \
    HALF_INTEGER(H, word, int, int, mode) HALF_INTEGER(H, word, unsigned, uint, mode) \
    HALF_INTEGER(H, word, short, short, mode) HALF_INTEGER(H, word, unsigned short, ushort, mode)

// `word` is how the names of its conversions spell the type.
#define HALF(H, H2, word, Fraction, Bias) \
    struct H##_raw { unsigned short x; }; \
    struct H { \
        unsigned short __x; \
        H() = default; \
        constexpr H(H##_raw raw) : __x(raw.x) {} \
        H(double x, ucl_rounding mode) : __x(ucl_narrow<Fraction, Bias>(x, mode)) {} \
        template <class T, class = ucl_double<T>> H(T x) : H(double(x), ucl_rn) {} \
        operator float() const { return ucl_widen<Fraction, Bias>(__x); } \
    }; \
    struct alignas(4) H2 { \
        H x, y; \
        H2() = default; \
        constexpr H2(H x, H y) : x(x), y(y) {} \
    }; \
    HALF_OPERATOR(H, H2, +, add) HALF_OPERATOR(H, H2, -, sub) HALF_OPERATOR(H, H2, *, mul) HALF_OPERATOR(H, H2, /, div) \
    HALF_COMPARISON(H, H2, ==, eq, true) HALF_COMPARISON(H, H2, !=, ne, a == a && b == b) \
    HALF_COMPARISON(H, H2, <, lt, true) HALF_COMPARISON(H, H2, <=, le, true) \
    HALF_COMPARISON(H, H2, >, gt, true) HALF_COMPARISON(H, H2, >=, ge, true) \
    HALF_FUNCTION(H, H2, __hneg, __hneg2, -x) HALF_FUNCTION(H, H2, __habs, __habs2, fabs(x)) \
    HALF_FUNCTION(H, H2, hrcp, h2rcp, 1 / x) \
    HALF_MATH(H, H2, sqrt) HALF_MATH(H, H2, rsqrt) HALF_MATH(H, H2, sin) HALF_MATH(H, H2, cos) HALF_MATH(H, H2, tanh) \
    HALF_MATH(H, H2, exp) HALF_MATH(H, H2, exp2) HALF_MATH(H, H2, exp10) HALF_MATH(H, H2, log) HALF_MATH(H, H2, log2) \
    HALF_MATH(H, H2, log10) HALF_MATH(H, H2, ceil) HALF_MATH(H, H2, floor) HALF_MATH(H, H2, rint) HALF_MATH(H, H2, trunc) \
    HALF_ROUNDING(H, word, rn) HALF_ROUNDING(H, word, rz) HALF_ROUNDING(H, word, ru) HALF_ROUNDING(H, word, rd) \
    inline H operator-(const H &a) { return -float(a); } \
    inline H2 operator-(const H2 &a) { return {-a.x, -a.y}; } \
    inline H2 __h2div(H2 a, H2 b) { return a / b; } \
    inline H __hfma(H a, H b, H c) { return fma(double(a), double(b), double(c)); } \
    inline H2 __hfma2(H2 a, H2 b, H2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; } \
    inline H __hmin(H a, H b) { return fminf(a, b); } \
    inline H __hmax(H a, H b) { return fmaxf(a, b); } \
    inline H2 __hmin2(H2 a, H2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; } \
    inline H2 __hmax2(H2 a, H2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; } \
    inline bool __hisnan(H a) { return a != a; } \
    inline int __hisinf(H a) { return !isinf(float(a)) ? 0 : float(a) < 0 ? -1 : 1; } \
    inline H __float2##word(float x) { return x; } \
    inline H __double2##word(double x) { return x; } \
    inline float __##word##2float(H x) { return x; } \
    SAME_BITS(__##word##_as_short, short, H) SAME_BITS(__short_as_##word, H, short) \
    SAME_BITS(__##word##_as_ushort, unsigned short, H) SAME_BITS(__ushort_as_##word, H, unsigned short) \
    inline H2 make_##word##2(H x, H y) { return {x, y}; } \
    inline H2 __halves2##word##2(H x, H y) { return {x, y}; } \
    inline H2 __##word##2##word##2(H x) { return {x, x}; } \
    inline H2 __float2##word##2_rn(float x) { return {x, x}; } \
    inline H2 __floats2##word##2_rn(float x, float y) { return {x, y}; } \
    inline H2 __float22##word##2_rn(float2 v) { return {v.x, v.y}; } \
    inline float2 __##word##22float2(H2 v) { return {v.x, v.y}; } \
    inline H __low2##word(H2 v) { return v.x; } \
    inline H __high2##word(H2 v) { return v.y; } \
    inline H2 __low2##word##2(H2 v) { return {v.x, v.x}; } \
    inline H2 __high2##word##2(H2 v) { return {v.y, v.y}; } \
    inline H2 __lows2##word##2(H2 a, H2 b) { return {a.x, b.x}; } \
    inline H2 __highs2##word##2(H2 a, H2 b) { return {a.y, b.y}; } \
    inline H2 __lowhigh2highlow(H2 v) { return {v.y, v.x}; } \
    inline float __low2float(H2 v) { return v.x; } \
    inline float __high2float(H2 v) { return v.y; }
HALF(__half, __half2, half, 10, 15)
HALF(__nv_bfloat16, __nv_bfloat162, bfloat16, 7, 127)
typedef __half half;
typedef __half2 half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

// For any class of 2 or 4 bytes, so that a program with other atomics does not get all of the above.
template <class H, class V, class = decltype(H::__x)> inline H atomicAdd(H *address, V value) {
    return ucl_update(address, [=](H old) { return old + H(value); });
}
template <class H2, class = decltype(H2::x.__x)> inline H2 atomicAdd(H2 *address, H2 value) {
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}
