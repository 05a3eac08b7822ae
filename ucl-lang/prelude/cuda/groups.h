// Cooperative groups: a block, and any set of the lanes of one warp.
namespace cooperative_groups {

struct thread_group {
    // None for the whole block.
    unsigned ucl_lanes;

    unsigned size() const { return ucl_lanes ? __builtin_popcount(ucl_lanes) : blockDim.x * blockDim.y * blockDim.z; }
    unsigned num_threads() const { return size(); }
    unsigned thread_rank() const { return ucl_lanes ? __builtin_popcount(ucl_lanes & ((1u << ucl_lane()) - 1)) : ucl_rank(); }
    void sync(AT) const { ucl_lanes ? __syncwarp(ucl_lanes, THERE) : __syncthreads(THERE); }
};

struct thread_block : thread_group {
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
};

struct grid_group {
    static U64 block_rank() { return (U64(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static U64 num_blocks() { return U64(gridDim.x) * gridDim.y * gridDim.z; }
    static U64 size() { return num_blocks() * blockDim.x * blockDim.y * blockDim.z; }
    static U64 num_threads() { return size(); }
    static U64 thread_rank() { return block_rank() * blockDim.x * blockDim.y * blockDim.z + ucl_rank(); }
    static dim3 block_index() { return blockIdx; }
    static dim3 group_dim() { return gridDim; }
    static dim3 dim_blocks() { return gridDim; }
    static bool is_valid() { return false; }
    static void sync(AT) { ucl_fail("waits for its grid, but ucl makes no cooperative launch; cut the kernel in two", THERE); }
};

struct coalesced_group : thread_group {
    unsigned ucl_place = 0, ucl_places = 1;

    unsigned meta_group_rank() const { return ucl_place; }
    unsigned meta_group_size() const { return ucl_places; }

    // The lanes of `count` members, from the one of that rank on.
    unsigned ucl_members(unsigned rank, unsigned count) const {
        unsigned from = ucl_lanes;
        for (; rank && from; --rank) from &= from - 1;
        unsigned past = from;
        for (; count && past; --count) past &= past - 1;
        return from & ~past;
    }
    // A bit for each member, in place of one for each lane.
    unsigned ucl_by_rank(unsigned lanes) const {
        unsigned ranks = 0, rank = 0;
        for (unsigned left = ucl_lanes; left; left &= left - 1) ranks |= unsigned((lanes & left & -left) != 0) << rank++;
        return ranks;
    }
    template <class T> T ucl_from(T value, unsigned rank, const char *file, int line) const {
        return ucl_shuffle(ucl_lanes, value, rank < size() ? __builtin_ctz(ucl_members(rank, 1)) : ucl_lane(), THERE);
    }

    template <class T> T shfl(T value, unsigned rank, AT) const { return ucl_from(value, rank % size(), THERE); }
    template <class T> T shfl_up(T value, unsigned by, AT) const { return ucl_from(value, thread_rank() - by, THERE); }
    template <class T> T shfl_down(T value, unsigned by, AT) const { return ucl_from(value, thread_rank() + by, THERE); }
    template <class T> T shfl_xor(T value, unsigned by, AT) const { return ucl_from(value, thread_rank() ^ by, THERE); }
    int any(int holds, AT) const { return __any_sync(ucl_lanes, holds, THERE); }
    int all(int holds, AT) const { return __all_sync(ucl_lanes, holds, THERE); }
    unsigned ballot(int holds, AT) const { return ucl_by_rank(__ballot_sync(ucl_lanes, holds, THERE)); }
    template <class T> unsigned match_any(T value, AT) const { return ucl_by_rank(__match_any_sync(ucl_lanes, value, THERE)); }
    template <class T> unsigned match_all(T value, int &agree, AT) const {
        return ucl_by_rank(__match_all_sync(ucl_lanes, value, &agree, THERE));
    }
};

template <unsigned Size, class Parent = void> struct thread_block_tile : coalesced_group {
    static_assert(Size <= 32 && (Size & (Size - 1)) == 0, "on the host, a tile has 1, 2, 4, 8, 16 or 32 threads");
    explicit thread_block_tile(coalesced_group group) : coalesced_group(group) {}
    template <class Other> thread_block_tile(thread_block_tile<Size, Other> tile) : coalesced_group(tile) {}
    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
};

inline thread_block this_thread_block() { return {{0}}; }
template <unsigned = 1024> struct block_tile_memory {};
template <unsigned Most> inline thread_block this_thread_block(block_tile_memory<Most> &) { return {{0}}; }
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads(AT) { return {{__activemask(THERE)}}; }
inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(coalesced_group{{1u << ucl_lane()}}); }

inline coalesced_group tiled_partition(const thread_group &parent, unsigned width) {
    const coalesced_group warp = {{parent.ucl_lanes ? parent.ucl_lanes : ~0u}};
    const unsigned lanes = warp.ucl_members(warp.thread_rank() / width * width, width);
    return {{lanes}, parent.thread_rank() / width, (parent.size() + width - 1) / width};
}
template <unsigned Size, class Parent> inline thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    return thread_block_tile<Size, Parent>(tiled_partition(parent, Size));
}
template <class T> inline coalesced_group labeled_partition(const coalesced_group &parent, T label, AT) {
    return {{__match_any_sync(parent.ucl_lanes, label, THERE)}};
}
inline coalesced_group binary_partition(const coalesced_group &parent, bool side, AT) {
    return {{__match_any_sync(parent.ucl_lanes, side, THERE)}, side, 2};
}

inline void sync(const thread_group &group, AT) { group.sync(THERE); }
inline void sync(const grid_group &grid, AT) { grid.sync(THERE); }
inline void synchronize(const thread_group &group, AT) { group.sync(THERE); }
template <class Group> inline auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> inline auto group_size(const Group &group) { return group.size(); }

#define OPERATION(name, result) template <class T> struct name { T operator()(T a, T b) const { return result; } };
OPERATION(plus, a + b) OPERATION(less, b < a ? b : a) OPERATION(greater, a < b ? b : a)
OPERATION(bit_and, a & b) OPERATION(bit_or, a | b) OPERATION(bit_xor, a ^ b)

template <class T, class F = plus<T>> inline T inclusive_scan(const coalesced_group &group, T value, F combine = {}, AT) {
    for (unsigned by = 1; by < group.size(); by *= 2) {
        const T earlier = group.shfl_up(value, by, THERE);
        if (group.thread_rank() >= by) value = combine(value, earlier);
    }
    return value;
}
template <class T, class F = plus<T>> inline T exclusive_scan(const coalesced_group &group, T value, F combine = {}, AT) {
    const T earlier = group.shfl_up(inclusive_scan(group, value, combine, THERE), 1, THERE);
    return group.thread_rank() ? earlier : T();
}
template <class T, class F> inline T reduce(const coalesced_group &group, T value, F combine, AT) {
    const unsigned count = group.size();
    if (count & (count - 1)) return group.shfl(inclusive_scan(group, value, combine, THERE), count - 1, THERE);
    for (unsigned by = count / 2; by; by /= 2) value = combine(value, group.shfl_xor(value, by, THERE));
    return value;
}

template <class T> inline void memcpy_async(const thread_group &group, T *to, const T *from, __SIZE_TYPE__ bytes) {
    for (__SIZE_TYPE__ at = group.thread_rank(); at < bytes; at += group.size()) ((char *)to)[at] = ((const char *)from)[at];
}
inline void wait(const thread_group &group, AT) { group.sync(THERE); }

}
