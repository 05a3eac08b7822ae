// Moving data: vector loads and stores, halves, shuffles and group copies.

//: +vload
template <class T> inline vec<T, $lanes> $N(size_t offset, const T *p) {
    vec<T, $lanes> r{};
    for (int i = 0; i < $lanes; ++i) r[i] = p[offset * $lanes + i];
    return r;
}

//: +vstore
template <class T> inline void $N(given<vec<T, $lanes>> x, size_t offset, T *p) {
    for (int i = 0; i < $lanes; ++i) p[offset * $lanes + i] = x[i];
}

//: ucl_from_half | | unary
// A half is its bits.
inline float ucl_from_half(ushort bits) {
#ifdef UCL_CUDA
    float r;
    asm("cvt.f32.f16 %0, %1;" : "=f"(r) : "h"(bits));
    return r;
#else
    uint size = bits & 0x7fff;
    uint wide = size < 0x400 ? bit_cast<uint>(float(size) * 0x1p-24f) : (size << 13) + (size < 0x7c00 ? 0x38000000 : 0x70000000);
    return bit_cast<float>(wide | uint(bits & 0x8000) << 16);
#endif
}

//: _half_bits
template <rounding Mode> inline ushort half_bits(double x) {
    uint negative = signbit(x), top = negative << 15;
    if (!isfinite(x)) return ushort(top | (x != x ? 0x7e00 : 0x7c00));
    // Count in units of the half's last place. A carry out of the fraction raises the exponent.
    double size = smaller(fabs(x), 65535.0);
    int exponent = larger(int(bit_cast<ulong>(size) >> 52) - 1023, -14);
    double units = size * bit_cast<double>(ulong(1023 + 10 - exponent) << 52);
    bool away = Mode == (negative ? to_negative : to_positive);
    units = Mode == to_even ? rint(units) : away ? ceil(units) : floor(units);
    return ushort(top | uint(((exponent + 14) << 10) + int(units)));
}
template <rounding Mode> inline ushort half_bits(float x) {
    if constexpr (Mode == to_even) {
#ifdef UCL_CUDA
        ushort bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
        return bits;
#else
        // The last place of 0.5 is that of a subnormal half, so adding it rounds one.
        const uint size = bit_cast<uint>(x) & 0x7fffffff, small = bit_cast<uint>(bit_cast<float>(size) + 0.5f) - 0x3f000000;
        const uint usual = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
        const uint bits = size > 0x7f800000 ? 0x7e00 : size >= 0x47800000 ? 0x7c00 : size < 0x38800000 ? small : usual;
        return ushort(bits | (bit_cast<uint>(x) >> 16 & 0x8000));
#endif
    } else {
        return half_bits<Mode>(double(x));
    }
}

//: _by_suffix
struct by_suffix { static constexpr rounding rte = to_even, rtz = to_zero, rtp = to_positive, rtn = to_negative; };

//: ucl_to_half_rte ucl_to_half_rtz ucl_to_half_rtp ucl_to_half_rtn | real | unary
inline ushort $N($T x) { return half_bits<by_suffix ::$B>(x); }

//: +vload_half_scalar
inline float $N(size_t offset, const ushort *p) { return ucl_from_half(p[offset]); }

//: +vload_half_vector
inline vec<float, $lanes> $N(size_t offset, const ushort *p) {
    vec<float, $lanes> r{};
    for (int i = 0; i < $lanes; ++i) r[i] = ucl_from_half(p[offset * $stride + i]);
    return r;
}

//: +vstore_half_scalar
template <class T> inline void $N(T x, size_t offset, ushort *p) { p[offset] = half_bits<$mode>(x); }

//: +vstore_half_vector
template <class T> inline void $N(vec<T, $lanes> x, size_t offset, ushort *p) {
    for (int i = 0; i < $lanes; ++i) p[offset * $stride + i] = half_bits<$mode>(x[i]);
}

//: shuffle2
template <class T, int M, class Index, int N>
inline vec<T, N> shuffle2(vec<T, M> x, given<vec<T, M>> y, vec<Index, N> lanes) {
    static_assert(M != 3 && N != 3, "shuffles take vectors of 2, 4, 8 or 16");
    static_assert(sizeof(Index) == sizeof(T) && !has_sign<Index>(), "a shuffle's mask is unsigned and as wide as its values");
    vec<T, N> r{};
    for (int i = 0; i < N; ++i) r[i] = lanes[i] & M ? y[int(lanes[i] % M)] : x[int(lanes[i] % M)];
    return r;
}

//: shuffle
template <class T, int M, class Index, int N>
inline vec<T, N> shuffle(vec<T, M> x, vec<Index, N> lanes) { return (shuffle2)(x, x, lanes); }

//: prefetch
// Only a hint, which a CPU's caches do well without.
template <class T> inline void prefetch(const T *start, size_t count) {
#ifdef UCL_CUDA
    const size_t address = (size_t)start, bytes = count * sizeof(T);
#if __CUDA_ARCH__ >= 900
    // This instruction takes whole, aligned units of 16 bytes, and a warp's items take turns at it.
    if (bytes >= 1024 && bytes >> 32 == 0) {
        const uint skipped = -address % 16;
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(address + skipped), "r"(uint(bytes - skipped) & ~15u));
        return;
    }
#endif
    for (size_t at = 0; at < bytes; at += 64) asm volatile("prefetch.global.L2 [%0];" : : "l"(address + at));
#endif
}

//: event_t
using event_t = size_t;

//: _copy_share
// Each item copies its share at once, so waiting for the copy is a barrier.
template <class T>
inline event_t copy_share(size_t item, size_t items, T *to, const T *from, size_t count, event_t event) {
    for (size_t i = item; i < count; i += items) to[i] = from[i];
    return event;
}

//: !async_work_group_copy
#define async_work_group_copy(...) ucl_builtin::copy_share(UCL_ITEM, UCL_ITEMS, __VA_ARGS__)

//: !async_work_group_strided_copy
// The stride belongs to the global side. C++ cannot tell which that is, so the rewrite says.
template <class T>
inline event_t copy_strided_share(size_t item, size_t items, bool to_local, T *to, const T *from,
                                  size_t count, size_t stride, event_t event) {
    for (size_t i = item; i < count; i += items) to[to_local ? i : i * stride] = from[to_local ? i * stride : i];
    return event;
}
#define async_work_group_strided_copy(...) ucl_builtin::copy_strided_share(UCL_ITEM, UCL_ITEMS, __VA_ARGS__)

//: !wait_group_events
inline void wait_group_events(int, const event_t *) {}
#define wait_group_events(...) (ucl_builtin::wait_group_events(__VA_ARGS__), barrier(3))
