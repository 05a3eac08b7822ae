#pragma OPENCL FP_CONTRACT OFF
#define EACH(i, n) _Pragma("unroll 2") for (int i = 0; i < (n); i++)
static float scale(float class, bool new) { return new ? class * 2 : -class; }
kernel void inner(global int *o, int n) { atomic_add(o, n); }
kernel void k(global int *o, local int *t, void global *raw, int n, uchar c, ulong m) {
    int i = get_global_id(0) + mul24(BLOCK_ID_X, n), j;
    global float *f = raw;
    constant char *constant greeting = "hello";
    const uint mask = ~0u >> 4;
    switch (n % i) {
    case 1: { local int w[2]; w[0] = c; }
    case 'a': j = 2; break;
    default: goto end;
    }
    EACH(p, n) if (t == NULL) break; else if (p & 1) continue; else t[p] = i / n;
    do { m >>= c; f[i++] += scale(m, !o); } while (m && f != 0);
    while (j-- > 0) { long d = o - (global int *)f; o[d] ^= mask, c *= 3; }
    for (;;) { size_t z = (size_t)o; if (z) break; }
    inner(n ? o : 0, sizeof i);
    if (n) end:
        printf("%d é %s\n", n ? i : max(i, 2), __func__);
    barrier(CLK_LOCAL_MEM_FENCE);
}
