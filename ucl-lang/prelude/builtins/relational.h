// The relational functions. A test gives 1 for a scalar and -1 in a vector's lane.

//: isequal | real | binary_test
inline int isequal($T x, $T y) { return x == y; }

//: isnotequal | real | binary_test
inline int isnotequal($T x, $T y) { return x != y; }

//: isgreater | real | binary_test
inline int isgreater($T x, $T y) { return x > y; }

//: isgreaterequal | real | binary_test
inline int isgreaterequal($T x, $T y) { return x >= y; }

//: isless | real | binary_test
inline int isless($T x, $T y) { return x < y; }

//: islessequal | real | binary_test
inline int islessequal($T x, $T y) { return x <= y; }

//: islessgreater | real | binary_test
inline int islessgreater($T x, $T y) { return x < y || x > y; }

//: isordered | real | binary_test
inline int isordered($T x, $T y) { return x == x && y == y; }

//: isunordered | real | binary_test
inline int isunordered($T x, $T y) { return x != x || y != y; }

//: isnan | real | unary_test
inline int isnan($T x) { return x != x; }

//: isinf | real | unary_test
inline int isinf($T x) { return libm::fabs$f(x) == infinity(); }

//: isfinite | real | unary_test
inline int isfinite($T x) { return libm::fabs$f(x) < infinity(); }

//: isnormal | | unary_test
inline int isnormal(float x) { return isfinite(x) && libm::fabsf(x) >= 0x1p-126f; }
inline int isnormal(double x) { return isfinite(x) && libm::fabs(x) >= 0x1p-1022; }

//: signbit | real | unary_test
inline int signbit($T x) { return bit_cast<$S>(x) < 0; }

//: _set_lanes
template <class T, int N> inline int set_lanes(vec<T, N> x) {
    int count = 0;
    for (int i = 0; i < N; ++i) count += below_zero(x[i]);
    return count;
}

//: any | signed
inline int any($T x) { return x < 0; }
template <int N> inline int any(vec<$T, N> x) { return set_lanes(x) != 0; }

//: all | signed
inline int all($T x) { return x < 0; }
template <int N> inline int all(vec<$T, N> x) { return set_lanes(x) == N; }

//: bitselect | number | ternary
inline $T bitselect($T a, $T b, $T c) {
    $U from_b = bit_cast<$U>(c);
    return bit_cast<$T>($U((bit_cast<$U>(a) & ~from_b) | (bit_cast<$U>(b) & from_b)));
}

//: select | number | by_top_bit
inline $T select($T a, $T b, $S c) { return c ? b : a; }
inline $T select($T a, $T b, $U c) { return c ? b : a; }

//: +by_top_bit
template <class T, class C, int N> inline vec<T, N> select(vec<T, N> a, given<vec<T, N>> b, vec<C, N> c) {
    static_assert(sizeof(C) == sizeof(T) && !is_real<C>(), "select needs integer conditions as wide as its values");
    for (int i = 0; i < N; ++i) a[i] = mask_of<T>(c[i]) < 0 ? b[i] : a[i];
    return a;
}
