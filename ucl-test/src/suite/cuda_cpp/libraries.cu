// What CUDA has in the toolkit's headers.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

#define PUT(...) (*row = (__VA_ARGS__), row += step)

template <class Group> __device__ int sum_over(Group group, int *room, int value) {
    room[group.thread_rank()] = value;
    group.sync();
    int sum = 0;
    for (unsigned at = 0; at < group.size(); ++at) sum += room[at];
    cg::sync(group);
    return sum;
}

__global__ void groups(int *out) {
    __shared__ int room[64];
    cg::thread_block block = cg::this_thread_block();
    const int me = block.thread_rank(), step = block.size();
    int *row = out + me;
    PUT(sum_over(block, room, me));
    cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
    PUT(sum_over(tile, room + me / 16 * 16, me));
    PUT(100 * tile.meta_group_rank() + tile.thread_rank());
    PUT(tile.shfl_down(me, 3) + 100 * tile.shfl(me, 2));
    PUT(tile.ballot(me % 5 == 0));
    PUT(cg::reduce(tile, me * me % 23, cg::greater<int>()));
    PUT(cg::inclusive_scan(tile, me));
    auto four = cg::tiled_partition<4>(tile);
    PUT(four.shfl_xor(me, 1) + 100 * four.any(me == 9));
    auto thirds = cg::binary_partition(cg::tiled_partition<32>(block), me % 3 == 0);
    PUT(100 * thirds.size() + thirds.thread_rank());
}

__global__ void halves(const __half *x, float *row) {
    const int step = 1;
    PUT(__half2float(x[0] + x[1] * x[1]));
    PUT(__half2float(__hdiv(x[0], __float2half(3))));
    PUT(__half_as_ushort(__float2half(65520.0f))), PUT(__half_as_ushort(__float2half_rz(1e9f)));
    PUT(__half_as_ushort(__float2half(0x1.8p-24f))), PUT(__half_as_ushort(__float2half_rd(-1e-20f)));
    const half2 pair = __hfma2(__halves2half2(x[0], x[1]), __float2half2_rn(2), __floats2half2_rn(1, 2));
    PUT(__low2float(pair)), PUT(__high2float(pair)), PUT(x[1] < x[0]), PUT(__half2int_rn(x[0]));
}
