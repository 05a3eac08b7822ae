// CUB's reductions over a warp and a block. As there, only the first thread gets the result.
namespace cub {

struct Sum { template <class T> T operator()(const T &a, const T &b) const { return a + b; } };
struct Min { template <class T> T operator()(const T &a, const T &b) const { return b < a ? b : a; } };
struct Max { template <class T> T operator()(const T &a, const T &b) const { return a < b ? b : a; } };

// These choose only how a GPU does it.
enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };

template <class T, int Width = 32> struct WarpReduce {
    struct TempStorage {};
    explicit WarpReduce(TempStorage &) {}

    // Neighbours are combined in order, so `combine` need not commute.
    template <class F> T Reduce(T value, F combine, int count = Width, AT) {
        const int lane = ucl_lane(), rank = lane % Width;
        const unsigned lanes = ~0u >> (32 - Width) << (lane - rank);
        for (int by = 1; by < Width; by *= 2) {
            const T later = ucl_shuffle(lanes, value, lane + by, THERE);
            if (rank + by < Width && rank + by < count) value = combine(value, later);
        }
        return value;
    }
    T Sum(T value, int count = Width, AT) { return Reduce(value, cub::Sum(), count, THERE); }
};

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1> struct BlockReduce {
    struct TempStorage { alignas(T) char ucl_of_warps[(X * Y * Z + 31) / 32][sizeof(T)]; };
    TempStorage &ucl_room;
    explicit BlockReduce(TempStorage &room) : ucl_room(room) {}
    BlockReduce() : ucl_room(ucl_own_room()) {}
    static TempStorage &ucl_own_room() {
        static thread_local TempStorage room;
        return room;
    }

    template <class F> T Reduce(T value, F combine, int count = X * Y * Z, AT) {
        const int rank = ucl_rank();
        if (count > X * Y * Z) count = X * Y * Z;
        typename WarpReduce<T>::TempStorage none;
        value = WarpReduce<T>(none).Reduce(value, combine, count - rank / 32 * 32, THERE);
        if (rank % 32 == 0 && rank < count) __builtin_memcpy(ucl_room.ucl_of_warps[rank / 32], &value, sizeof(T));
        __syncthreads(THERE);
        for (int warp = 1; rank == 0 && warp * 32 < count; ++warp) {
            T later = value;
            __builtin_memcpy((void *)&later, ucl_room.ucl_of_warps[warp], sizeof(T));
            value = combine(value, later);
        }
        return value;
    }
    template <int Count, class F> T Reduce(T (&values)[Count], F combine, AT) {
        T value = values[0];
        for (int at = 1; at < Count; ++at) value = combine(value, values[at]);
        return Reduce(value, combine, X * Y * Z, THERE);
    }
    T Sum(T value, int count = X * Y * Z, AT) { return Reduce(value, cub::Sum(), count, THERE); }
    template <int Count> T Sum(T (&values)[Count], AT) { return Reduce(values, cub::Sum(), THERE); }
};

}
