// Lanes on NVIDIA's GPUs, under CUDA and OpenCL. A warp takes a block's items in order, 32 at a
// time, and holds one sub-group or several narrow ones.

//: _ucl_first_member
inline uint ucl_first_member(void) { return UCL_INDEX % 32 / $L * $L; }

//: _ucl_members
// An instruction waits only for the lanes that exist, and a constant mask costs nothing.
inline uint ucl_members(void) { return 0xffffffffu >> (32 - $L) << ucl_first_member(); }

//: ucl_sub_group_wait
inline void ucl_sub_group_wait(uint flags) {
    (void)flags;
    asm volatile("bar.warp.sync %0;" : : "r"(ucl_members()) : "memory");
}

//: ucl_sub_group_vote
inline uint ucl_sub_group_vote(uint is_set) {
    uint votes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                 : "=r"(votes) : "r"(is_set), "r"(ucl_members()));
    return (votes & ucl_members()) >> ucl_first_member();
}

//: _ucl_shfl_idx _ucl_shfl_up _ucl_shfl_down _ucl_shfl_bfly
// A lane whose source lies beyond `limit` in its segment keeps its own value.
inline uint $N(uint x, uint by, uint segment, uint limit) {
    uint got, bounds = (31 - segment) << 8 | limit;
    asm volatile("shfl.sync.$B.b32 %0, %1, %2, %3, %4;" : "=r"(got) : "r"(x), "r"(by), "r"(bounds), "r"(ucl_members()));
    return got;
}
inline ulong $N(ulong x, uint by, uint segment, uint limit) {
    uint low, high;
    asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(x));
    low = $N(low, by, segment, limit);
    high = $N(high, by, segment, limit);
    asm("mov.b64 %0, {%1, %2};" : "=l"(x) : "r"(low), "r"(high));
    return x;
}

//: _ucl_limit
inline uint ucl_limit(uint segment, uint last) {
    const uint end = ucl_sub_group_lane() | segment;
    return segment == $L - 1 || last < end ? last : end;
}

//: _ucl_route_shuffle | bits
inline $T $N($T x, uint by, uint segment, uint last) { return ucl_shfl_idx(x, by, segment, ucl_limit(segment, last)); }

//: _ucl_route_up | bits
// The instructions read only five bits of `by`.
inline $T $N($T x, uint by, uint segment, uint last) { return (void)last, ucl_shfl_up(x, by < 32 ? by : 0, segment, 0); }

//: _ucl_route_down | bits
inline $T $N($T x, uint by, uint segment, uint last) { return ucl_shfl_down(x, by < 32 ? by : 0, segment, ucl_limit(segment, last)); }

//: _ucl_route_xor | bits
inline $T $N($T x, uint by, uint segment, uint last) { return ucl_shfl_bfly(x, by <= segment ? by : 0, segment, ucl_limit(segment, last)); }

//: ucl_sub_group_masked_barrier
// These serve CUDA source, which names the lanes that take part.
inline void $N(uint mask) { asm volatile("bar.warp.sync %0;" : : "r"(mask) : "memory"); }

//: ucl_sub_group_masked_read
inline uint $N(uint x, uint source, uint mask) {
    uint got;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(got) : "r"(x), "r"(source), "r"(mask));
    return got;
}

//: ucl_sub_group_masked_vote
inline uint $N(uint is_set, uint mask) {
    uint votes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }" : "=r"(votes) : "r"(is_set), "r"(mask));
    return votes;
}

//: ucl_sub_group_active
inline uint $N(uint lanes) {
    asm volatile("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

//: ucl_device_fence
inline void $N(int flags) {
    (void)flags;
    asm volatile("membar.gl;" : : : "memory");
}
