// Integer division that never traps. OpenCL gives any value where a processor would stop the process.
#ifdef UCL_HOST
template <class T> struct ucl_divisor {
    T value;
    template <class A> constexpr auto for_dividend(A a) const {
        using R = decltype(a / value);
        if constexpr (R(0.5) != 0) return value;
        else return value == 0 || (R(-1) < 0 && R(value) == R(-1) && R(a) == R(ulong(1) << (8 * sizeof(R) - 1))) ? R(1) : R(value);
    }
    template <class A> friend constexpr auto operator/(A a, ucl_divisor b) { return a / b.for_dividend(a); }
    template <class A> friend constexpr auto operator%(A a, ucl_divisor b) { return a % b.for_dividend(a); }
    template <class A> friend auto operator/=(A &a, ucl_divisor b) { return a = a / b; }
    template <class A> friend auto operator%=(A &a, ucl_divisor b) { return a = a % b; }
};
template <class T> constexpr ucl_divisor<T> ucl_divide_by(T value) { return {value}; }
#else
#define ucl_divide_by(value) (value)
#endif
