#include <cub/cub.cuh>

#define PUT(...) { const int value = (__VA_ARGS__); if (me == 0) *out++ = value; __syncthreads(); }

// The block's last warp is not full.
__global__ void reductions(int *out) {
    using Block = cub::BlockReduce<int, 40, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 2>;
    using Eight = cub::WarpReduce<int, 8>;
    __shared__ typename Block::TempStorage room;
    __shared__ typename Eight::TempStorage rooms[10];
    const int me = threadIdx.y * 40 + threadIdx.x, eight = Eight(rooms[me / 8]).Sum(me);
    if (me % 8 == 0) out[5 + me / 8] = eight;
    int pair[] = {me, 1};
    PUT(Block(room).Sum(me));
    PUT(Block(room).Sum(me, 35));
    PUT(Block(room).Sum(pair));
    PUT(Block().Reduce(me * 7 % 80, cub::Max()));
    PUT(Block(room).Reduce(me, [](int, int later) { return later; }));
}
