// CUDA's functions of integers, its conversions, and bytes in memory.

//: min max | ulong long uint int
//: umin=min umax=max | uint
//: llmin=min llmax=max __mul64hi=mul_hi | long
//: ullmin=min ullmax=max __umul64hi=mul_hi | ulong
//: __mulhi=mul_hi __hadd=hadd __rhadd=rhadd | int
//: __umulhi=mul_hi __uhadd=hadd __urhadd=rhadd | uint
$T $N($T x, $T y) { return $B(x, y); }

//: abs | long int
//: labs llabs | long
$T $N($T x) { return abs(x); }

//: __mul24
int $N(int x, int y) { return (uint)((int)((uint)x << 8) >> 8) * (uint)((int)((uint)y << 8) >> 8); }

//: __umul24
uint $N(uint x, uint y) { return (x & 0xffffff) * (y & 0xffffff); }

//: __sad | int
//: __usad | uint
uint $N($T x, $T y, uint sum) { return abs_diff(x, y) + sum; }

//: __clz=clz __popc=popcount | uint
//: __clzll=clz __popcll=popcount | ulong
int $N($T x) { return $B(x); }

//: __ffs | uint
//: __ffsll | ulong
int $N($T x) { return x == 0 ? 0 : popcount(x ^ (x - 1)); }

//: __brev | uint
//: __brevll | ulong
$T $N($T x) {
    $T mask = ~($T)0;
    for (uint by = 4 * sizeof x; by != 0; by /= 2) mask ^= mask << by, x = (x >> by & mask) | (x << by & ~mask);
    return x;
}

//: __byte_perm
uint $N(uint x, uint y, uint selector) {
    const ulong both = (ulong)y << 32 | x;
    uint picked = 0;
    for (uint at = 0; at < 4; ++at) picked |= (uint)(both >> 8 * (selector >> 4 * at & 7) & 255) << 8 * at;
    return picked;
}

//: __funnelshift_l=by&31 __funnelshift_lc=min(by,32u)
uint $N(uint low, uint high, uint by) { return ((ulong)high << 32 | low) << ($B) >> 32; }

//: __funnelshift_r=by&31 __funnelshift_rc=min(by,32u)
uint $N(uint low, uint high, uint by) { return ((ulong)high << 32 | low) >> ($B); }

//: __dp4a=uchar | uint
//: __dp4a=char | int
$T $N($T x, $T y, $T sum) {
    for (uint at = 0; at < 32; at += 8) sum += ($B)(x >> at) * ($B)(y >> at);
    return sum;
}

//: __vadd2=a+b __vsub2=a-b __vavgu2=(a+b+1)/2 __vcmpeq2=-(a==b) __vcmpne2=-(a!=b) | ushort
//: __vaddus2=convert_$T_sat(a+b) __vsubus2=convert_$T_sat(a-b) __vminu2=min(a,b) __vmaxu2=max(a,b) | ushort
//: __vabsdiffu2=abs(a-b) __vcmpltu2=-(a<b) __vcmpleu2=-(a<=b) __vcmpgtu2=-(a>b) __vcmpgeu2=-(a>=b) | ushort
//: __vaddss2=convert_$T_sat(a+b) __vsubss2=convert_$T_sat(a-b) __vmins2=min(a,b) __vmaxs2=max(a,b) | short
//: __vabsdiffs2=abs(a-b) __vcmplts2=-(a<b) __vcmples2=-(a<=b) __vcmpgts2=-(a>b) __vcmpges2=-(a>=b) | short
//: __vadd4=a+b __vsub4=a-b __vavgu4=(a+b+1)/2 __vcmpeq4=-(a==b) __vcmpne4=-(a!=b) | uchar
//: __vaddus4=convert_$T_sat(a+b) __vsubus4=convert_$T_sat(a-b) __vminu4=min(a,b) __vmaxu4=max(a,b) | uchar
//: __vabsdiffu4=abs(a-b) __vcmpltu4=-(a<b) __vcmpleu4=-(a<=b) __vcmpgtu4=-(a>b) __vcmpgeu4=-(a>=b) | uchar
//: __vaddss4=convert_$T_sat(a+b) __vsubss4=convert_$T_sat(a-b) __vmins4=min(a,b) __vmaxs4=max(a,b) | char
//: __vabsdiffs4=abs(a-b) __vcmplts4=-(a<b) __vcmples4=-(a<=b) __vcmpgts4=-(a>b) __vcmpges4=-(a>=b) | char
uint $N(uint x, uint y) {
    uint word = 0;
    for (uint bits = 8 * sizeof($T), at = 0; at < 32; at += bits) {
        const int a = ($T)(x >> at), b = ($T)(y >> at);
        word |= ((uint)($B) & ((1u << bits) - 1)) << at;
    }
    return word;
}

//: __vsadu4
uint $N(uint x, uint y) { return __dp4a(__vabsdiffu4(x, y), 0x01010101u, 0u); }

//: __float_as_int=int __float_as_uint=uint | float
//: __int_as_float=float | int
//: __uint_as_float=float | uint
//: __double_as_longlong=long | double
//: __longlong_as_double=double | long
$B $N($T x) { return as_$B(x); }

//: __double2hiint=32 __double2loint=0
int $N(double x) { return as_ulong(x) >> $B; }

//: __hiloint2double
double $N(int high, int low) { return as_double((ulong)high << 32 | (uint)low); }

//: __float2int_*=int __float2uint_*=uint __float2ll_*=long __float2ull_*=ulong | float
//: __double2int_*=int __double2uint_*=uint __double2ll_*=long __double2ull_*=ulong | double
//: __half2int_*=int __half2uint_*=uint | float
$B $N($T x) { return convert_$B_sat_$R(x); }

//: __int2float_*=float __int2double_rn=double | int
//: __uint2float_*=float __uint2double_rn=double | uint
//: __ll2float_*=float __ll2double_*=double | long
//: __ull2float_*=float __ull2double_*=double | ulong
//: __double2float_*=float | double
$B $N($T x) { return convert_$B_$R(x); }

//: __half2float=float | half
//: __float2half=half __float2half_rn=half __int2half_rn=half | float
$B $N($T x) { return ($B)x; }

//: __hadd=+ __hsub=- __hmul=* __hdiv=/
half $N(half x, half y) { const half rounded = x $B y; return rounded; }

//: memcpy
void *$N(void *to, const void *from, size_t bytes) {
    for (size_t at = 0; at < bytes; ++at) ((uchar *)to)[at] = ((const uchar *)from)[at];
    return to;
}

//: memset
void *$N(void *to, int byte, size_t bytes) {
    for (size_t at = 0; at < bytes; ++at) ((uchar *)to)[at] = byte;
    return to;
}

//: __builtin_expect
long $N(long value, long usual) { return __builtin_expect(value, usual); }

//: __builtin_assume __assume __nanosleep
void $N(bool hint) {}

//: __builtin_unreachable
void $N() {}
