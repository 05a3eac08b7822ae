// Stand-ins for what Mesa's rusticl gets wrong, in OpenCL C.
// They work as those of opencl_repairs.h do.

//: !lgamma | real | take_over
// The driver's is infinite just below 0, and negative for an infinity.
#define UCL_LGAMMA_OF(T, n) \
    inline T##n ucl_lgamma(T##n x) { return isinf(x) ? fabs(x) : fabs(x) < (T)0x1p-60f ? -log(fabs(x)) : lgamma(x); }
UCL_WIDTHS(UCL_LGAMMA_OF, $T)

//: !nextafter | real | take_over
// The driver's keeps the sign of the first zero.
#define UCL_NEXTAFTER(T, n) inline T##n ucl_nextafter(T##n x, T##n y) { return x == y ? y : nextafter(x, y); }
UCL_WIDTHS(UCL_NEXTAFTER, $T)

//: !fma | real | fused
// The driver's adds -0 and 0 to -0.
#define UCL_FUSED(T, n) inline T##n ucl_fused(T##n a, T##n b, T##n c) { return c == (T##n)0 ? a * b + c : fma(a, b, c); }
UCL_WIDTHS(UCL_FUSED, $T)

//: +fused
// The usual name of a stand-in is taken.
#undef fma
#define fma ucl_fused
