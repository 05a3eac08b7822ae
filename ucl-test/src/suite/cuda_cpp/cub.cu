#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

#define PUT(...) { const float value = (__VA_ARGS__); if (me == 0) *out++ = value; __syncthreads(); }

// The block's last warp is not full.
__global__ void reductions(float *out) {
    using Block = cub::BlockReduce<int, 40, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 2>;
    using Eight = cub::WarpReduce<int, 8>;
    __shared__ typename Block::TempStorage room;
    __shared__ typename Eight::TempStorage rooms[10];
    const int me = threadIdx.y * 40 + threadIdx.x, eight = Eight(rooms[me / 8]).Sum(me);
    if (me % 8 == 0) out[6 + me / 8] = eight;
    int pair[] = {me, 1};
    PUT(Block(room).Sum(me));
    PUT(Block(room).Sum(me, 35));
    PUT(Block(room).Sum(pair));
    PUT(Block().Reduce(me * 7 % 80, [](int a, int b) { return max(a, b); }));
    PUT(Block(room).Reduce(me, [](int, int later) { return later; }));
    // Its last bits tell the order.
    PUT(cub::BlockReduce<float, 40, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 2>().Sum((me % 2 ? 1000.0f : -1000.0f) + 1.0f / (me + 3)));
}
