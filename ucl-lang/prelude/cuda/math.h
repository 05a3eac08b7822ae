// CUDA's math library. What portable source has too is that code, so loops over threads vectorise.
#define PORTABLE(name) ::ucl_program::ucl_builtin::name

// Integers, and operands of two types, count as `double`.
template <bool are_numbers> struct ucl_if_numbers {};
template <> struct ucl_if_numbers<true> { typedef double type; };
template <class... T> struct ucl_promoted : ucl_if_numbers<(!(__is_class(T) || __is_union(T)) && ...)> {};
template <class... T> using ucl_double = typename ucl_promoted<T...>::type;

#define OF_ONE(name, single, twice) \
    inline float name##f(float x) { return single; } \
    inline float name(float x) { return name##f(x); } \
    inline double name(double x) { return twice; } \
    template <class T> inline ucl_double<T> name(T x) { return name(double(x)); }
#define OF_TWO(name, single, twice) \
    inline float name##f(float x, float y) { return single; } \
    inline float name(float x, float y) { return name##f(x, y); } \
    inline double name(double x, double y) { return twice; } \
    template <class T, class U> inline ucl_double<T, U> name(T x, U y) { return name(double(x), double(y)); }
#define UNARY(name) OF_ONE(name, PORTABLE(name)(x), PORTABLE(name)(x))
#define BINARY(name) OF_TWO(name, PORTABLE(name)(x, y), PORTABLE(name)(x, y))
#define THROUGH_DOUBLE(name, value) inline double name(double); OF_ONE(name, name(double(x)), value)

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(ceil) UNARY(cos)
UNARY(cosh) UNARY(cospi) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(fabs)
UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(rint) UNARY(round)
UNARY(rsqrt) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(nextafter)
BINARY(pow) BINARY(remainder)
inline float pow(float x, int n) { return powf(x, n); }
OF_ONE(nearbyint, rintf(x), rint(x))
OF_TWO(rhypot, 1 / hypotf(x, y), 1 / hypot(x, y))

// Newton's method. The logarithm of `erfc` is concave, and the first guess is above the root.
inline double ucl_inverse_erfc(double p) {
    if (!(p > 0)) return p == 0 ? __builtin_inf() : __builtin_nan("");
    double x = sqrt(-log(p));
    for (int step = 0; step < 8; ++step) x += log(erfc(x) / p) * (erfc(x) * exp(x * x / 2)) * exp(x * x / 2) / M_2_SQRTPI;
    return x;
}
inline double ucl_inverse_erf(double y) {
    if (!(fabs(y) < 0.5)) return copysign(ucl_inverse_erfc(1 - fabs(y)), y);
    double x = y;
    for (int step = 0; step < 6; ++step) x -= (erf(x) - y) * exp(x * x) / M_2_SQRTPI;
    return x;
}
inline double ucl_scaled_erfc(double x) {
    if (x < 26) return x < -27 ? __builtin_inf() : exp(x * x) * (1 + __builtin_fma(x, x, -(x * x))) * erfc(x);
    double fraction = x;
    for (int k = 12; k > 0; --k) fraction = x + k / (2 * fraction);
    return M_2_SQRTPI / 2 / fraction;
}
THROUGH_DOUBLE(erfinv, ucl_inverse_erf(x))
THROUGH_DOUBLE(erfcinv, x < 0.5 ? ucl_inverse_erfc(x) : ucl_inverse_erf(1 - x))
THROUGH_DOUBLE(erfcx, ucl_scaled_erfc(x))
THROUGH_DOUBLE(normcdf, erfc(-x * M_SQRT1_2) / 2)
THROUGH_DOUBLE(normcdfinv, -M_SQRT2 * erfcinv(2 * x))
THROUGH_DOUBLE(rcbrt, 1 / cbrt(x))
THROUGH_DOUBLE(j0, __builtin_j0(x)) THROUGH_DOUBLE(j1, __builtin_j1(x))
THROUGH_DOUBLE(y0, __builtin_y0(x)) THROUGH_DOUBLE(y1, __builtin_y1(x))

#define REAL(T, f) \
    inline T fma##f(T a, T b, T c) { return PORTABLE(fma)(a, b, c); } \
    inline T ldexp##f(T x, int n) { return PORTABLE(ldexp)(x, n); } \
    inline T scalbn##f(T x, int n) { return PORTABLE(ldexp)(x, n); } \
    inline T frexp##f(T x, int *exponent) { return PORTABLE(frexp)(x, exponent); } \
    inline T modf##f(T x, T *whole) { return PORTABLE(modf)(x, whole); } \
    inline T remquo##f(T x, T y, int *quotient) { return PORTABLE(remquo)(x, y, quotient); } \
    inline int ilogb##f(T x) { return x != x ? INT_MIN : PORTABLE(ilogb)(x); } \
    inline void sincos##f(T x, T *sine, T *cosine) { *sine = PORTABLE(sincos)(x, cosine); } \
    inline void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
    inline long lrint##f(T x) { return ucl_saturate<long>(rint(x)); } \
    inline long lround##f(T x) { return ucl_saturate<long>(round(x)); } \
    inline long long llrint##f(T x) { return ucl_saturate<long long>(rint(x)); } \
    inline long long llround##f(T x) { return ucl_saturate<long long>(round(x)); } \
    inline T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); } \
    inline T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
    inline T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); } \
    inline T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }

REAL(float, f) REAL(float, ) REAL(double, )
template <class A, class B, class C> inline ucl_double<A, B, C> fma(A a, B b, C c) { return fma(double(a), double(b), double(c)); }
template <class T> inline ucl_double<T> ldexp(T x, int n) { return ldexp(double(x), n); }
inline float jnf(int n, float x) { return __builtin_jn(n, x); }
inline float ynf(int n, float x) { return __builtin_yn(n, x); }
inline double jn(int n, double x) { return __builtin_jn(n, x); }
inline double yn(int n, double x) { return __builtin_yn(n, x); }
inline float nanf(const char *) { return __builtin_nanf(""); }
inline double nan(const char *) { return __builtin_nan(""); }
inline float fdividef(float x, float y) { return x / y; }

#define TEST(name, old) \
    template <class T, class = ucl_double<T>> inline bool name(T x) { return __builtin_##name(double(x)); } \
    inline int old(double x) { return name(x); } \
    inline int old##f(float x) { return name(x); }
TEST(isnan, __isnan) TEST(isinf, __isinf) TEST(isfinite, __finite) TEST(signbit, __signbit)

#define LEAST_AND_MOST(least, most, A, B) \
    inline decltype(A() + B()) least(A a, B b) { decltype(a + b) x = a, y = b; return y < x ? y : x; } \
    inline decltype(A() + B()) most(A a, B b) { decltype(a + b) x = a, y = b; return x < y ? y : x; }
#define ORDERED(S, U) \
    LEAST_AND_MOST(min, max, S, S) LEAST_AND_MOST(min, max, U, U) LEAST_AND_MOST(min, max, S, U) LEAST_AND_MOST(min, max, U, S) \
    inline S abs(S x) { return x < 0 ? -x : x; }
#define ORDERED_REALS(A, B) \
    inline auto min(A a, B b) { return fmin(a, b); } \
    inline auto max(A a, B b) { return fmax(a, b); }
using ucl_ulong = unsigned long;
using ucl_llong = long long;
ORDERED(int, unsigned) ORDERED(long, ucl_ulong) ORDERED(ucl_llong, U64)
LEAST_AND_MOST(umin, umax, unsigned, unsigned) LEAST_AND_MOST(llmin, llmax, ucl_llong, ucl_llong)
LEAST_AND_MOST(ullmin, ullmax, U64, U64)
ORDERED_REALS(float, float) ORDERED_REALS(double, double) ORDERED_REALS(float, double) ORDERED_REALS(double, float)
inline float abs(float x) { return fabsf(x); }
inline double abs(double x) { return fabs(x); }
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }
