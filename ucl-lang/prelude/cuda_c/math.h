// CUDA's mathematics. src/builtins/cuda.rs explains the form of these files.
// A function that is one expression takes the place of its call, so one that must not fuse has two statements.

//: acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 fabs floor | math
//: lgamma log log10 log1p log2 logb nearbyint=rint rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc | math
//: __cosf=cos __exp10f=exp10 __expf=exp __log10f=log10 __log2f=log2 __logf=log __sinf=sin __tanf=tan __tanhf=tanh | float
//: __fsqrt_rn=sqrt __frsqrt_rn=rsqrt | float
//: __dsqrt_rn=sqrt | double
//: abs=fabs | double float
$T $N($T x) { return $B(x); }

//: atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder | math
//: __powf=pow | float
//: min=fmin max=fmax | double float
$T $N($T x, $T y) { return $B(x, y); }

//: fma | math
//: __fmaf_rn __fmaf_ieee_rn | float
//: __fma_rn | double
$T $N($T x, $T y, $T z) { return fma(x, y, z); }

//: __fadd_rn=+ __fsub_rn=- __fmul_rn=* __fdiv_rn=/ | float
//: __dadd_rn=+ __dsub_rn=- __dmul_rn=* __ddiv_rn=/ | double
$T $N($T x, $T y) { const $T rounded = x $B y; return rounded; }

//: __fadd_*=+ __fsub_*=- | float
//: __dadd_*=+ __dsub_*=- | double
$T $N($T x, $T given) {
    const $T y = $B given, sum = x + y, rte = sum, rtz = 0, rtp = INFINITY, rtn = -INFINITY, goal = $R;
    // NVIDIA's compiler does not keep the sign of a zero through negations.
    if (sum == 0 && goal < 0) return copysign(sum, ($T)(signbit(x) || signbit(y) ? -1 : 1));
    const $T lost = fabs(x) < fabs(y) ? x - (sum - y) : y - (sum - x);
    return (lost > 0 && goal > sum) || (lost < 0 && goal < sum) ? nextafter(sum, goal) : sum;
}

//: __fmul_*=* __fdiv_*=/
// As a `double`, such a result is a `float` only if it is exact.
float $N(float x, float y) { return convert_float_$R((double)x $B y); }

//: __fsqrt_*=sqrt __frcp_*=1/
float $N(float x) { return convert_float_$R($B((double)x)); }

//: __fdividef fdividef | float
//: fdivide | double
$T $N($T x, $T y) { return x / y; }

//: __frcp_rn | float
//: __drcp_rn | double
$T $N($T x) { return 1 / x; }

//: __saturatef
float $N(float x) { return fmin(fmax(x, 0.0f), 1.0f); }

//: isfinite isinf isnan signbit | double float
//: __finitef=isfinite __isinff=isinf __isnanf=isnan __signbitf=signbit | float
//: __finite=isfinite __isinf=isinf __isnan=isnan __signbit=signbit | double
bool $N($T x) { return $B(x); }

//: ldexp scalbn | math
$T $N($T x, int power) { return ldexp(x, power); }

//: frexp | math
$T $N($T x, int *power) { return frexp(x, power); }

//: modf | math
$T $N($T x, $T *whole) { return modf(x, whole); }

//: remquo | math
$T $N($T x, $T y, int *quotient) { return remquo(x, y, quotient); }

//: ilogb | math
int $N($T x) { const int power = ilogb(x); return isnan(x) || x == 0 ? -2147483647 - 1 : power; }

//: nan=double nanf=float
$B $N(const char *tag) { return NAN; }

//: lrint=rint llrint=rint lround=round llround=round | math
long $N($T x) { return $B(x); }

//: sincos | math
//: __sincosf | float
void $N($T x, $T *sine, $T *cosine) { *sine = sin(x); *cosine = cos(x); }

//: sincospi | math
void $N($T x, $T *sine, $T *cosine) { *sine = sinpi(x); *cosine = cospi(x); }

//: rcbrt | math
$T $N($T x) { return 1 / cbrt(x); }

//: rhypot | math
$T $N($T x, $T y) { return 1 / hypot(x, y); }

//: norm3d= rnorm3d=1/ | math
$T $N($T x, $T y, $T z) { return $B hypot(hypot(x, y), z); }

//: norm4d= rnorm4d=1/ | math
$T $N($T x, $T y, $T z, $T w) { return $B hypot(hypot(x, y), hypot(z, w)); }

//: normcdf | math
$T $N($T x) { return erfc(x * -0.7071067811865476) / 2; }

//: normcdfinv | math
$T $N($T p) { return -1.4142135623730951 * erfcinv(2.0 * p); }

//: erfcx | math
$T $N($T given) {
    const double x = given, square = x * x;
    if (x < 26) return x < -27 ? INFINITY : exp(square) * (1 + fma(x, x, -square)) * erfc(x);
    double fraction = x;
    for (int step = 12; step > 0; --step) fraction = x + step / (2 * fraction);
    return 0.5641895835477563 / fraction;
}

//: erfinv | math
$T $N($T y) {
    if (!(fabs(y) < 0.5)) return copysign(erfcinv(1.0 - fabs(y)), y);
    double x = 0.8862269254527580 * y;
    for (int step = 0; step < 5; ++step) x -= (erf(x) - y) * 0.8862269254527580 * exp(x * x);
    return x;
}

//: erfcinv | math
// Newton's method on the logarithm, which is concave, so that it converges from the side that it starts on.
$T $N($T y) {
    const double tail = y > 1 ? 2.0 - y : y;
    if (!(tail > 0)) return tail == 0 ? copysign(HUGE_VAL, 1.0 - y) : NAN;
    double x = sqrt(-log(tail));
    for (int step = 0; step < 8 && x < 26.5; ++step) x += log(erfc(x) / tail) * erfc(x) * 0.8862269254527580 * exp(x * x);
    for (int step = 0; step < 8 && x >= 26.5; ++step) {
        const double small = 0.5 / (x * x), series = 1 - small * (1 - 3 * small * (1 - 5 * small * (1 - 7 * small)));
        x = sqrt(log(series * 0.5641895835477563 / x) - log(tail));
    }
    return y > 1 ? -x : x;
}
