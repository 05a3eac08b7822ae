// Lists the fields of a kernel's parameters in the symbol of a variable. It follows probes.cuh, and
// what fields.rs writes follows it.
typedef unsigned long long ucl_number;

// A type, then those inside it, which are one deeper.
template <class T, ucl_number bits, ucl_number depth, ucl_number name, ucl_number offset> struct ucl_node;
template <class... N> struct ucl_nodes {
    template <class... M> __device__ ucl_nodes<N..., M...> ucl_then(ucl_nodes<M...>);
};

template <class T, ucl_number depth, bool = __is_class(T) || __is_union(T)> struct ucl_inside {
    typedef ucl_nodes<> ucl_all;
};
template <class T, ucl_number depth, ucl_number name = 0, ucl_number offset = 0> struct ucl_tree {
    typedef typename ucl_data<T>::type type;
    typedef ucl_nodes<ucl_node<type, ucl_layout<type>::bits, depth, name, offset>> self;
    typedef decltype(self().ucl_then(typename ucl_inside<type, depth + 1>::ucl_all())) ucl_all;
};
template <class T, ucl_number len, ucl_number depth> struct ucl_inside<T[len], depth, false> : ucl_tree<T, depth> {};

template <class> struct ucl_trees { typedef ucl_nodes<> ucl_all; };
template <class T, class... More> struct ucl_trees<ucl_types<T, More...>> {
    typedef typename ucl_trees<ucl_types<More...>>::ucl_all more;
    typedef decltype(typename ucl_tree<T, 0>::ucl_all().ucl_then(more())) ucl_all;
};

// Only a public field that is no bit-field has both a size and a pointer to it as a member.
template <class, ucl_number size> struct ucl_member {};
template <class F, class C, ucl_number size> struct ucl_member<F C::*, size> { typedef F type; };

#define UCL_NO_FIELD(index) template <class, ucl_number> __device__ ucl_nodes<> ucl_field##index(long);
#ifdef __CUDACC__
#define UCL_OFFSET(name) __INTADDR__(&((T *)0)->name)
#else
#define UCL_OFFSET(name) __builtin_offsetof(T, name)
#endif
// NVRTC 12.0 misreads a `>` after `__INTADDR__`, so the offset is not the last argument of anything.
#define UCL_FIELD(index, name)                                                               \
    template <class T, ucl_number depth,                                                     \
              class F = typename ucl_member<decltype(&T::name), sizeof(T::name)>::type,      \
              ucl_number offset = UCL_OFFSET(name), class = void>                            \
    __device__ typename ucl_tree<F, depth, index, offset>::ucl_all ucl_field##index(int);
