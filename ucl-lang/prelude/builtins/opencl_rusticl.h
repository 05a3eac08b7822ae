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
