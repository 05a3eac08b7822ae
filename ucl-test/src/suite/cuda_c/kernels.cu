// CUDA whose device code is C. NVRTC compiles it as it is.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

// Counts the facts in out[0], and leaves the line of one that does not hold in out[1].
#define FACT(holds) do { ++out[0]; if (!(holds)) out[1] = __LINE__; } while (0)
#define NEAR(value, expected) FACT(fabs((double)(value) - (expected)) <= 2e-6 * fabs(expected))

namespace grid {
constexpr int width = 4;
enum class Side : unsigned char { left, right = 200 };
__device__ inline int area(int height = 2) { return width * height; }
}

struct Particle { float3 place; float4 speed; bool is_live; size_t id; };
struct Row { const float *cells; int length; };
typedef enum { slow, fast } Pace;
using Real = double;

__device__ void exchange(int &a, int &b) { int kept = a; a = b; b = kept; }
__device__ float twice(const float &x) { return 2 * x; }
__device__ int &larger(int &a, int &b) { return a > b ? a : b; }
__device__ int2 both(int local, int) { return {local, -local}; }
__device__ __forceinline__ void advance(const int *&cursor) { ++cursor; }
static __host__ __device__ int next(int *counter) { return (*counter)++; }

// CUDA has this name too, and no kernel here needs this form.
inline __device__ float2 fminf(float2 a, float2 b) { return make_float2(fminf(a.x, b.x), fminf(a.y, b.y)); }

extern "C" __global__ void spellings(int *out, int one) {
    int a = one, b = 2, &same = a;
    exchange(same, b);
    FACT(a == 2 && b == 1);
    larger(a, b) += 5;
    FACT(a == 7 && twice(a + 0.5f) == 15 && twice(b) == 2);
    FACT(static_cast<int>(2.75f * one) == 2 && float(one) / 2 == 0.5f && unsigned(-one) == 4294967295u);
    float half = 0.5f * one;
    FACT(reinterpret_cast<int &>(half) == 0x3f000000 && *(unsigned *)&half == 0x3f000000u);
    const int width = 3, table[] = {5, 6}, *cursor = table;
    advance(cursor);
    FACT(*cursor == 6 && width + grid::width == 7 && grid::area() + grid::area(one) == 12);
    auto kernel = both(one, 0);
    const auto &global = kernel.y;
    Real constant(1.5), nothing{};
    FACT(kernel.x == 1 && global == -1 && constant + nothing == 1.5);
    Particle particle = {};
    particle.place = {1, 2, 3};
    particle.speed = float4{4, 5, 6, 7};
    FACT(particle.place.z + (&particle.speed.x)[0] == 7 && !particle.is_live && nullptr == NULL);
    FACT(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(double2) == 16 && alignof(char4) == 4);
    FACT(sizeof(Particle) == 48 && offsetof(Particle, speed) == 16 && sizeof(grid::Side) == 1);
    FACT((int)grid::Side::right == 200 && sizeof(long long) == 8);
    const uint3 thread = threadIdx;
    FACT(thread.x + thread.z == 0 && warpSize == 32);
    const dim3 flat(2, one + 2), line = {4}, first = thread, block = blockIdx;
    dim3 point;
    FACT(flat.y + flat.z == 4 && line.y + point.x == 2 && first.z + block.x == 0 && dim3(1'000).x == 1000);
}

__global__ void meaning(int *out, int one, int thirty_two, float huge) {
    // C++ leaves these open, so a compiler that saw the comparisons could answer them as it liked.
    volatile int up = 1u << thirty_two, down = ~0u >> thirty_two, sign = -8 >> (thirty_two + one);
    volatile int most = huge, least = (unsigned)-huge, none = huge * huge * (one - 1);
    FACT(up == 0 && down == 0 && sign == -1);
    FACT(most == 2147483647 && least == 0 && none == 0);
    Pace pace = one ? slow : fast;
    FACT(pace - 1 < 0 && threadIdx.x - 1 > 0 && (0.5f * one ? 1 : 2) == 1);
    int cells[2] = {7, 7}, counter = 0;
    cells[next(&counter)] = next(&counter);
    FACT(cells[0] == 7 && cells[1] == 0);
    FACT(min(-one, 1u) == 1 && max(1.0f * one, 2.0) == 2 && abs(-one) - 2 < 0 && fminf(NAN, one) == 1);
    FACT(sizeof(sqrt(huge)) == 4 && sizeof(sqrtf(2.0)) == 4 && sizeof(pow(huge, 2)) == 4);
    const float above = 1 + one * 0x1p-12f;
    FACT(__fadd_rn(__fmul_rn(above, above), -1 - 0x1p-11f) == 0 && fmaf(above, above, -1 - 0x1p-11f) == 0x1p-24f);
    FACT(one / 3.0f == 0x1.555556p-2f && sqrtf(2.0f * one) == 0x1.6a09e6p0f);
    FACT(__float2int_rn(2.5f * one) == 2 && __float2int_ru(2.25f * one) == 3 && __float2uint_rd(-1.0f * one) == 0);
    FACT(__int2float_rz(16777219 * one) == 16777218 && __double2hiint(one) == 0x3ff00000 && lroundf(2.5f * one) == 3);
    FACT(__popc(255 * one) == 8 && __clz(one) == 31 && __ffs(8 * one) == 4 && __ffsll(one - 1) == 0);
    FACT(__brev(one + 2) == 0xc0000000u && __byte_perm(0x03020100 * one, 0x07060504, 0x7410) == 0x07040100);
    FACT(__mul24(0x1ffffff * one, 3) == -3 && __umulhi(1u << 31, 6 * one) == 3 && __sad(one, 4, 10) == 13);
    FACT(__funnelshift_l(0x80000000u, one, 33) == 3 && __funnelshift_rc(1, 2 * one, 40) == 2 && __saturatef(huge) == 1);
    FACT(__fadd_ru(one, 1e-30f) == 1 + 0x1p-23f && __dsub_rz(one, 1e-30) == 1 - 0x1p-53 && signbit(__fsub_rd(one, 1)));
    FACT(__fadd_rz(3e38f * one, 3e38f) == 0x1.fffffep127f && __fdiv_rd(one, 3) == 0x1.555554p-2f && __frcp_rz(3 * one) == 0x1.555554p-2f);
    FACT(__vaddus4(0xf001 * one, 0x2002) == 0xff03 && __vcmplts2(0xffff0001 * one, 0) == 0xffff0000 && __vsadu4(0x0105 * one, 0x0301) == 6);
    NEAR(erfcx(30.0 * one) + erfcxf(one), 0.018795888861416751 + 0.42758357615580700);
    float sine, cosine;
    sincosf(0.5f * one, &sine, &cosine);
    NEAR(sine, 0.479425538604203);
    NEAR(cosine + rsqrtf(4.0f * one), 1.3775825618903728);
    NEAR(erfinv(0.9 * one) + erfinvf(0.25f * one), 1.1630871536766743 + 0.2253120550121781);
    NEAR(normcdfinv(1e-10 * one), -6.361340902404056);
    NEAR(norm3df(2, 3 * one, 6) * normcdff(one), 7 * 0.8413447460685429);
    unsigned *wheel = (unsigned *)out + 2;
    FACT(atomicInc(wheel, 1) == 0 && atomicInc(wheel, 1) == 1 && atomicDec(wheel, 5) == 0 && atomicCAS(wheel, 5, 9) == 5);
}

__global__ void saxpy(float a, const float *__restrict__ x, float *y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * __ldg(x + i);
}

__global__ void values(bool flag, size_t count, float3 place, Particle particle, Pace pace, long long wide,
                       const double2 *pairs, float **unused, volatile int8_t *bytes, void *any, double *out) {
    const double all[] = {1.0 * flag, 1.0 * count, place.z, particle.speed.w, 1.0 * particle.is_live, 1.0 * particle.id,
                          1.0 * pace, 1.0 * wide, pairs[1].y};
    memcpy(out, all, sizeof all);
}

// One helper for global, shared, constant and private memory.
__device__ float total(const float *cells, int length) {
    float sum = 0;
    for (const float *end = cells + length; cells < end; ++cells) sum += *cells;
    return sum;
}
__device__ float total_of(Row row) { return total(row.cells, row.length); }

__constant__ float weights[3] = {1, 2, 3};
namespace grid { __device__ unsigned long long launches; }
static const float powers[] = {10, 100};

__global__ void spaces(const float *x, float *out) {
    __shared__ float tile[2];
    const float own[] = {0.5f, 0.25f};
    tile[threadIdx.x] = 1000 * x[threadIdx.x];
    __syncthreads();
    const float *rounded = (const float *)((uintptr_t)(tile + 1) & ~(uintptr_t)3);
    out[threadIdx.x] = total_of(Row{x, 2}) + total(tile, 2) + total(weights, 3) + total(powers, 2) + total(own, 2) + *rounded + (x == tile);
    atomicAdd(&grid::launches, 1);
}

__device__ int *counters() {
    extern __shared__ int words[];
    return words;
}

__global__ void __launch_bounds__(64) reverse(double *x, int *counts) {
    extern __shared__ double staged[];
    int *own = counters() + 2 * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = x[threadIdx.x];
    *own = __syncthreads_count(threadIdx.x % 3 == 0);
    x[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
    counts[threadIdx.x] = *own + 100 * __syncthreads_or(threadIdx.x == 5) + 1000 * __syncthreads_and(threadIdx.x != 5);
}

__device__ int warp_total(int value) {
    for (int by = warpSize / 2; by > 0; by /= 2) value += __shfl_down_sync(0xffffffff, value, by);
    return value;
}

__device__ int block_total(int value) {
    static __shared__ int totals[32];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    value = warp_total(value);
    if (lane == 0) totals[warp] = value;
    __syncthreads();
    if (warp == 0) value = warp_total(lane < blockDim.x / 32 ? totals[lane] : 0);
    return value;
}

// A block has 96 threads, and each row of `out` a value for each.
__global__ void warps(long long *out) {
    const int item = threadIdx.x, lane = item % 32;
    const int sum = block_total(item);
    out[item] = item == 0 ? sum : 0;
    out[96 + item] = __shfl_xor_sync(~0u, (long long)item << 33, 5) + __shfl_up_sync(~0u, item, 2, 8) + 1000 * __shfl_sync(~0u, item, 19, 16);
    const unsigned thirds = __ballot_sync(~0u, lane % 3 == 0);
    if (lane % 3 == 0) out[192 + item] = __ballot_sync(thirds, item % 2);
    else out[192 + item] = -__shfl_sync(~thirds, item, 1) - 1000 * __all_sync(~thirds, item < 80);
    int turns = 0;
    for (int turn = 0; turn <= item / 32; ++turn) turns += __popc(__ballot_sync(~0u, lane <= turn));
    out[288 + item] = turns;
    if (item >= 64) return;
    out[384 + item] = __any_sync(~0u, item == 40);
}

// The reduction of before Volta, which counts on a warp being in lockstep.
__global__ void lockstep(const int *x, int *out) {
    __shared__ int partial[64];
    const unsigned item = threadIdx.x;
    partial[item] = x[blockIdx.x * 64 + item];
    __syncthreads();
    if (item < 32) {
        volatile int *seen = partial;
        for (int by = 32; by > 0; by /= 2) seen[item] += seen[item + by];
    }
    if (item == 0) out[blockIdx.x] = partial[0];
}
