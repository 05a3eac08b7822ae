// Stand-ins for what Intel's CPU runtime gets wrong, in OpenCL C.
// They work as those of opencl_repairs.h do.

//: !pown | real | take_over
// The driver's power 0 of 1 is a step above 1, and a power that underflows loses its sign.
#define UCL_POWN(T, n) \
    inline T##n ucl_pown(T##n x, int##n y) { \
        T##n r = pown(x, y), zero = 0, one = 1; \
        return convert_##T##n(y) == zero ? one : convert_##T##n(y & 1) == one ? copysign(r, x) : r; \
    }
UCL_WIDTHS(UCL_POWN, $T)

//: !step | real | take_over
// The driver's gives 0 for a NaN in a vector.
#define UCL_STEP(Edge, T) inline T ucl_step(Edge edge, T x) { return x < edge ? (T)0 : (T)1; }
#define UCL_STEPS(T, n) UCL_STEP(T, T##n) UCL_STEP(T##n, T##n)
UCL_STEP($T, $T) UCL_VECTORS(UCL_STEPS, $T)

//: _UCL_SHUFFLES
#ifdef UCL_HALVES
#define UCL_SHUFFLES_OF_HALF(define) UCL_SHUFFLES_OF(define, half, ushort)
#else
#define UCL_SHUFFLES_OF_HALF(define)
#endif
#define UCL_SHUFFLES_FROM(define, T, U, n) define(T, U, n, 2) define(T, U, n, 4) define(T, U, n, 8) define(T, U, n, 16)
#define UCL_SHUFFLES_OF(define, T, U) \
    UCL_SHUFFLES_FROM(define, T, U, 2) UCL_SHUFFLES_FROM(define, T, U, 4) \
    UCL_SHUFFLES_FROM(define, T, U, 8) UCL_SHUFFLES_FROM(define, T, U, 16)
#define UCL_SHUFFLES_LIKE(define, T) UCL_SHUFFLES_OF(define, T, u##T) UCL_SHUFFLES_OF(define, u##T, u##T)
#define UCL_SHUFFLES(define) \
    UCL_SHUFFLES_LIKE(define, char) UCL_SHUFFLES_LIKE(define, short) UCL_SHUFFLES_LIKE(define, int) \
    UCL_SHUFFLES_LIKE(define, long) UCL_SHUFFLES_OF_HALF(define) \
    UCL_SHUFFLES_OF(define, float, uint) UCL_SHUFFLES_OF(define, double, ulong)

//: !shuffle | | take_over
// The driver's mixes the halves of different 64-bit lanes.
#define UCL_SHUFFLE(T, U, n, m) \
    inline T##m ucl_shuffle(T##n x, U##m mask) { \
        T##m r = shuffle(x, mask); \
        if (sizeof(T) == 8) for (int i = 0; i < m; ++i) r[i] = x[mask[i] % n]; \
        return r; \
    }
UCL_SHUFFLES(UCL_SHUFFLE)
