// Every way to reach element `at` of 8. Each array holds its own indices, and each form gives the
// element's value. Its comment is what a bad index is reported as.
typedef struct { int before, v[8], after; } Cell;
typedef struct { __global int *data; int *own; } Grid;
typedef struct { int count, rest[1]; } Open;

__constant int table[8] = {0, 1, 2, 3, 4, 5, 6, 7};

int get(__global const int *p, long i) { return p[i]; } // read x
int get_own(const int *p, long i) { return p[i]; } // read own
int get_field(const int *p, long i) { return p[i]; } // read cell.v
__global int *shifted(__global int *p, long by) { return p + by; }
Cell made(void) { Cell cell = {9, {0, 1, 2, 3, 4, 5, 6, 7}, 9}; return cell; }
__kernel void called(__global int *to, __global int *from, long i) {
    __local int kept[2];
    kept[1] = from[i - 4]; // read x
    *to = kept[1];
}

#ifdef STORED
__constant int *__constant tables[1] = {table};
Grid around(__global int *p, int *own) { return (Grid){p, own}; }
void advance(__global int **p, long by) { *p += by; }
#endif

__kernel void reach(__global int *got, __global int *x, __constant int *c, __local int *given, int form, long at) {
    __local int tile[8], rows[2][8];
    int own[8], next[8], one = 7;
    Cell cell = made();
    for (int i = 0; i < 8; i++) given[i] = tile[i] = rows[1][i] = own[i] = next[i] = i;
    __global int *p = x;
    switch (form) {
#define FORM(n, ...) case n: { __VA_ARGS__; } break;
    FORM(0, *got = x[at]) // read x
    FORM(1, *got = x[at] = 7) // wrote x
    FORM(2, *got = (*(at + x) += 0)) // read x
    FORM(3, *got = c[at]) // read c
    FORM(4, *got = table[at]) // read table
    FORM(5, *got = given[at]) // read given
    FORM(6, *got = tile[at]++) // read tile
    FORM(7, *got = rows[1][at]) // read rows[1]
    FORM(8, *got = own[at] = 7) // wrote own
    FORM(9, *got = cell.v[at]) // read cell.v
    FORM(10, *got = made().v[at]) // read ....v
    FORM(11, *got = (int[]){0, 1, 2, 3, 4, 5, 6, 7}[at]) // read {...}
    FORM(12, int8 v = vload8(0, x); *got = v[at]) // read v
    FORM(13, *got = get(x + 1000, at - 1000)) // line 9
    FORM(14, *got = get_own(own, at)) // line 10
    FORM(15, *got = get_field(cell.v, at)) // line 11
    FORM(16, *got = *shifted(x, at)) // read x
    FORM(17, p = form < 0 ? got : x; p += at + 1; *got = *--p) // read x
    FORM(18, *got = *(__global int *)((__global char *)x + 4 * at)) // read x
    FORM(19, size_t a = (size_t)x + 4 * at; *got = *(__global int *)(a & ~(size_t)3)) // read x
    FORM(20, *got = ((__global Open *)x)->rest[at - 1]) // read x
    FORM(21, *got = vload2(0, x + at - (at > 0)).y) // read x
    FORM(22, vstore3((int3)(5, 6, 7), 0, own + at - 2 * (at > 0)); *got = own[7]) // wrote own
    FORM(23, *got = atomic_add(&x[at], 0)) // wrote x
    FORM(24, *got = atomic_cmpxchg(tile + at, 9, 9)) // wrote tile
    FORM(25, frexp(64.0f, own + at); *got = own[7]) // wrote own
    FORM(26, called(got, x + 4, at)) // line 16
    FORM(27, p = x + 8; *got = p > x && p - x == 8 ? p[at - 8] : one) // read x
#ifdef STORED
    FORM(28, Grid grid = {x, own}; *got = grid.data[at]) // read x
    FORM(29, Grid grid = around(x, own), copy = grid; *got = copy.own[at]) // read own
    FORM(30, int *ends[3] = {next, own + 100 * one, next + 4}; *got = ends[1][at - 700]) // read own
    FORM(31, __global int *q = x; advance(&q, at); *got = *q) // read x
    FORM(32, *got = around(x + at, own).data[0]) // read x
    FORM(33, *got = tables[0][at]) // read table
    FORM(34, union { __global int *p; ulong bits; } u = {x}; u.bits += 4; *got = u.p[at - 1]) // read x
#endif
    }
}
