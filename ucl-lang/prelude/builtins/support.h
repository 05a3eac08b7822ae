// What the other files build on: facts about number types, and the vector forms of scalar functions.
// src/builtins/sections.rs describes the format of these files.

//: _schar
using schar = signed char;

//: _vec
template <class T, int N> using vec = ucl_vector<T, N>;

//: _given
// A parameter that takes no part in deduction, so that a scalar argument widens to it.
template <class T> struct identity { using type = T; };
template <class T> using given = typename identity<T>::type;

//: _is_real
template <class T> constexpr bool is_real() { return T(0.5) != T(0); }

//: _has_sign
template <class T> constexpr bool has_sign() { return T(-1) < T(1); }

//: _below_zero
// Spelt so that an unsigned type draws no warning.
template <class T> inline bool below_zero(T x) { return has_sign<T>() && long(x) < 0; }

//: _highest
template <class T> constexpr T highest() { return T(~ulong(0) >> (64 - 8 * sizeof(T) + has_sign<T>())); }

//: _lowest
template <class T> constexpr T lowest() { return T(~highest<T>()); }

//: _mask_of
template <int Bytes> struct signed_of;
template <> struct signed_of<1> { using type = schar; };
template <> struct signed_of<2> { using type = short; };
template <> struct signed_of<4> { using type = int; };
template <> struct signed_of<8> { using type = long; };
template <class T> using mask_of = typename signed_of<sizeof(T)>::type;

//: _bit_cast
template <class To, class From> inline To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "as_TYPE needs an argument of the same size; convert_TYPE converts a value");
    return *reinterpret_cast<To *>(&from);
}

//: _infinity
inline float infinity() { return bit_cast<float>(0x7f800000); }

//: _not_a_number
inline float not_a_number() { return bit_cast<float>(0x7fc00000); }

//: _pi
template <class T> constexpr T pi() { return T(3.14159265358979323846); }

//: _rounding
enum rounding { to_even, to_zero, to_positive, to_negative };

//: +unary
template <class T, int N> inline vec<decltype($N(T())), N> $N(vec<T, N> x) {
    vec<decltype($N(T())), N> r{};
    for (int i = 0; i < N; ++i) r[i] = $N(x[i]);
    return r;
}

//: +binary
template <class T, int N> inline vec<decltype($N(T(), T())), N> $N(vec<T, N> x, given<vec<T, N>> y) {
    vec<decltype($N(T(), T())), N> r{};
    for (int i = 0; i < N; ++i) r[i] = $N(x[i], y[i]);
    return r;
}

//: +ternary
template <class T, int N>
inline vec<decltype($N(T(), T(), T())), N> $N(vec<T, N> x, given<vec<T, N>> y, given<vec<T, N>> z) {
    vec<T, N> r{};
    for (int i = 0; i < N; ++i) r[i] = $N(x[i], y[i], z[i]);
    return r;
}

//: +with_int
template <class T, int N> inline vec<decltype($N(T(), 0)), N> $N(vec<T, N> x, given<vec<int, N>> n) {
    vec<T, N> r{};
    for (int i = 0; i < N; ++i) r[i] = $N(x[i], n[i]);
    return r;
}

//: +with_output
template <class T, class Second, int N> inline vec<T, N> $N(vec<T, N> x, vec<Second, N> *output) {
    vec<T, N> r{};
    for (int i = 0; i < N; ++i) {
        Second second;
        r[i] = $N(x[i], &second);
        (*output)[i] = second;
    }
    return r;
}

//: +unary_test
template <class T, int N> inline vec<mask_of<T>, N> $N(vec<T, N> x) {
    vec<mask_of<T>, N> r{};
    for (int i = 0; i < N; ++i) r[i] = -$N(x[i]);
    return r;
}

//: +binary_test
template <class T, int N> inline vec<mask_of<T>, N> $N(vec<T, N> x, given<vec<T, N>> y) {
    vec<mask_of<T>, N> r{};
    for (int i = 0; i < N; ++i) r[i] = -$N(x[i], y[i]);
    return r;
}
