#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { ulong at[1]; } ucl_offsets1;
typedef struct { ulong at[2]; } ucl_offsets2;
#define UCL_VECTORS(define, T) define(T, 2) define(T, 3) define(T, 4) define(T, 8) define(T, 16)
#define UCL_WIDTHS(define, T) define(T, ) UCL_VECTORS(define, T)
#define UCL_DIVISOR(T, n) static inline __attribute__((overloadable)) T##n ucl_divisor(T##n by) { return by == (T##n)0 ? (T##n)1 : by; }
UCL_WIDTHS(UCL_DIVISOR, char) UCL_WIDTHS(UCL_DIVISOR, uchar) UCL_WIDTHS(UCL_DIVISOR, short) UCL_WIDTHS(UCL_DIVISOR, ushort)
UCL_WIDTHS(UCL_DIVISOR, int) UCL_WIDTHS(UCL_DIVISOR, uint) UCL_WIDTHS(UCL_DIVISOR, long) UCL_WIDTHS(UCL_DIVISOR, ulong)
static inline __attribute__((overloadable)) __global ulong *ucl_record(volatile __global uint *output, uint words) {
    const uint room = output[1];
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
    static inline __attribute__((overloadable)) uint ucl_text_words(space const char *text) { \
        uint length = 0; \
        while (text[length]) ++length; \
        return length / 8 + 1; \
    } \
    static inline __attribute__((overloadable)) __global ulong *ucl_put_text(__global ulong *to, space const char *text) { \
        uint length = 0; \
        do ((__global char *)to)[length] = text[length]; \
        while (text[length++]); \
        return to + (length + 7) / 8; \
    }
UCL_TEXT_IN(__constant) UCL_TEXT_IN(__global) UCL_TEXT_IN(__local) UCL_TEXT_IN(__private)
static inline __attribute__((overloadable)) ulong ucl_double_bits(float x) {
    const ulong top = (ulong)(as_uint(x) >> 31) << 63;
    ulong rest = as_uint(x) & 0x7fffffff;
    if (rest == 0) return top;
    if (rest >= 0x7f800000) return top | 0x7ffUL << 52 | rest << 29;
    ulong bias = 1023 - 127;
    for (; rest < 0x800000; rest <<= 1) --bias;
    return top | ((rest << 29) + (bias << 52));
}
static int ucl_printf0(int ucl_value0, __constant const volatile void * ucl_value1, __global uint *ucl_output) { __constant char *ucl_format = "%d é %s\n"; __global ulong *ucl_at = ucl_record(ucl_output, 1 + ucl_text_words(ucl_format) + 1 + ucl_text_words((__constant const char *)ucl_value1)); if (!ucl_at) return -1; ucl_at = ucl_put_text(ucl_at, ucl_format); *ucl_at++ = (int)ucl_value0; ucl_at = ucl_put_text(ucl_at, (__constant const char *)ucl_value1); return 0; }
#line 8 "statements.cl"
__constant char *__constant ucl_constant1_greeting = "hello";
#line 3 "statements.cl"
static float scale(float ucl_user_class, bool ucl_user_new) { return ucl_user_new ? ucl_user_class * 2.0f : -ucl_user_class; }
__kernel void inner(__global int *o, int n, ucl_offsets1 ucl_offsets) { o = (__global void *)((__global char *)o + ucl_offsets.at[0]); atomic_add(o, n); }
__kernel void k(__global int *o, __local int *t, __global void *raw, int n, uchar c, ulong m, __global uint *ucl_output, ucl_offsets2 ucl_offsets) { o = (__global void *)((__global char *)o + ucl_offsets.at[0]); raw = (__global void *)((__global char *)raw + ucl_offsets.at[1]);





    __local int w[2] __attribute__((aligned(16)));
#line 6 "statements.cl"
    int i = (int)(get_global_id(0) + (ulong)mul24((int)get_group_id(0), n)); int j;
    __global float *f = (__global float *)raw;

    const uint mask = ~0U >> 4;
    switch (n % ucl_divisor(i)) {
        case 1:; { w[0] = (int)c; }
        case 97:; j = 2; break;
        default:; goto end;
    }
    { int p = 0;
#pragma unroll 2
#line 15 "statements.cl"
        for (; p < n; p++) { if (t == (__local int *)0) { break; } else if (p & 1) { continue; } else { t[p] = i / ucl_divisor(n); } } }
    do { m >>= (int)c; __global float *ucl_operand2_; int ucl_operand3_; ucl_operand2_ = f, ucl_operand3_ = i++, ucl_operand2_[ucl_operand3_] += scale((float)m, (bool)!o); } while (m && f != (__global float *)0);
    for (; j-- > 0;) { long d = o - (__global int *)f; o[d] ^= mask, c *= 3; }
    for (;;) { size_t z = (size_t)o; if (z) { break; } }
    inner(n ? o : (__global int *)0, 4, (ucl_offsets1){{0}});
    if (n) { end:;
        ucl_printf0(n ? i : max(i, 2), "k", ucl_output); }
    barrier(CLK_LOCAL_MEM_FENCE);
}
