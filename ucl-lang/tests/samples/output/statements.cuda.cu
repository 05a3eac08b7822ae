extern __shared__ __align__(16) char ucl_local_memory[];
#line 8 "statements.cl"
static constexpr __device__ signed char ucl_object0[] = {104,101,108,108,111,0,}; static constexpr __constant__ const signed char *ucl_constant1_greeting = ucl_object0;
#line 3 "statements.cl"
static inline float scale(float ucl_user_class, bool ucl_user_new) { return ucl_user_new ? ucl_user_class * 2.0f : -ucl_user_class; }
static inline void ucl_body_inner(int *o, int n) { atomic_add(o, n); } extern "C" __global__ void ucl_kernel_inner(int *o, int n) { ucl_follow_earlier_work(); ucl_body_inner(o, n); }
extern "C" __global__ void ucl_kernel_k(int *o, uint ucl_offset1, void *raw, int n, uchar c, ulong m) { ucl_follow_earlier_work(); int *t = (int *)(ucl_local_memory + ucl_offset1);





    alignas(16) __shared__ int w[2];
#line 6 "statements.cl"
    int i; i = (int)(ucl_global_id(0) + (uint)mul24(((int)ucl_group_id(0)), n)); int j;
    float *f; f = (float *)raw;

    uint mask; mask = 268435455U;
    switch (n % i) {
        case 1:; { w[0] = (int)c; }
        case 97:; j = 2; break;
        default:; goto end;
    }
    { int p; p = 0;
#pragma unroll 2
#line 15 "statements.cl"
        for (; p < n; p++) { if (t == (int *)0) { break; } else if (p & 1) { continue; } else { t[p] = i / n; } } }
    do { m >>= ((int)c & 63); float *ucl_operand2_; int ucl_operand3_; ucl_operand2_ = f, ucl_operand3_ = i++, ucl_operand2_[ucl_operand3_] += scale((float)m, (bool)!o); } while (m && f != (float *)0);
    for (; j-- > 0;) { long d; d = o - (int *)f; o[d] ^= mask, c *= 3; }
    for (;;) { ulong z; z = (ulong)o; if (z) { break; } }
    ucl_body_inner(n ? o : (int *)0, 4);
    if (n) { end:;
        ([](auto ucl_value0, auto ucl_value1, auto...) { return ucl_builtin::printf("%d é %s\n", (int)ucl_value0, (const char *)ucl_value1); })(n ? i : max(i, 2), ((const signed char *)"k")); }
    barrier(1);
}
