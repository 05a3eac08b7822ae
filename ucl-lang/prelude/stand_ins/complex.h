// Thrust's complex numbers.
#pragma once

namespace thrust {

template <bool> struct ucl_number {};
template <> struct ucl_number<false> { typedef void type; };

template <class T> struct alignas(2 * sizeof(T)) complex {
    typedef T value_type;
    complex() = default;
    __device__ constexpr complex(const T &re, const T &im = T()) : re(re), im(im) {}
    template <class U> __device__ constexpr complex(const complex<U> &z) : complex(z.real(), z.imag()) {}
    __device__ constexpr T real() const { return re; }
    __device__ constexpr T imag() const { return im; }
    __device__ void real(T part) { re = part; }
    __device__ void imag(T part) { im = part; }
#define UCL_COMPLEX_UPDATE(sign) template <class U> __device__ complex &operator sign##=(const U &other) { return *this = *this sign other; }
    UCL_COMPLEX_UPDATE(+) UCL_COMPLEX_UPDATE(-) UCL_COMPLEX_UPDATE(*) UCL_COMPLEX_UPDATE(/)
    T re, im;
};

// The types of the operands choose that of the result. `a` and `b` are the parts of the first, `c` and `d` of the second.
#define UCL_PROMOTED complex<decltype(T() + U())>
#define UCL_COMPLEX_OPERATOR(sign, Result, of_both, of_left, of_right) \
    template <class T, class U> __device__ Result operator sign(const complex<T> &x, const complex<U> &y) { \
        const decltype(T() + U()) a = x.real(), b = x.imag(), c = y.real(), d = y.imag(); \
        return of_both; \
    } \
    template <class T, class U, class = typename ucl_number<__is_class(U)>::type> __device__ Result operator sign(const complex<T> &x, const U &y) { \
        const decltype(T() + U()) a = x.real(), b = x.imag(), c = y; \
        return of_left; \
    } \
    template <class T, class U, class = typename ucl_number<__is_class(T)>::type> __device__ Result operator sign(const T &x, const complex<U> &y) { \
        const decltype(T() + U()) a = x, c = y.real(), d = y.imag(); \
        return of_right; \
    }
// Scaling keeps the divisor's square in range.
template <class T> __device__ complex<T> ucl_quotient(T a, T b, T c, T d) {
    const T scale = 1 / (fabs(c) + fabs(d));
    a *= scale, b *= scale, c *= scale, d *= scale;
    const T inverse = 1 / (c * c + d * d);
    return {(a * c + b * d) * inverse, (b * c - a * d) * inverse};
}
UCL_COMPLEX_OPERATOR(+, UCL_PROMOTED, UCL_PROMOTED(a + c, b + d), UCL_PROMOTED(a + c, b), UCL_PROMOTED(a + c, d))
UCL_COMPLEX_OPERATOR(-, UCL_PROMOTED, UCL_PROMOTED(a - c, b - d), UCL_PROMOTED(a - c, b), UCL_PROMOTED(a - c, -d))
UCL_COMPLEX_OPERATOR(*, UCL_PROMOTED, UCL_PROMOTED(a * c - b * d, a * d + b * c), UCL_PROMOTED(a * c, b * c), UCL_PROMOTED(a * c, a * d))
UCL_COMPLEX_OPERATOR(/, UCL_PROMOTED, ucl_quotient(a, b, c, d), UCL_PROMOTED(a / c, b / c), ucl_quotient(a, decltype(a)(), c, d))
UCL_COMPLEX_OPERATOR(==, bool, a == c && b == d, a == c && b == 0, a == c && d == 0)
UCL_COMPLEX_OPERATOR(!=, bool, a != c || b != d, a != c || b != 0, a != c || d != 0)

#define UCL_COMPLEX_FUNCTION(Result, name, ...) \
    template <class T> __device__ Result name(const complex<T> &z) { const T a = z.real(), b = z.imag(); return __VA_ARGS__; }
UCL_COMPLEX_FUNCTION(complex<T>, operator+, {a, b}) UCL_COMPLEX_FUNCTION(complex<T>, operator-, {-a, -b})
UCL_COMPLEX_FUNCTION(T, abs, hypot(a, b)) UCL_COMPLEX_FUNCTION(T, arg, atan2(b, a)) UCL_COMPLEX_FUNCTION(T, norm, a * a + b * b)
UCL_COMPLEX_FUNCTION(complex<T>, conj, {a, -b})
template <class T, class U = T> __device__ UCL_PROMOTED polar(const T &size, const U &angle = U()) { return UCL_PROMOTED(size * ::cos(angle), size * ::sin(angle)); }
UCL_COMPLEX_FUNCTION(complex<T>, exp, b == 0 ? complex<T>(::exp(a), b) : polar(::exp(a), b))
// Near the unit circle, the logarithm of the size would lose its digits.
template <class T> __device__ T ucl_log_of_size(T large, T small) {
    return large > T(0.5) && large < 2 ? log1p(fma(large - 1, large + 1, small * small)) / 2 : ::log(hypot(large, small));
}
UCL_COMPLEX_FUNCTION(complex<T>, log, {ucl_log_of_size(fmax(fabs(a), fabs(b)), fabs(a) < fabs(b) ? a : b), atan2(b, a)})
UCL_COMPLEX_FUNCTION(complex<T>, log10, log(complex<T>(a, b)) / T(2.302585092994046))
template <class T> __device__ complex<T> sqrt(const complex<T> &z) {
    const T a = z.real(), b = z.imag(), large = ::sqrt(fabs(a) / 2 + hypot(a, b) / 2), small = large == 0 ? 0 : fabs(b) / (2 * large);
    return {a < 0 ? small : large, copysign(a < 0 ? large : small, b)};
}
UCL_COMPLEX_FUNCTION(complex<T>, sinh, {::sinh(a) * ::cos(b), ::cosh(a) * ::sin(b)})
UCL_COMPLEX_FUNCTION(complex<T>, cosh, {::cosh(a) * ::cos(b), ::sinh(a) * ::sin(b)})
UCL_COMPLEX_FUNCTION(complex<T>, tanh, fabs(a) < 22 ? sinh(z) / cosh(z) : complex<T>(copysign(T(1), a), 2 * ::sin(2 * b) * ::exp(-2 * fabs(a))))
template <class T> __device__ complex<T> ucl_turned_back(const complex<T> &z) { return {z.imag(), -z.real()}; }
UCL_COMPLEX_FUNCTION(complex<T>, sin, ucl_turned_back(sinh(complex<T>(-b, a))))
UCL_COMPLEX_FUNCTION(complex<T>, cos, cosh(complex<T>(-b, a)))
UCL_COMPLEX_FUNCTION(complex<T>, tan, ucl_turned_back(tanh(complex<T>(-b, a))))
template <class T, class U> __device__ UCL_PROMOTED pow(const complex<T> &x, const complex<U> &y) { return exp(log(UCL_PROMOTED(x)) * y); }
template <class T, class U, class = typename ucl_number<__is_class(U)>::type> __device__ UCL_PROMOTED pow(const complex<T> &x, const U &y) { return exp(log(UCL_PROMOTED(x)) * y); }
template <class T, class U, class = typename ucl_number<__is_class(T)>::type> __device__ UCL_PROMOTED pow(const T &x, const complex<U> &y) { return exp(::log(decltype(T() + U())(x)) * y); }

}
