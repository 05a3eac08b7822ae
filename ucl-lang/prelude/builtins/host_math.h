// The host's own math functions, which replace those of math.h so that loops over items vectorise.
//
// But for `fmod`, they call nothing, read no table, and have only branches that a compiler can turn into selections.
// Every product that meets a sum is an explicit `fma`, so a vector's lane and a lone item round alike.
// `$f` rounds a constant once, and a name with `_lost` holds what rounding took from its partner.

//: acos acosh asin asinh atan atanh cos cosh erf erfc exp exp2 expm1 | real | unary
//: log log10 log1p log2 sin sinh tan tanh | real | unary
// A processor without `fma` is better served by its C library.
inline $T $N($T x) { return fuses ? own_$N(x) : libm::$N$f(x); }

//: atan2 hypot pow | real | binary
inline $T $N($T x, $T y) { return fuses ? own_$N(x, y) : libm::$N$f(x, y); }

//: ucl_outlined_acos ucl_outlined_acosh ucl_outlined_acospi ucl_outlined_asin ucl_outlined_asinh ucl_outlined_asinpi | real | unary
//: ucl_outlined_atan ucl_outlined_atanh ucl_outlined_atanpi ucl_outlined_cbrt ucl_outlined_cos ucl_outlined_cosh | real | unary
//: ucl_outlined_cospi ucl_outlined_erf ucl_outlined_erfc ucl_outlined_exp ucl_outlined_exp10 ucl_outlined_exp2 | real | unary
//: ucl_outlined_expm1 ucl_outlined_log ucl_outlined_log10 ucl_outlined_log1p ucl_outlined_log2 ucl_outlined_sin | real | unary
//: ucl_outlined_sinh ucl_outlined_sinpi ucl_outlined_tan ucl_outlined_tanh ucl_outlined_tanpi | real | unary
// See src/passes/outline.rs.
__attribute__((noinline, flatten)) inline $T $N($T x) { return $B(x); }

//: ucl_outlined_atan2 ucl_outlined_atan2pi ucl_outlined_hypot ucl_outlined_powr | real | binary
__attribute__((noinline, flatten)) inline $T $N($T x, $T y) { return $B(x, y); }

//: ucl_outlined_pow | real | binary
__attribute__((noinline, flatten)) inline $T any_power($T x, $T y) { return pow(x, y); }
inline $T ucl_outlined_pow($T x, $T y) { return is_simple_power(y) ? pow(x, y) : any_power(x, y); }

//: ucl_outlined_sincos | real | with_output
__attribute__((noinline, flatten)) inline $T $N($T x, $T *cosine) { return sincos(x, cosine); }

//: _fuses
#if defined(__FMA__) || defined(__FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
constexpr bool fuses = true;
#else
constexpr bool fuses = false;
#endif

//: _horner
// A polynomial, from its highest coefficient down.
template <class T, class... Rest> inline T horner(T x, T sum, Rest... rest) {
    return ((sum = fma(sum, x, rest)), ...);
}

//: _by_type
template <class T> constexpr T by_type(float single, double twice) { return sizeof(T) == 4 ? T(single) : T(twice); }

//: _fraction_bits
template <class T> constexpr int fraction_bits = sizeof(T) == 4 ? 23 : 52;

//: _bits_of | real
inline $U bits_of($T x) { return bit_cast<$U>(x); }

//: _from_bits | real
inline $T from_bits($U bits) { return bit_cast<$T>(bits); }

//: _integer_shift
// Adding this rounds to an integer, and leaves that in the sum's low bits.
template <class T> constexpr T integer_shift = by_type<T>(0x1.8p23f, 0x1.8p52);

//: _ln2
template <class T> constexpr T ln2 = T(0.693147180559945309417);

//: _ln2_short
// So short that its product with any exponent is exact.
template <class T> constexpr T ln2_short = by_type<T>(0x1.62e4p-1f, 0x1.62e42fefa38p-1);

//: _ln2_lost
template <class T> constexpr T ln2_lost = by_type<T>(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45);

//: _within
// Unlike `clamp`, it keeps a NaN.
template <class T> inline T within(T x, T low, T high) {
    x = x < low ? low : x;
    return x > high ? high : x;
}

//: fdim | real | binary
inline $T fdim($T x, $T y) { return x <= y ? 0 : x - y; }

//: fmod | real | binary
// The C library takes a step for each bit of the quotient. Here that is off by at most 1.
inline $T fmod($T x, $T y) {
    $T size = fabs(x), divisor = fabs(y), quotient = trunc(size / divisor);
    if (!(fuses && quotient < by_type<$T>(0x1p23f, 0x1p52) && divisor < infinity())) return libm::fmod$f(x, y);
    $T rest = fma(-quotient, divisor, size);
    return copysign(fma(rest < 0 ? 1 - quotient : rest < divisor ? -quotient : -1 - quotient, divisor, size), x);
}

//: frexp | real | with_output
inline $T frexp($T x, int *exponent) {
    constexpr $U field = ~$U(0) >> 1 >> fraction_bits<$T> << fraction_bits<$T>;
    bool subnormal = fabs(x) < by_type<$T>(0x1p-126f, 0x1p-1022), plain = (x != 0) & (fabs(x) < infinity());
    $U bits = bits_of(subnormal ? x * $T(0x1p64) : x), half = bits_of($T(0.5));
    $S power = $S((bits & field) - half) >> fraction_bits<$T>;
    *exponent = int(plain ? power - (subnormal ? 64 : 0) : 0);
    return plain ? from_bits((bits & ~field) | half) : x;
}

//: ldexp | real | with_int
// In three steps, of which only the last can round a result that is not zero.
inline $T ldexp($T x, int n) {
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
    constexpr $S most = sizeof(x) == 4 ? 127 : 1023, down = 2 - most + fraction_bits<$T>;
    auto step = []($S left) { return left > most ? most : left < 1 - most ? down : 0; };
    $S first = step(n), second = step(n - first), third = within<$S>(n - first - second, 1 - most, most);
    return x * power_of_two($U(first)) * power_of_two($U(second)) * power_of_two($U(third));
}

//: _own_hypot | real
inline $T own_hypot($T x, $T y) {
    $T scale = safe_scale(fma(x, x, y * y)), a = x * scale, b = y * scale;
    return isinf(x) | isinf(y) ? infinity() : sqrt(fma(a, a, b * b)) / scale;
}

// Exponentials: exp(x) is 2^k exp(r), with |r| <= ln(2) / 2.

//: _power_of_two | real
// Only the low bits of `k` count.
inline $T power_of_two($U k) { return from_bits((k << fraction_bits<$T>) + bits_of($T(1))); }

//: _times_power | real
// In two steps, since 2^k alone may be out of range. `shifted` is k + integer_shift.
inline $T times_power($T x, $T shifted) {
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
    $U k = bits_of(shifted);
    return x * power_of_two(k / 2) * power_of_two(k - k / 2);
}

//: _doublings | real
inline $T doublings($T x) { return fma(x, 1.44269504088896340736$f, integer_shift<$T>); }

//: _exp_rest | real
inline $T exp_rest($T x) {
    $T k = doublings(x) - integer_shift<$T>;
    return fma(k, -ln2_lost<$T>, fma(k, -ln2_short<$T>, x));
}

//: _exp_limit
// Beyond it, an exponential is 0 or infinite.
template <class T> constexpr T exp_limit = by_type<T>(105, 746);

//: _own_exp | real
inline $T own_exp($T x) {
    x = within(x, -exp_limit<$T>, exp_limit<$T>);
    $T r = exp_rest(x);
    return times_power(horner(r, exp_series(r), $T(1), $T(1)), doublings(x));
}

//: _own_exp2 | real
inline $T own_exp2($T x) {
    x = within(x, -2 * exp_limit<$T>, 2 * exp_limit<$T>);
    $T k = rint(x), r = (x - k) * ln2<$T>;
    return times_power(horner(r, exp_series(r), $T(1), $T(1)), k + integer_shift<$T>);
}

//: _exp_of_product | real
// exp(x (y + y_lost)), closely enough that a result which the type can hold comes out exact.
inline $T exp_of_product($T x, $T y, $T y_lost) {
    $T whole = x * y, power = within(whole, -exp_limit<$T>, exp_limit<$T>);
    $T power_lost = power == whole ? fma(x, y_lost, fma(x, y, -whole)) : 0;
    $T shifted = doublings(power), k = shifted - integer_shift<$T>;
    $T head = fma(k, -ln2_short<$T>, power), tail = fma(k, -ln2_lost<$T>, power_lost), r = head + tail;
    return times_power(1 + (head + fma(r * r, exp_series(r), tail)), shifted);
}

//: exp10 | real | unary
inline $T exp10($T x) {
    if (!fuses) return libm::pow$f(10, x);
    return exp_of_product(x, 2.30258509299404568402$f, by_type<$T>(-0x1.12aabap-25f, -0x1.f48ad494ea3e9p-53));
}

//: _quarter_expm1 | real
// (exp(x) - 1) / 4, which is finite wherever sinh(x) is.
inline $T quarter_expm1($T x) {
    x = within(x, $T(-40), by_type<$T>(89.5f, 710.6));
    $T r = exp_rest(x), power = power_of_two(bits_of(doublings(x)) - 2);
    return fma(fma(r * r, exp_series(r), r), power, power - $T(0.25));
}

//: _unless_tiny | real
// For the functions that equal x near 0. It keeps -0 and subnormal numbers.
inline $T unless_tiny($T x, $T value) { return fabs(x) < $T(0x1p-60) ? x : value; }

//: _own_expm1 | real
inline $T own_expm1($T x) { return unless_tiny(x, 4 * quarter_expm1(x)); }

//: _own_sinh | real
inline $T own_sinh($T x) {
    $T q = quarter_expm1(fabs(x));
    return unless_tiny(x, copysign(fma(q / (q + $T(0.25)), $T(0.5), 2 * q), x));
}

//: _own_cosh | real
inline $T own_cosh($T x) {
    $T q = quarter_expm1(fabs(x)) + $T(0.25);
    return fma(q, 2, $T(0.125) / q);
}

//: _own_tanh | real
inline $T own_tanh($T x) {
    $T q = quarter_expm1(2 * fabs(x));
    return unless_tiny(x, copysign(fabs(x) > 20 ? 1 : q / (q + $T(0.5)), x));
}

//: _scaled_erfc | real
// exp(x^2) erfc(x), for x >= 0. It stays finite for an infinite x.
inline $T scaled_erfc($T x) {
    $T inverse = 1 / (x + 3);
    return erfc_series(x > 99 ? 0 : (x - 3) * inverse) * inverse;
}

//: _own_erf | real
inline $T own_erf($T x) {
    if (fabs(x) < 1) return fma(x, erf_series(x * x), x);
    $T size = fabs(x) > 6 ? 6 : fabs(x);
    return copysign(fma(-own_exp(-size * size), scaled_erfc(size), 1), x);
}

//: _own_erfc | real
inline $T own_erfc($T x) {
    $T gauss = exp_of_product(-x, x, $T(0)), scaled = scaled_erfc(fabs(x));
    return x == 0 ? 1 : fma(gauss, copysign(scaled, x), x < 0 ? 2 : 0);
}

// Logarithms: x is 2^exponent (1 + f), with 1 + f between the square roots of 1/2 and 2.

//: _split
template <class T> struct split { T exponent, f; };

//: _split_for_log | real
inline split<$T> split_for_log($T x) {
    constexpr int digits = fraction_bits<$T>;
    bool subnormal = x < by_type<$T>(0x1p-126f, 0x1p-1022);
    $U root = bits_of($T(0.70710678118654752440));
    $U bits = bits_of(subnormal ? x * $T(0x1p64) : x) + (bits_of($T(1)) - root);
    $T biased = from_bits((bits >> digits) + bits_of(integer_shift<$T>));
    $T bias = integer_shift<$T> + by_type<$T>(127, 1023);
    return {biased - (subnormal ? bias + 64 : bias), from_bits((bits & (($U(1) << digits) - 1)) + root) - 1};
}

//: _log_excess
// log(1 + f) / f - 1
inline float log_excess(float f) { return f * log_series(f); }
inline double log_excess(double f) {
    double inverse = 1 / (2 + f), s = f * inverse, square = s * s;
    return inverse * horner(square, atanh_series(square), 2.0 / 3, -f);
}

//: _log_or_edge | real
// `value` if x is positive and finite, else what any logarithm gives.
inline $T log_or_edge($T x, $T value) {
    value = x < infinity() ? value : x;
    value = x < 0 ? not_a_number() : value;
    return x == 0 ? -infinity() : value;
}

//: _own_log | real
inline $T own_log($T x) {
    auto [exponent, f] = split_for_log(x);
    return log_or_edge(x, fma(exponent, ln2<$T>, fma(f, log_excess(f), f)));
}

//: _own_log2 | real
inline $T own_log2($T x) {
    auto [exponent, f] = split_for_log(x);
    return log_or_edge(x, fma(fma(f, log_excess(f), f), 1.44269504088896340736$f, exponent));
}

//: _own_log10 | real
// With the lost parts of both constants, powers of ten come out exact.
inline $T own_log10($T x) {
    auto [exponent, f] = split_for_log(x);
    $T of_e = 0.434294481903251827651$f, of_e_lost = by_type<$T>(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57);
    $T of_two = 0.301029995663981195214$f, of_two_lost = by_type<$T>(-0x1.ec10cp-27f, -0x1.9dc1da994fd21p-59);
    $T tail = fma(f, fma(log_excess(f), of_e, of_e_lost), exponent * of_two_lost);
    return log_or_edge(x, fma(exponent, of_two, fma(f, of_e, tail)));
}

//: _own_log1p | real
inline $T own_log1p($T x) {
    $T sum = 1 + x;
    auto [exponent, f] = split_for_log(sum);
    $T lost = exponent == 0 ? 0 : (x - (sum - 1)) / sum;
    f = exponent == 0 ? x : f;
    $T tail = fma(f, log_excess(f), fma(exponent, ln2_lost<$T>, lost));
    return unless_tiny(x, log_or_edge(sum, fma(exponent, ln2_short<$T>, f + tail)));
}

//: _log_of_sum | real
// log(1 + rest), where 1 + rest is x plus a square root that equals x if x is large.
inline $T log_of_sum($T x, $T rest) {
    bool large = x > $T(0x1p30);
    return own_log1p(large ? x - 1 : rest) + (large ? ln2<$T> : 0);
}

//: _own_asinh | real
inline $T own_asinh($T x) {
    $T size = fabs(x);
    return copysign(log_of_sum(size, fma(size, size / (1 + sqrt(fma(x, x, 1))), size)), x);
}

//: _own_acosh | real
inline $T own_acosh($T x) {
    $T above = x - 1;
    return x < 1 ? not_a_number() : log_of_sum(x, above + sqrt(fma(above, above, 2 * above)));
}

//: _own_atanh | real
inline $T own_atanh($T x) {
    $T size = fabs(x);
    return size > 1 ? not_a_number() : copysign(own_log1p(2 * size / (1 - size)) / 2, x);
}

//: cbrt | real | unary
// An estimate, and one step of Newton's method.
inline $T cbrt($T x) {
    $T size = fabs(x), root = exp(log(size) * $T(1.0 / 3));
    root -= (fuses ? fma(root, root, -size / root) : root * root - size / root) / (3 * root);
    return size > 0 && size < infinity() ? copysign(root, x) : x;
}

//: _positive_power
// The exponential magnifies the logarithm's error, so that needs more digits. A double has a float's.
inline float positive_power(float x, float y) {
    auto [exponent, f] = split_for_log(x);
    double power = within(y * fma(double(f), rough_log2_series(f), double(log_or_edge(x, exponent))), -200.0, 200.0);
    double whole = rint(power), r = power - whole;
    return float(fma(r, rough_exp2_series(r), 1) * power_of_two(bits_of(whole + integer_shift<double>)));
}
// This carries what each step loses of 2 atanh(s) = 2 s + s^3 (2/3 + ...), with s = f / (2 + f).
inline double positive_power(double x, double y) {
    auto [exponent, f] = split_for_log(x);
    double inverse = 1 / (2 + f), s = f * inverse, s_lost = fma(-s, f, fma(s, -2, f)) * inverse;
    double square = s * s, cube = square * s, cube_lost = fma(fma(s, s, -square), s, fma(square, s, -cube));
    double series = atanh_series(square), factor = fma(square, series, 2.0 / 3);
    double factor_lost = fma(square, series, 2.0 / 3 - factor) + 0x1.5555555555555p-55;
    double part = fma(cube, factor, 2 * s), whole = fma(exponent, ln2_short<double>, part);
    double lost = fma(cube_lost, factor, fma(s_lost, fma(square, 2, 2), exponent * ln2_lost<double>));
    lost = fma(cube, factor_lost, lost) + fma(cube, factor, fma(s, 2, -part));
    // As a plain sum, fast math would regroup this.
    lost += fma(part, 1.0, fma(exponent, ln2_short<double>, -whole));
    return exp_of_product(y, log_or_edge(x, whole), lost);
}

//: _is_simple_power | real
inline bool is_simple_power($T y) { return __builtin_constant_p(y) && (y == -1 || y == 2 || y == 3 || y == 4); }

//: _own_pow | real
inline $T own_pow($T x, $T y) {
    if (is_simple_power(y)) return y == -1 ? 1 / x : y == 2 ? x * x : y == 3 ? x * x * x : (x * x) * (x * x);
    $T size = fabs(x), power = positive_power(size, y), half = y / 2;
    power = size == 1 || y == 0 ? 1 : power;
    if (x > 0) return power;
    if (rint(y) != y) return x < 0 && size < infinity() ? not_a_number() : power;
    return rint(half) == half ? power : copysign(power, x);
}

// Angles: x is a whole number of quarter turns, of which two bits count, and at most half of one more.

//: _quarter_turns
template <class T> struct quarter_turns { mask_of<T> whole; T rest; };

//: _in_quarters
// A float's product with a sum of two doubles is close enough even beside a zero of the sine.
inline quarter_turns<float> in_quarters(float x) {
    double wide = x, size = fabs(wide), head = per_radian[0], tail = per_radian[1];
    if (size >= 0x1p44) {
        auto of_band = [size](int part) {
            double low = size < 0x1p65 ? per_large_radian[0][part] : per_large_radian[1][part];
            double high = size < 0x1p107 ? per_large_radian[2][part] : per_large_radian[3][part];
            return size < 0x1p86 ? low : high;
        };
        head = of_band(0), tail = of_band(1);
    }
    double shifted = fma(wide, head, integer_shift<double>);
    return {int(bits_of(shifted)), float(fma(wide, tail, fma(wide, head, integer_shift<double> - shifted)))};
}
// A large double is a 53-bit integer times 2^e, and only 192 bits of 2^e / 2 pi after the point matter.
inline quarter_turns<double> in_quarters(double x) {
    double start = 0, head = per_radian[0], middle = per_radian[1], tail = per_radian[2];
    if (fabs(x) >= 0x1p30 && fabs(x) < infinity()) {
        constexpr ulong fraction = (ulong(1) << 52) - 1;
        ulong place = (bits_of(x) >> 52) - (1075 - 32), left = place & 63;
        ulong a = turn_word<0>(place), b = turn_word<1>(place), c = turn_word<2>(place), d = turn_word<3>(place);
        a = a << left | b >> 1 >> (63 - left), b = b << left | c >> 1 >> (63 - left), c = c << left | d >> 1 >> (63 - left);
        x = from_bits((bits_of(x) & (ulong(1) << 63 | fraction)) | bits_of(0x1p52));
        // The first 52 bits are rounded, so the next have a sign, and `start - whole` below is exact.
        double top = from_bits((a + (1 << 11)) >> 12 | bits_of(4.0)) - 4;
        head = from_bits((((a << 40 | b >> 24) & fraction) ^ ulong(1) << 51) | bits_of(0x1p-50)) - 0x1.8p-50;
        middle = from_bits(((b << 28 | c >> 36) & fraction) | bits_of(0x1p-102)) - 0x1p-102;
        tail = from_bits((c << 16 & fraction) | bits_of(0x1p-154)) - 0x1p-154;
        start = fma(x, top, -4 * rint(x * top / 4));
    }
    double whole = rint(fma(x, head, start));
    return {long(bits_of(whole + integer_shift<double>)), fma(x, tail, fma(x, middle, fma(x, head, start - whole)))};
}

//: _turn_word
// The word of `turn_bits` that is `First` after the one with bit `place`. Choosing is faster than gathering.
template <int First, int Step = 8> inline ulong turn_word(ulong place) {
    if constexpr (Step == 0) {
        return turn_bits[First];
    } else {
        ulong near = turn_word<First, Step / 2>(place), far = turn_word<First + Step, Step / 2>(place);
        return near ^ ((near ^ far) & -(place / (64 * Step) & 1));
    }
}

//: _half_turns_in_quarters | real
inline quarter_turns<$T> half_turns_in_quarters($T x) {
    $T turns = x / 2, quarters = 2 * fma(rint(turns), -2, x), whole = rint(quarters);
    return {$S(bits_of(whole + integer_shift<$T>)), quarters - whole};
}

//: _sine_of | real
// The sine of an angle that is `further` quarter turns on.
inline $T sine_of(quarter_turns<$T> angle, $U further) {
    $T r = angle.rest, square = r * r, half_pi_lost = by_type<$T>(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54);
    $T sine = fma(r, pi<$T>() / 2, r * fma(square, sin_series(square), half_pi_lost));
    $T cosine = fma(square, cos_series(square), 1);
    $U whole = angle.whole + further, odd = -(whole & 1);
    return from_bits(((bits_of(sine) & ~odd) | (bits_of(cosine) & odd)) ^ whole / 2 << (8 * sizeof(r) - 1));
}

//: _own_sin | real
inline $T own_sin($T x) { return unless_tiny(x, sine_of(in_quarters(x), 0)); }

//: _own_cos | real
inline $T own_cos($T x) { return sine_of(in_quarters(x), 1); }

//: _own_tan | real
inline $T own_tan($T x) {
    quarter_turns<$T> angle = in_quarters(x);
    return unless_tiny(x, sine_of(angle, 0) / sine_of(angle, 1));
}

//: sincos | real | with_output
inline $T sincos($T x, $T *cosine) {
    if (!fuses) return *cosine = libm::cos$f(x), libm::sin$f(x);
    quarter_turns<$T> angle = in_quarters(x);
    *cosine = sine_of(angle, 1);
    return unless_tiny(x, sine_of(angle, 0));
}

//: sinpi | real | unary
inline $T sinpi($T x) {
    $T r = sine_of(half_turns_in_quarters(x), 0);
    return r == 0 ? copysign($T(0), x) : r;
}

//: cospi | real | unary
inline $T cospi($T x) {
    $T r = sine_of(half_turns_in_quarters(x), 1);
    return r == 0 ? 0 : r;
}

//: _small_asin | real
// Up to 1/2 the arcsine of |x|, and beyond that half its arccosine.
inline $T small_asin($T x) {
    $T size = fabs(x), square = size > $T(0.5) ? fma(size, $T(-0.5), $T(0.5)) : x * x;
    $T s = size > $T(0.5) ? sqrt(square) : size;
    return fma(s * square, asin_series(square), s);
}

//: _own_asin | real
inline $T own_asin($T x) {
    $T angle = small_asin(x);
    return copysign(fabs(x) > $T(0.5) ? fma(angle, -2, pi<$T>() / 2) : angle, x);
}

//: _own_acos | real
inline $T own_acos($T x) {
    $T angle = copysign(small_asin(x), x);
    return fabs(x) > $T(0.5) ? fma(angle, 2, x < 0 ? pi<$T>() : 0) : pi<$T>() / 2 - angle;
}

//: _own_atan2 | real
inline $T own_atan2($T y, $T x) {
    $T across = fabs(x), up = fabs(y);
    bool steep = up > across;
    $T slope = (steep ? across : up) / (steep ? up : across);
    // Two zeros or two infinities have no quotient.
    slope = up == across ? (up == 0 ? $T(0) : $T(1)) : slope;
    $T square = slope * slope, angle = fma(slope * square, atan_series(square), slope);
    angle = steep ? pi<$T>() / 2 - angle : angle;
    return copysign(copysign($T(1), x) < 0 ? pi<$T>() - angle : angle, y);
}

//: _own_atan | real
inline $T own_atan($T x) { return own_atan2(x, $T(1)); }
