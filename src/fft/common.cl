// Complex numbers for the kernels of transforms. These macros come before it:
//
//   REAL, COMPLEX   the types
//   HELD            how many elements an item loads at once
//   RADIX           the largest radix of a pass
//   GENERAL         whether a pass takes any length, or only powers of two

#define INLINE static inline __attribute__((always_inline))
#define EACH(index, count) _Pragma("unroll") for (uint index = 0; index < (count); ++index)

typedef REAL real;
typedef COMPLEX pair;

INLINE pair times(pair a, pair b) { return (pair)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

INLINE pair conjugate(pair a) { return (pair)(a.x, -a.y); }

// Every kernel multiplies the imaginary parts of its input by `sign`, and the parts of its output by
// those of `scale`. Conjugates on both sides make a forward transform an inverse one.
#define ENDS __global const real *from, __global real *to, __global const real *table, real sign, pair scale

// A real signal of even length is transformed as a complex one of half the length. This takes mirrored
// elements of either spectrum to an element of the other.
INLINE pair untangle(pair a, pair mirrored, pair root) {
    const pair b = conjugate(mirrored);
    return a + b + times(a - b, root);
}
