// Tells a kernel's parameters through the symbols of two variables. It comes before the user's
// source, whose macros so cannot touch it.
template <class T, class = void> struct ucl_layout {
    static constexpr unsigned long long bits = 0;
};
template <class T> struct ucl_layout<T, decltype(void(sizeof(T)))> {
    static constexpr unsigned long long bits = sizeof(T) << 24 | alignof(T) << 8 | __is_enum(T) << 2;
};

template <class T> struct ucl_data {
    typedef T type;
    static constexpr unsigned long long bits = ucl_layout<T>::bits;
};
template <class T> struct ucl_data<const T> : ucl_data<T> {
    static constexpr unsigned long long bits = ucl_data<T>::bits | 2;
};
template <class T> struct ucl_data<volatile T> : ucl_data<T> {};
template <class T> struct ucl_data<const volatile T> : ucl_data<const T> {};

template <class T> struct ucl_parameter : ucl_data<T> {};
template <class T> struct ucl_parameter<T *> : ucl_data<T> {
    static constexpr unsigned long long bits = ucl_data<T>::bits | 1;
};
template <class T> struct ucl_parameter<T *__restrict__> : ucl_parameter<T *> {};

template <class...> struct ucl_types;
template <unsigned long long...> struct ucl_bits;
template <class> struct ucl_kernel;
template <class... P> struct ucl_kernel<void(P...)> {
    typedef ucl_types<typename ucl_parameter<P>::type...> ucl_all_types;
    typedef ucl_bits<ucl_parameter<P>::bits...> ucl_all_bits;
};
// A variable is asked about as a kernel that takes a pointer to its elements.
template <class T> struct ucl_variable : ucl_kernel<void(T *)> {};
template <class T, decltype(sizeof 0) N> struct ucl_variable<T[N]> : ucl_variable<T> {};
// Picks a kernel out of the functions that share its name, such as the built-in `all`.
template <class... P> __device__ ucl_kernel<void(P...)> ucl_pick(void (*)(P...));
template <class> __device__ char ucl_probe;
#line 1
