#line 8 "statements.cl"
static constexpr signed char ucl_object0[] = {104,101,108,108,111,0,}; static constexpr const signed char *ucl_constant1_greeting = ucl_object0;
#line 3 "statements.cl"
static inline float scale(const ucl_item &ucl_self, float ucl_user_class, bool ucl_user_new) { return ucl_user_new ? ucl_product(ucl_user_class, 2.0f) : -ucl_user_class; }
static inline void ucl_body_inner(const ucl_item &ucl_self, int *o, int n) { ucl_atomic_sum(o, n); } static inline void inner(const ucl_item &ucl_self, int *o, int n) { ucl_body_inner(ucl_self, o, n); }
static inline void k(const ucl_item &ucl_self, int *o, uint ucl_offset1, void *raw, int n, uchar c, ulong m) { int *t = (int *)(ucl_self.local_memory() + ucl_offset1);





    alignas(16) static thread_local int w[2];
#line 6 "statements.cl"
    int i; i = (int)(get_global_id(0) + (ulong)mul24(((int)get_group_id(0)), n)); int j;
    float *f; f = (float *)raw;

    uint mask; mask = 268435455U;
    switch (n % ucl_divide_by(i)) {
        case 1:; { w[0] = (int)c; }
        case 97:; j = 2; break;
        default:; goto end;
    }
    { int p; p = 0;
#pragma GCC unroll 2
#line 15 "statements.cl"
        for (; p < n; p++) { if (t == (int *)0) { break; } else if (p & 1) { continue; } else { t[p] = i / ucl_divide_by(n); } } }
    do { m >>= ((int)c & 63); float *ucl_operand2_; int ucl_operand3_; ucl_operand2_ = f, ucl_operand3_ = i++, ucl_operand2_[ucl_operand3_] += scale(ucl_self, (float)m, (bool)!o); } while (m && f != (float *)0);
    for (; j-- > 0;) { long d; d = o - (int *)f; o[d] ^= mask, c *= 3; }
    for (;;) { ulong z; z = (ulong)o; if (z) { break; } }
    ucl_body_inner(ucl_self, n ? o : (int *)0, 4);
    if (n) { end:;
        ([](auto ucl_value0, auto ucl_value1, auto...) { return ucl_builtin::printf("%d é %s\n", (int)ucl_value0, (const char *)ucl_value1); })(n ? i : max(i, 2), ((const signed char *)"k")); }
    barrier(1);
}
