// What makes C++'s own operators and conversions give a GPU's results where C++ leaves them open.
// src/cuda/arithmetic.rs and conversions.rs put these into the user's code.
#define OWN constexpr UCL_HOST_INLINE

template <bool holds, class T> struct ucl_provided {};
template <class T> struct ucl_provided<true, T> { typedef T type; };
template <bool holds, class T> using ucl_if = typename ucl_provided<holds, T>::type;

// An integer, a real, a `bool` or an enum, or none of these.
template <class T> constexpr char ucl_kind = __is_enum(T) ? 'e' : 0;
template <class T> constexpr char ucl_kind<T &> = ucl_kind<T>;
template <class T> constexpr char ucl_kind<const T> = ucl_kind<T>;
template <class T> constexpr char ucl_kind<volatile T> = ucl_kind<T>;
template <class T> constexpr char ucl_kind<const volatile T> = ucl_kind<T>;
#define KIND(T, kind) template <> constexpr char ucl_kind<T> = kind;
#define BOTH_SIGNS(T) KIND(signed T, 'i') KIND(unsigned T, 'i')
BOTH_SIGNS(char) BOTH_SIGNS(short) BOTH_SIGNS(int) BOTH_SIGNS(long) BOTH_SIGNS(long long) BOTH_SIGNS(__int128)
KIND(char, 'i') KIND(bool, 'b') KIND(float, 'r') KIND(double, 'r')

// A GPU gives the nearest integer that the type has. For NaN that is 0, or 2^63 or 2^31 from 64 bits.
template <class I, class T> OWN I ucl_saturate(T x) {
    constexpr I top = I(1) << (8 * sizeof(I) - 1), lowest = I(-1) < 0 ? top : 0, highest = ~lowest;
    if (x > T(lowest)) return x < T(highest) ? I(x) : highest;
    return x == x ? lowest : sizeof(I) == 8 || sizeof(T) == 8 ? top : 0;
}

// `x` as a real, if it is one or is a class that stands for one.
template <class T> OWN auto ucl_as_real(int, const T &x) -> ucl_if<ucl_kind<decltype(+x)> == 'r', decltype(+x)> { return +x; }

// A narrow type gets the low bits of 32.
template <class I> struct ucl_saturated {
    I value;
    template <class T> OWN ucl_saturated(T x) : value(ucl_of(0, x)) {}
    OWN operator I() const { return value; }
    template <class T> static OWN auto ucl_of(int, T &x) -> decltype(ucl_as_real(0, x), I()) {
        const auto real = ucl_as_real(0, x);
        return I(-1) < 0 ? I(ucl_saturate<decltype(I() + 0)>(real)) : I(ucl_saturate<decltype(I() + 0u)>(real));
    }
    template <class T> static OWN I ucl_of(long, T &x) { return (I)x; }
};
template <class T, char = ucl_kind<T>> struct ucl_cast { typedef T type; };
template <class T> struct ucl_cast<T, 'i'> { typedef ucl_saturated<T> type; };
template <class T> struct ucl_cast<T &, 'i'> { typedef T &type; };
// What the operand of a cast to `T` goes through.
template <class T> using ucl_to = typename ucl_cast<T>::type;

// Stands for a real that is converted with no cast. Another instance of a template may want no integer.
template <class R> struct ucl_real {
    R value;
    template <class T, ucl_if<ucl_kind<T> && ucl_kind<T> != 'e', int> = 0> OWN operator T() const { return T(ucl_to<T>(value)); }
    template <class Half, class = decltype(Half::__x)> OWN operator Half() const { return value; }
};
template <class T> OWN auto ucl_converted(int, T x) -> ucl_real<decltype(ucl_as_real(0, x))> { return {ucl_as_real(0, x)}; }
template <class T> OWN T &&ucl_converted(long, T &&x) { return static_cast<T &&>(x); }
// GCC tells the place of a call, unless that gives a reference.
template <class T> OWN auto ucl_same(int, T x) -> decltype(ucl_as_real(0, x)) { return ucl_as_real(0, x); }
template <class T> OWN T &&ucl_same(long, T &&x) { return static_cast<T &&>(x); }

// `result` has `b`, and the type `R`.
#define ON_NUMBERS(sign, result) \
    template <class B> OWN auto operator sign(B b) const -> ucl_if<ucl_kind<B> != 0, decltype(value sign b)> { \
        using R = decltype(value sign b); \
        if constexpr (ucl_kind<R> == 'i') return result; \
        else return value sign b; \
    } \
    template <class B> OWN auto operator sign(B &&b) const -> ucl_if<!ucl_kind<B>, decltype(value sign static_cast<B &&>(b))> { \
        return A(value) sign static_cast<B &&>(b); \
    }
#define FITS (unsigned(b) < 8 * sizeof(R))
// A processor would trap on these.
#define DIVISOR (b == 0 || (R(-1) < 0 && R(b) == R(-1) && R(value) == R(1) << (8 * sizeof(R) - 1)) ? R(1) : R(b))
// An integer to the left of a shift or a division.
template <class A> struct ucl_left {
    A value;
    OWN operator A() const { return value; }
    ON_NUMBERS(<<, FITS ? value << unsigned(b) : 0)
    ON_NUMBERS(>>, FITS ? value >> unsigned(b) : R(value) >> (8 * sizeof(R) - 1) >> 1)
    ON_NUMBERS(/, R(value) / DIVISOR | -R(b == 0))
    ON_NUMBERS(%, R(value) % DIVISOR | -R(b == 0))
};

template <class A, class T> OWN A &ucl_store(A &to, T x) { return to = A(ucl_to<A>(x)); }
template <class A, class T> OWN A ucl_store(volatile A &to, T x) {
    const A stored = A(ucl_to<A>(x));
    return to = stored, stored;
}
#define UPDATED(sign, left) template <class B> OWN decltype(auto) operator sign##=(B b) const { return ucl_store(to, left sign b); }
// An integer that is updated.
template <class A> struct ucl_target {
    A &to;
    UPDATED(+, to) UPDATED(-, to) UPDATED(*, to)
    UPDATED(/, ucl_left<decltype(+to)>{to}) UPDATED(%, ucl_left<decltype(+to)>{to})
    UPDATED(<<, ucl_left<decltype(+to)>{to}) UPDATED(>>, ucl_left<decltype(+to)>{to})
};

// `a / b` is written `a % ucl_guard() / b`, a shift likewise with `<<`, and `a /= b` as `ucl_guard()->*a /= b`.
// All but integers pass through, and meet their operator where the user wrote it.
#define WRAPS(sign) \
    template <class A> friend OWN ucl_if<ucl_kind<A> && ucl_kind<A> != 'r', ucl_left<A>> operator sign(A a, ucl_guard &&) { return {a}; } \
    template <class A> friend OWN ucl_if<ucl_kind<A> == 'r', A> operator sign(A a, ucl_guard &&) { return a; } \
    template <class A> friend OWN ucl_if<!ucl_kind<A>, A &&> operator sign(A &&a, ucl_guard &&) { return static_cast<A &&>(a); }
struct ucl_guard {
    WRAPS(%) WRAPS(<<)
    template <class A> OWN ucl_if<ucl_kind<A> == 'i', ucl_target<A>> operator->*(A &a) const { return {a}; }
    template <class A> OWN ucl_if<ucl_kind<A> != 'i', A &&> operator->*(A &&a) const { return static_cast<A &&>(a); }
};
