// What OpenCL's drivers lack, in OpenCL C.

//: !ucl_fma | real
// Unlike `fma`, this is fast on a device that has no such instruction.
#pragma OPENCL FP_CONTRACT ON
#define UCL_FMA(T, n) inline T##n ucl_fma(T##n a, T##n b, T##n c) { return a * b + c; }
UCL_WIDTHS(UCL_FMA, $T)
#pragma OPENCL FP_CONTRACT OFF

//: !ucl_divisor
#define UCL_DIVISOR(T, n) inline T##n ucl_divisor(T##n by) { return by == (T##n)0 ? (T##n)1 : by; }
UCL_WIDTHS(UCL_DIVISOR, char) UCL_WIDTHS(UCL_DIVISOR, uchar) UCL_WIDTHS(UCL_DIVISOR, short) UCL_WIDTHS(UCL_DIVISOR, ushort)
UCL_WIDTHS(UCL_DIVISOR, int) UCL_WIDTHS(UCL_DIVISOR, uint) UCL_WIDTHS(UCL_DIVISOR, long) UCL_WIDTHS(UCL_DIVISOR, ulong)

//: !ucl_exact_quotient
// A `double` has enough digits that rounding it again does no harm.
#define UCL_QUOTIENT(T, n) inline T##n $N(T##n a, T##n b) { return convert_float##n(convert_double##n(a) / convert_double##n(b)); }
UCL_WIDTHS(UCL_QUOTIENT, float)

//: !ucl_exact_root
#define UCL_ROOT(T, n) inline T##n $N(T##n x) { return convert_float##n(sqrt(convert_double##n(x))); }
UCL_WIDTHS(UCL_ROOT, float)

//: !ucl_by_axis
// From `?:`, the compiler would make one call with a computed axis again.
inline size_t ucl_by_axis(uint axis, size_t x, size_t y, size_t z, size_t beyond) {
    return (x & -(size_t)(axis == 0)) | (y & -(size_t)(axis == 1)) | (z & -(size_t)(axis == 2)) | (beyond & -(size_t)(axis > 2));
}

//: !ucl_block_fence
inline void ucl_block_fence(uint flags) { mem_fence(flags); }

//: !ucl_device_fence
inline void ucl_device_fence(uint flags) {
    mem_fence(flags);
#ifdef POCL_DEVICE_ADDRESS_BITS
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

//: !ucl_clock
#define ucl_clock() ((long)__builtin_readcyclecounter())

//: !ucl_from_half
#define UCL_FROM_HALF(T, n) inline T##n ucl_from_half(ushort##n bits) { return vload_half##n(0, (const half *)&bits); }
UCL_WIDTHS(UCL_FROM_HALF, float)

//: !ucl_to_half_rte !ucl_to_half_rtz !ucl_to_half_rtp !ucl_to_half_rtn | real
#define UCL_TO_HALF_$B(T, n) \
    inline ushort##n $N(T##n x) { \
        ushort##n bits; \
        vstore_half##n##_$B(x, 0, (half *)&bits); \
        return bits; \
    }
UCL_WIDTHS(UCL_TO_HALF_$B, $T)

//: atomic_add_float | space
// These compare bits, not values, so that a NaN cannot spin for ever.
inline float atomic_add_float(volatile $T float *p, float value) {
    volatile $T uint *bits = (volatile $T uint *)p;
    uint old, seen = *bits;
    do {
        old = seen;
        seen = atomic_cmpxchg(bits, old, as_uint(as_float(old) + value));
    } while (seen != old);
    return as_float(old);
}

//: atomic_add_double | space
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
inline double atomic_add_double(volatile $T double *p, double value) {
    volatile $T ulong *bits = (volatile $T ulong *)p;
    ulong old, seen = *bits;
    do {
        old = seen;
        seen = atom_cmpxchg(bits, old, as_ulong(as_double(old) + value));
    } while (seen != old);
    return as_double(old);
}

//: !image1d_buffer_t
// PoCL declares these for textures without defining them, and ends the process at the launch.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UCL_AS_FOR_IMAGE(query) \
    __attribute__((overloadable)) int query(__read_only image1d_buffer_t texture) { \
        return query(__builtin_astype(texture, __read_only image1d_t)); \
    }
UCL_AS_FOR_IMAGE(get_image_width)
UCL_AS_FOR_IMAGE(get_image_channel_data_type)
UCL_AS_FOR_IMAGE(get_image_channel_order)
#endif

//: !ucl_record
// The records of `printf` follow four numbers: the words that calls asked for, the words that there
// is room for, where the first record that did not fit would start, and one unused.
inline __global ulong *ucl_record(volatile __global uint *output, uint words) {
    const uint room = output[1];
    // Once it is full the count stands still, so that it cannot wrap around.
    if (output[0] > room) return 0;
    const uint start = atomic_add(output, words);
    if (start + words > room) {
        atomic_min(output + 2, start);
        return 0;
    }
    __global ulong *record = (__global ulong *)(output + 4) + start;
    *record = words;
    return record + 1;
}
#define UCL_TEXT_IN(space) \
    inline uint ucl_text_words(space const char *text) { \
        uint length = 0; \
        while (text[length]) ++length; \
        return length / 8 + 1; \
    } \
    inline __global ulong *ucl_put_text(__global ulong *to, space const char *text) { \
        uint length = 0; \
        do ((__global char *)to)[length] = text[length]; \
        while (text[length++]); \
        return to + (length + 7) / 8; \
    }
UCL_TEXT_IN(__constant) UCL_TEXT_IN(__global) UCL_TEXT_IN(__local) UCL_TEXT_IN(__private)
// The bits of `(double)x`, on a device without that type too.
inline ulong ucl_double_bits(float x) {
    const ulong top = (ulong)(as_uint(x) >> 31) << 63;
    ulong rest = as_uint(x) & 0x7fffffff;
    if (rest == 0) return top;
    if (rest >= 0x7f800000) return top | 0x7ffUL << 52 | rest << 29;
    ulong bias = 1023 - 127;
    for (; rest < 0x800000; rest <<= 1) --bias;
    return top | ((rest << 29) + (bias << 52));
}
