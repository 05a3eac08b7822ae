// The functions that may trade accuracy for speed. The `half_` ones keep full accuracy.

//: native_cos native_exp native_exp10 native_log native_log10 native_log2 native_sin native_tan | | unary
inline float $N(float x) {
#ifdef UCL_CUDA
    return __$Bf(x);
#else
    return $B(x);
#endif
}

//: native_sqrt | | unary
// Fast math makes the plain forms approximate, with no care for subnormal numbers, and can merge them.
inline float native_sqrt(float x) {
#if defined(UCL_CUDA) && !defined(UCL_FAST_MATH)
    asm("sqrt.approx.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return sqrt(x);
#endif
}

//: native_divide | | binary
inline float native_divide(float x, float y) {
#if defined(UCL_CUDA) && !defined(UCL_FAST_MATH)
    return __fdividef(x, y);
#else
    return x / y;
#endif
}

//: native_recip | | unary
inline float native_recip(float x) { return native_divide(1.0f, x); }

//: native_powr | | binary
inline float native_powr(float x, float y) {
#ifdef UCL_CUDA
    return __powf(x, y);
#else
    return pow(x, y);
#endif
}

//: native_exp2 native_rsqrt half_cos half_exp half_exp10 half_exp2 | | unary
//: half_log half_log10 half_log2 half_rsqrt half_sin half_sqrt half_tan | | unary
inline float $N(float x) { return $B(x); }

//: half_divide | | binary
inline float half_divide(float x, float y) { return x / y; }

//: half_recip | | unary
inline float half_recip(float x) { return 1 / x; }

//: half_powr | | binary
inline float half_powr(float x, float y) { return powr(x, y); }
