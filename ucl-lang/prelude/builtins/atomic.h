// Atomics on global and local memory. They are relaxed, as in OpenCL, and give the old value.

//: _word_of
// CUDA's atomics know no `long`, and only the unsigned forms of some operations.
template <class T> struct cuda_word { using type = uint; };
template <> struct cuda_word<long> { using type = decltype(0ULL); };
template <> struct cuda_word<ulong> { using type = decltype(0ULL); };
template <class T> using word_of = typename cuda_word<T>::type;

//: _ordered_of
template <class T> struct cuda_ordered { using type = word_of<T>; };
template <> struct cuda_ordered<int> { using type = int; };
template <> struct cuda_ordered<long> { using type = decltype(0LL); };
template <class T> using ordered_of = typename cuda_ordered<T>::type;

//: atomic_cmpxchg atom_cmpxchg | word
inline $T $N(volatile $T *p, $T expected, $T value) {
#ifdef UCL_CUDA
    return $T(atomicCAS((word_of<$T> *)p, word_of<$T>(expected), word_of<$T>(value)));
#else
    __atomic_compare_exchange_n(p, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
}

//: _replace_atomically
// Compares bits, not values, so that a NaN cannot spin for ever.
template <class T, class Change> inline T replace_atomically(volatile T *p, Change change) {
    using Bits = mask_of<T>;
    volatile Bits *bits = reinterpret_cast<volatile Bits *>(p);
    for (Bits old = *bits;;) {
        Bits seen = atom_cmpxchg(bits, old, bit_cast<Bits>(change(bit_cast<T>(old))));
        if (seen == old) return bit_cast<T>(old);
        old = seen;
    }
}

//: _UCL_FETCH
#ifdef UCL_CUDA
#define UCL_FETCH(cuda, host, p, value) cuda((word_of<decltype(value)> *)p, word_of<decltype(value)>(value))
#else
#define UCL_FETCH(cuda, host, p, value) host(p, value, __ATOMIC_RELAXED)
#endif

//: atomic_add atom_add | word
inline $T $N(volatile $T *p, $T value) { return $T(UCL_FETCH(atomicAdd, __atomic_fetch_add, p, value)); }

//: atomic_and atom_and | word
inline $T $N(volatile $T *p, $T value) { return $T(UCL_FETCH(atomicAnd, __atomic_fetch_and, p, value)); }

//: atomic_or atom_or | word
inline $T $N(volatile $T *p, $T value) { return $T(UCL_FETCH(atomicOr, __atomic_fetch_or, p, value)); }

//: atomic_xor atom_xor | word
inline $T $N(volatile $T *p, $T value) { return $T(UCL_FETCH(atomicXor, __atomic_fetch_xor, p, value)); }

//: atom_xchg | word
inline $T atom_xchg(volatile $T *p, $T value) { return $T(UCL_FETCH(atomicExch, __atomic_exchange_n, p, value)); }

//: atomic_xchg | word | exchange_float
inline $T atomic_xchg(volatile $T *p, $T value) { return atom_xchg(p, value); }

//: +exchange_float
inline float atomic_xchg(volatile float *p, float value) {
    return bit_cast<float>(atom_xchg((volatile int *)p, bit_cast<int>(value)));
}

//: atomic_sub atom_sub | word
inline $T $N(volatile $T *p, $T value) { return atom_add(p, $T(0 - $U(value))); }

//: atomic_inc atom_inc | word
inline $T $N(volatile $T *p) { return atom_add(p, $T(1)); }

//: atomic_dec atom_dec | word
inline $T $N(volatile $T *p) { return atom_add(p, $T(-1)); }

//: atomic_min atom_min | word
inline $T $N(volatile $T *p, $T value) {
#ifdef UCL_CUDA
    return $T(atomicMin((ordered_of<$T> *)p, ordered_of<$T>(value)));
#else
    return replace_atomically(p, [value]($T old) { return smaller(old, value); });
#endif
}

//: atomic_max atom_max | word
inline $T $N(volatile $T *p, $T value) {
#ifdef UCL_CUDA
    return $T(atomicMax((ordered_of<$T> *)p, ordered_of<$T>(value)));
#else
    return replace_atomically(p, [value]($T old) { return larger(old, value); });
#endif
}

//: _add_real
template <class T> inline T add_real(volatile T *p, T value) {
#if defined(UCL_CUDA) && __CUDA_ARCH__ >= 600
    return atomicAdd((T *)p, value);
#else
    return replace_atomically(p, [value](T old) { return old + value; });
#endif
}

//: atomic_add_float
inline float atomic_add_float(volatile float *p, float value) { return add_real(p, value); }

//: atomic_add_double
inline double atomic_add_double(volatile double *p, double value) { return add_real(p, value); }

//: ucl_block_fence
// These two order C11's atomics. On the host, a block runs on one thread.
inline void ucl_block_fence(uint) {
#ifdef UCL_CUDA
    __threadfence_block();
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

//: ucl_device_fence
inline void ucl_device_fence(uint) {
#ifdef UCL_CUDA
    __threadfence();
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}
