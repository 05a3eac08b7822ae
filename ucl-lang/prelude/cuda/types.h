// CUDA's types, for a C++ compiler on the host. The files here are read by ucl's preprocessor, so
// their macros stay private, and a program gets only the declarations that it names. It may define
// a type's name itself, so they use none but the vectors'.
typedef unsigned long long ucl_u64;
#define U64 ucl_u64

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __PTRDIFF_TYPE__ ssize_t;
typedef decltype(nullptr) nullptr_t;
typedef long clock_t;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned int u_int;
typedef unsigned long u_long;

#define INTEGERS(T, size) typedef signed T int##size##_t; typedef unsigned T uint##size##_t;
#define SIZED(T, bits) typedef unsigned T u_int##bits##_t; INTEGERS(T, bits) INTEGERS(T, _least##bits) INTEGERS(T, _fast##bits)
SIZED(char, 8) SIZED(short, 16) SIZED(int, 32) SIZED(long long, 64)
INTEGERS(long long, max) INTEGERS(long long, ptr)

typedef U64 cudaTextureObject_t;
typedef U64 cudaSurfaceObject_t;
typedef U64 CUtexObject;
typedef U64 CUsurfObject;
typedef U64 CUdeviceptr;
// Host code's, which the structs that it shares with kernels may hold.
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct cudaArray *cudaArray_t;
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaError { cudaSuccess };
typedef cudaError cudaError_t;
struct cudaPitchedPtr { void *ptr; __SIZE_TYPE__ pitch, xsize, ysize; };
struct cudaExtent { __SIZE_TYPE__ width, height, depth; };

#define VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    constexpr name##1 make_##name##1(T x) { return {x}; } \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, signed char) VECTORS(uchar, unsigned char)
VECTORS(short, short) VECTORS(ushort, unsigned short)
VECTORS(int, int) VECTORS(uint, unsigned)
VECTORS(long, long) VECTORS(ulong, unsigned long)
VECTORS(longlong, long long) VECTORS(ulonglong, U64)
VECTORS(float, float) VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

template <class To, class From> inline To ucl_bits(From from) {
    To to;
    __builtin_memcpy((void *)&to, &from, sizeof to);
    return to;
}

#define COMPLEX(Z, pair, T, f) \
    typedef pair Z; \
    inline pair make_##Z(T real, T imaginary) { return {real, imaginary}; } \
    inline T cuCreal##f(pair z) { return z.x; } \
    inline T cuCimag##f(pair z) { return z.y; } \
    inline T cuCabs##f(pair z) { return __builtin_hypot##f(z.x, z.y); } \
    inline pair cuConj##f(pair z) { return {z.x, -z.y}; } \
    inline pair cuCadd##f(pair a, pair b) { return {a.x + b.x, a.y + b.y}; } \
    inline pair cuCsub##f(pair a, pair b) { return {a.x - b.x, a.y - b.y}; } \
    inline pair cuCmul##f(pair a, pair b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
    inline pair cuCfma##f(pair a, pair b, pair c) { return cuCadd##f(cuCmul##f(a, b), c); } \
    inline pair cuCdiv##f(pair a, pair b) { \
        T size = cuCabs##f(b); \
        pair turned = cuCmul##f(a, {b.x / size, -b.y / size}); \
        return {turned.x / size, turned.y / size}; \
    }
COMPLEX(cuFloatComplex, float2, float, f) COMPLEX(cuDoubleComplex, double2, double, )
typedef float2 cuComplex;
typedef float2 cufftComplex;
typedef double2 cufftDoubleComplex;
typedef float cufftReal;
typedef double cufftDoubleReal;
inline float2 make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
inline float2 cuComplexDoubleToFloat(double2 z) { return {float(z.x), float(z.y)}; }
inline double2 cuComplexFloatToDouble(float2 z) { return {z.x, z.y}; }
