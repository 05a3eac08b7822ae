// CUDA's vectors, and the complex numbers of cuComplex.h.

//: make_char1=char make_uchar1=uchar make_short1=short make_ushort1=ushort make_int1=int make_uint1=uint
//: make_long1=long make_ulong1=ulong make_longlong1=long make_ulonglong1=ulong make_float1=float make_double1=double
$V $N($B x) { const $V made = {x}; return made; }

//: make_char2=char make_uchar2=uchar make_short2=short make_ushort2=ushort make_int2=int make_uint2=uint
//: make_long2=long make_ulong2=ulong make_longlong2=long make_ulonglong2=ulong make_float2=float make_double2=double
$V $N($B x, $B y) { const $V made = {x, y}; return made; }

//: make_char3=char make_uchar3=uchar make_short3=short make_ushort3=ushort make_int3=int make_uint3=uint
//: make_long3=long make_ulong3=ulong make_longlong3=long make_ulonglong3=ulong make_float3=float make_double3=double
//: make_cudaExtent=ulong make_cudaPos=ulong
$V $N($B x, $B y, $B z) { const $V made = {x, y, z}; return made; }

//: make_char4=char make_uchar4=uchar make_short4=short make_ushort4=ushort make_int4=int make_uint4=uint
//: make_long4=long make_ulong4=ulong make_longlong4=long make_ulonglong4=ulong make_float4=float make_double4=double
$V $N($B x, $B y, $B z, $B w) { const $V made = {x, y, z, w}; return made; }

//: make_cuComplex make_cuFloatComplex | float
//: make_cuDoubleComplex | double
$T2 $N($T x, $T y) { return make_$T2(x, y); }

//: cuCrealf=x cuCimagf=y | float
//: cuCreal=x cuCimag=y | double
$T $N($T2 z) { const $T part = z.$B; return part; }

//: cuCaddf=+ cuCsubf=- | float
//: cuCadd=+ cuCsub=- | double
$T2 $N($T2 a, $T2 b) { return make_$T2(a.x $B b.x, a.y $B b.y); }

//: cuCmulf | float
//: cuCmul | double
$T2 $N($T2 a, $T2 b) { return make_$T2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

//: cuCfmaf=cuCmulf | float
//: cuCfma=cuCmul | double
$T2 $N($T2 a, $T2 b, $T2 c) { const $T2 product = $B(a, b); return make_$T2(product.x + c.x, product.y + c.y); }

//: cuCdivf | float
//: cuCdiv | double
$T2 $N($T2 a, $T2 b) {
    const $T scale = fabs(b.x) + fabs(b.y), x = b.x / scale, y = b.y / scale, square = (x * x + y * y) * scale;
    return make_$T2((a.x * x + a.y * y) / square, (a.y * x - a.x * y) / square);
}

//: cuConjf | float
//: cuConj | double
$T2 $N($T2 z) { return make_$T2(z.x, -z.y); }

//: cuCabsf | float
//: cuCabs | double
$T $N($T2 z) { return hypot(z.x, z.y); }

//: cuComplexFloatToDouble=double | float
//: cuComplexDoubleToFloat=float | double
$B2 $N($T2 z) { return make_$B2(z.x, z.y); }
