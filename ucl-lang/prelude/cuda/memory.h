// Atomics, loads with hints, and what CUDA has of the C library.

template <class T, class F> inline T ucl_update(T *address, F change) {
    T old, changed;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do changed = change(old);
    while (!__atomic_compare_exchange(address, &old, &changed, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
    return old;
}

// Templates, so that the `atomicAdd(double *, double)` of an old program wins.
#define ONE_SCOPE(name, T, result) template <class = void> inline T name(T *address, T value) { return result; }
#define ATOMIC(name, T, result) ONE_SCOPE(name, T, result) ONE_SCOPE(name##_block, T, result) ONE_SCOPE(name##_system, T, result)
#define FETCH(name, T, how) ATOMIC(name, T, __atomic_##how(address, value, __ATOMIC_ACQ_REL))
#define UPDATE(name, T, changed) ATOMIC(name, T, ucl_update(address, [=](T old) -> T { return changed; }))
#define SWAP(name, T) \
    template <class = void> inline T name(T *address, T expected, T value) { \
        __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE); \
        return expected; \
    }
#define SWAPS(T) SWAP(atomicCAS, T) SWAP(atomicCAS_block, T) SWAP(atomicCAS_system, T)
#define EXTREMES(T) UPDATE(atomicMin, T, value < old ? value : old) UPDATE(atomicMax, T, value > old ? value : old)
#define ATOMICS(T) \
    FETCH(atomicAdd, T, fetch_add) FETCH(atomicSub, T, fetch_sub) FETCH(atomicExch, T, exchange_n) \
    FETCH(atomicAnd, T, fetch_and) FETCH(atomicOr, T, fetch_or) FETCH(atomicXor, T, fetch_xor) EXTREMES(T) SWAPS(T)
ATOMICS(int) ATOMICS(unsigned) ATOMICS(U64) EXTREMES(long long) SWAPS(unsigned short)
UPDATE(atomicAdd, float, old + value) UPDATE(atomicAdd, double, old + value) UPDATE(atomicExch, float, value)
UPDATE(atomicInc, unsigned, old >= value ? 0 : old + 1)
UPDATE(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)

// An addition to a buffer that the kernel does nothing else with. See ../builtins/host_sums.h.
template <class T> inline void ucl_add_to(T *address, ucl_if<true, T> value) {
    if (ucl_has_copies || U64(address) & 1) address = (T *)(U64(address) - 1), *address = *address + value;
    else atomicAdd(address, value);
}

#define LOAD(name) template <class T> inline T name(const T *address) { return *address; }
#define STORE(name) template <class T> inline void name(T *address, ucl_if<true, T> value) { *address = value; }
LOAD(__ldg) LOAD(__ldca) LOAD(__ldcg) LOAD(__ldcs) LOAD(__ldlu) LOAD(__ldcv)
STORE(__stwb) STORE(__stcg) STORE(__stcs) STORE(__stwt)

inline void *memcpy(void *to, const void *from, __SIZE_TYPE__ bytes) { return __builtin_memcpy(to, from, bytes); }
inline void *memset(void *to, int byte, __SIZE_TYPE__ bytes) { return __builtin_memset(to, byte, bytes); }
inline void *malloc(__SIZE_TYPE__ bytes) { return __builtin_malloc(bytes); }
inline void free(void *memory) { __builtin_free(memory); }

// Unbuffered, so that nothing is lost if the kernel then crashes. CUDA's gives the number of values.
extern "C" int dprintf(int, const char *, ...);
template <class... Values> inline int printf(const char *format, Values... values) {
    int count = 0;
    for (const char *at = format; *at; ++at)
        if (*at == '%') at[1] == '%' ? void(++at) : void(++count);
    return dprintf(1, format, values..., 0) < 0 ? -1 : count;
}

// A tick is a nanosecond.
extern "C" int timespec_get(long *, int);
inline long long clock64() {
    long now[2];
    return timespec_get(now, 1), now[0] * 1000000000LL + now[1];
}
inline long clock() { return unsigned(clock64()); }

namespace std {
template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
}
