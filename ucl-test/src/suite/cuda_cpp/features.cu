// CUDA C++ that only a C++ compiler reads. Each kernel writes rows with a value for each thread.
#include <assert.h>
#include <math.h>
#include <stdint.h>

#define ROWS(T) T *row = out + rank(); const int step = blockDim.x * blockDim.y
#define PUT(...) (*row = (__VA_ARGS__), row += step)

// A template, so that no kernel that calls it is C.
template <class T = int> __device__ __forceinline__ T rank() { return threadIdx.y * blockDim.x + threadIdx.x; }

namespace shapes {
struct Shape {
    __device__ virtual int area() const = 0;
};
class Square : public Shape {
    int side;
public:
    __device__ explicit Square(int side) : side{side} {}
    __device__ int area() const override;
};
__device__ int Square::area() const { return side * side; }
}

template <class T, int N> struct Tuple {
    T parts[N];
    __device__ T &operator[](int at) { return parts[at]; }
    __device__ const T *begin() const { return parts; }
    __device__ const T *end() const { return parts + N; }
};
__device__ float2 operator*(float by, float2 v) { return make_float2(by * v.x, by * v.y); }
template <class... T> __device__ auto total(T... terms) { return (terms + ...); }
struct Cube {
    __device__ int operator()(int x) const { return x * x * x; }
};
__device__ const int primes[] = {2, 3, 5, 7};

template <class F, int Block> __global__ void __launch_bounds__(Block) language(int *out, int bias = 1'000) {
    ROWS(int);
    const int me = rank();
    auto biased = [=](auto x) { return x + bias; };
    PUT(biased(F()(me)));
    const shapes::Square square(me);
    const shapes::Shape &shape = square;
    PUT(shape.area());
    Tuple<short, 3> tuple = {{1, 2, 3}};
    tuple[1] = me;
    int sum = 0;
#pragma unroll
    for (short part : tuple) sum += part;
    PUT(total(sum, primes[me % 4], int((2.0f * make_float2(1, me)).y)));
    PUT(::min(me, 5) + ::max(-1, 1u) % 10);
}

static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float4) == 16 && alignof(int2) == 8, "");
static_assert(sizeof(char3) == 3 && alignof(uchar4) == 4 && alignof(short4) == 8 && alignof(double2) == 16, "");

template <class T> __device__ T *dynamic_memory() {
    extern __shared__ __align__(16) unsigned char bytes[];
    return reinterpret_cast<T *>(bytes);
}
extern __shared__ int same_memory[];

// The last warp is partial.
__global__ void blocks(int *out) {
    ROWS(int);
    __shared__ int tile[80];
    const int me = rank();
    tile[me] = me * me;
    dynamic_memory<int>()[me] = 3 * me;
    __syncthreads();
    PUT(tile[79 - me] + same_memory[(me + 1) % 80]);
    PUT(__syncthreads_count(me % 3 == 0));
    PUT(2 * !!__syncthreads_and(me < 80) + !!__syncthreads_and(me != 41));
    PUT(2 * !!__syncthreads_or(me == 79) + !!__syncthreads_or(me > 79));
}

__global__ void warps(long long *out) {
    ROWS(long long);
    const unsigned all = 0xffffffff;
    const int me = rank(), lane = me % warpSize;
    PUT(__shfl_sync(all, me, 37));
    PUT(__shfl_sync(all, me, lane + 1, 8));
    PUT(__shfl_up_sync(all, me, 3, 16));
    PUT(__shfl_down_sync(all, (long long)me << 33, 5));
    PUT(__shfl_xor_sync(all, 2.0 * me, 9, 8));
    PUT(__ballot_sync(all, me % 3 == 0));
    PUT(2 * !!__any_sync(all, me == 40) + !!__all_sync(all, me != 7));
    PUT(__match_any_sync(all, me / 5));
    // Each side of a branch has its own mask, and then both meet at different calls.
    int value;
    if (lane % 2) value = __shfl_xor_sync(0xaaaaaaaa, me, 2);
    else value = __popc(__ballot_sync(0x55555555, lane < 10));
    PUT(value);
    if (lane < 12) value = __shfl_sync(all, me, 31);
    else value = -__shfl_sync(all, me, 0);
    PUT(value);
    __shared__ int slots[64];
    slots[me] = 7 * me;
    __syncwarp();
    PUT(slots[me ^ 31]);
    if (lane >= 20) return;
    PUT(__ballot_sync(0xfffff, lane > 3));
}

// How programs were written while warps had no barrier.
__device__ void add_up(volatile int *sums, int me) {
    sums[me] += sums[me + 32];
    for (int by = 16; by > 0; by /= 2)
        if (me < by) sums[me] += sums[me + by];
}
__global__ void lockstep(int *out) {
    ROWS(int);
    __shared__ int sums[64];
    __shared__ volatile int scan[128];
    const int me = rank(), at = 2 * me - me % 32 + 32;
    sums[me] = me * me;
    scan[at - 32] = 0;
    scan[at] = me;
    scan[at] += scan[at - 1]; scan[at] += scan[at - 2];
    scan[at] = scan[at] + scan[at - 4];
    for (int by = 8; by < 32; by *= 2) scan[at] += scan[at - by];
    PUT(scan[at]);
    __syncthreads();
    if (me < 32) add_up(sums, me);
    __syncthreads();
    PUT(sums[0]);
}

__global__ void atomics(int *ints, unsigned long long *wide, double *reals) {
    const int me = blockIdx.x * blockDim.x + rank();
    __shared__ float partial;
    if (threadIdx.x == 0) partial = 0;
    __syncthreads();
    atomicAdd(&partial, 0.5);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(reals, partial);
    atomicAdd(ints, me), atomicSub(ints + 1, 2), atomicMin(ints + 2, -me), atomicMax(ints + 3, me);
    atomicOr(ints + 4, 1 << me % 20), atomicXor(ints + 5, me * me);
    atomicInc((unsigned *)ints + 6, 99), atomicDec((unsigned *)ints + 7, 99);
    for (int seen = 0, old; (old = atomicCAS(ints + 8, seen, seen + 3)) != seen;) seen = old;
    atomicAdd(wide, 1ull << 33);
}

// `one` is 1, which the compiler does not know.
__global__ void numbers(double *row, float one) {
    const int step = 1 + rank(), n = one;
    const float tiny = 0x1p-30f * one;
    PUT(__popcll(0xf0000000fULL * n)), PUT(__clz(n - 1)), PUT(__ffs(48 * n)), PUT(__brev(6 * n));
    PUT(__mul24(0x1ffffff * n, 3)), PUT(__umulhi(0x80000000u * n, 6)), PUT(__mul64hi(-5LL * n, 1LL << 62));
    PUT(__byte_perm(0x33221100 * n, 0x77665544, 0x1705)), PUT(__funnelshift_l(0x80000000u, n, 33)), PUT(__usad(3 * n, 10, 1));
    PUT(__vaddus4(0xf0100000 * n, 0x20200001)), PUT(__float_as_int(one)), PUT(__hiloint2double(0x40080000 * n, 0));
    PUT(__float2int_rn(2.5f * one)), PUT(__float2int_rd(-tiny)), PUT(__float2uint_rz(-one)), PUT(__float2int_ru(1e20f * one));
    PUT(__fadd_ru(one, tiny)), PUT(__fadd_rz(-one, tiny)), PUT(__fdiv_rd(one, 3)), PUT(__fmul_ru(one + 0x1p-23f, one + 0x1p-23f));
    PUT(__int2float_ru(0x1000001 * n)), PUT(__double2float_rd(0.1 * one)), PUT(__saturatef(7 * one));
    PUT(__fmul_rn(one + 0x1p-12f, one + 0x1p-12f) - one), PUT(sizeof(sqrt(one)) + 10 * sizeof(max(one, 2.0)));
    PUT(llrint(-3.5 * one)), PUT(fminf(NAN, one)), PUT(abs(-2.5 * one)), PUT(isinf(one / (n - 1)) ? 1 : 0);
    unsigned lanes;
    asm("mov.u32 %0, %%lanemask_le;" : "=r"(lanes));
    PUT((unsigned)(-3 * one)), PUT(static_cast<int>(1e20f * one)), PUT((int)(0 * (one / (n - 1)))), PUT(lanes);
    // These need not be exact.
    float sine, cosine;
    sincosf(one, &sine, &cosine);
    PUT(sine), PUT(cosine), PUT(__expf(one)), PUT(rsqrtf(2 * one)), PUT(pow(1.5 * one, 3)), PUT(cospi(0.25 * one));
    PUT(erfinv(0.5 * one)), PUT(erfcinv(1e-10 * one)), PUT(normcdf(1.0 * one)), PUT(normcdfinv(0.975 * one)), PUT(norm3df(one, 2, 2));
}

// A compiler that saw what is done with an undefined value could do as it liked.
template <class T> __device__ __noinline__ double kept(T value) { volatile T copy = value; return copy; }
__device__ int whole(int n) { return n; }
template <class I, class T> __device__ I narrowed(const T *from, T &same) {
    I first = *from, second(same), third[] = {whole(-same)};
    return first == second && third[0] < 0 ? *from : 0;
}
typedef unsigned Count;
template <class T> using Same = T;
struct Flags { unsigned few : 5; int ratio; __device__ Flags(float x) : few(1), ratio(x) {} };
template <class T> struct Pair { T a, b; };
template <class T, class S> __device__ Pair<T> operator/(Pair<T> pair, S by) { return {pair.a / by, pair.b / by}; }
template <class T> __device__ Pair<T> operator/(T x, const Pair<Pair<T>> &by) { return {x / by.a.a, x / by.b.b}; }

// `wide` is 32, and `huge` 1e30.
__global__ void undefined(double *row, int wide, float huge) {
    const int step = 1, zero = wide - 32, constant = 8;
    unsigned bits = 5, parts[constant / 4 << 1] = {9, 9};
    Flags flags(huge);
    bits <<= wide, parts[zero] >>= wide + 1, flags.few <<= wide;
    PUT(kept(1 << wide)), PUT(kept(~0u >> wide)), PUT(kept(-8 >> (wide + 1))), PUT(kept(1LL << 2 * wide)), PUT(kept(3LL << wide));
    PUT(kept(bits)), PUT(kept(parts[0])), PUT(kept(flags.few)), PUT(kept(flags.ratio));
    int most = huge, sum = 1;
    unsigned least = -huge;
    sum += huge;
    PUT(kept(most)), PUT(kept(least)), PUT(kept(sum)), PUT(kept(whole(huge * huge * zero))), PUT(kept(narrowed<int>(&huge, huge)));
    PUT(kept(int(huge))), PUT(kept(Count(huge))), PUT(kept((Count)-huge)), PUT(kept(static_cast<size_t>(huge)));
    PUT((Pair<int>{7, 9} / (wide / 16)).b), PUT((wide / Pair<Pair<int>>{{4, 1}, {1, 2}}).a), PUT(1.0f / zero > huge), PUT([] { return 24 / constant; }());
    sum /= zero;
    PUT(kept((zero - 2147483647 - 1) / (zero - 1))), PUT(kept(wide / zero)), PUT(kept(sum)), PUT(kept(5u / zero)), PUT(kept(-5LL % zero));
    const int min = zero;
    PUT(kept(min < wide && wide > (int const)huge)), PUT(kept(decltype(most)(huge))), PUT(kept(static_cast<Same<int>>(huge)));
}

// The host runs the threads that take the longest branch of such guards in a loop of their own.
template <class T> __global__ void guarded(T *out, T *totals, int n) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y == 3) return;
    T own = x + y;
    if (x == 0 || (y == 2 && x % 3 == 0)) out[y * n + x] -= 1;
    else out[y * n + x] += own + 100 * y, own *= 2;
    atomicAdd(&totals[x % 2], own);
}

template <class T> __global__ void positive(const T *x) {
    assert(x[blockIdx.x * blockDim.x + threadIdx.x] > 0);
}

__global__ void leave() { asm("exit;"); }

// On a GPU this would hang.
__global__ void stranded(int *x) {
    if (rank() < 8) *x = __shfl_sync(0xffffffff, 1, 0);
    __syncthreads();
}
