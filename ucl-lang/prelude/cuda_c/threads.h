// What CUDA's threads do together: barriers, atomics, warps and cooperative groups.

//: __syncthreads
void $N() { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

//: __syncthreads_count
// The first barrier keeps the last call's count until all have read it.
int $N(int is_set) {
    __shared__ int count;
    __syncthreads();
    count = 0;
    __syncthreads();
    if (is_set) atomic_inc(&count);
    __syncthreads();
    return count;
}

//: __syncthreads_or
int $N(int is_set) { return __syncthreads_count(is_set) != 0; }

//: __syncthreads_and
int $N(int is_set) { return __syncthreads_count(!is_set) == 0; }

//: __threadfence_block
void $N() { mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

//: atomicAdd=add atomicAdd_block=add atomicAdd_system=add | double float ulong uint int
//: atomicExch=xchg atomicExch_block=xchg atomicExch_system=xchg | float ulong uint int
//: atomicSub=sub atomicSub_block=sub atomicSub_system=sub | uint int
//: atomicMin=min atomicMin_block=min atomicMin_system=min atomicMax=max atomicMax_block=max atomicMax_system=max | ulong long uint int
//: atomicAnd=and atomicAnd_block=and atomicAnd_system=and atomicOr=or atomicOr_block=or atomicOr_system=or | ulong long uint int
//: atomicXor=xor atomicXor_block=xor atomicXor_system=xor | ulong long uint int
$T $N($T *to, $T value) { return atomic_$B(to, value); }

//: atomicCAS atomicCAS_block atomicCAS_system | ulong uint int
$T $N($T *to, $T expected, $T value) { return atomic_cmpxchg(to, expected, value); }

//: atomicInc atomicInc_block atomicInc_system
uint $N(uint *to, uint last) {
    if (last == 0xffffffff) return atomic_inc(to);
    uint old, seen = 0;
    do seen = atomic_cmpxchg(to, old = seen, seen >= last ? 0 : seen + 1);
    while (seen != old);
    return old;
}

//: atomicDec atomicDec_block atomicDec_system
uint $N(uint *to, uint last) {
    uint old, seen = 0;
    do seen = atomic_cmpxchg(to, old = seen, seen == 0 || seen > last ? last : seen - 1);
    while (seen != old);
    return old;
}

//: __ucl_rank
uint $N() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

//: __ucl_items
uint $N() { return blockDim.x * blockDim.y * blockDim.z; }

//: __ucl_read | float uint int
// The value that the lane `source` has.
$T $N(uint mask, $T value, uint source) { return as_$T(__ucl_read_word(mask, as_uint(value), source)); }

//: __ucl_read | double ulong long
$T $N(uint mask, $T value, uint source) {
    const ulong high = __ucl_read_word(mask, as_ulong(value) >> 32, source);
    return as_$T(high << 32 | __ucl_read_word(mask, as_ulong(value), source));
}

//: __shfl_sync | double float ulong long uint int
$T $N(uint mask, $T value, int source, int width = 32) {
    const uint segment = width - 1;
    return __ucl_read(mask, value, (__ucl_rank() % 32 & ~segment) | (source & segment));
}

//: __shfl_up_sync | double float ulong long uint int
$T $N(uint mask, $T value, uint by, int width = 32) {
    const uint lane = __ucl_rank() % 32;
    return __ucl_read(mask, value, by % 32 <= (lane & (width - 1)) ? lane - by % 32 : lane);
}

//: __shfl_down_sync=+ __shfl_xor_sync=^ | double float ulong long uint int
$T $N(uint mask, $T value, uint by, int width = 32) {
    const uint lane = __ucl_rank() % 32, source = lane $B by % 32;
    return __ucl_read(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

//: __shfl=__shfl_sync __shfl_up=__shfl_up_sync __shfl_down=__shfl_down_sync __shfl_xor=__shfl_xor_sync | double float ulong long uint int
$T $N($T value, int by, int width = 32) { return $B(__activemask(), value, by, width); }

//: __any_sync
int $N(uint mask, int is_set) { return __ballot_sync(mask, is_set) != 0; }

//: __all_sync
int $N(uint mask, int is_set) { return __ballot_sync(mask, !is_set) == 0; }

//: __uni_sync
int $N(uint mask, int is_set) { return __all_sync(mask, is_set) | __all_sync(mask, !is_set); }

//: __any=__any_sync __all=__all_sync | int
//: __ballot=__ballot_sync | uint
$T $N(int is_set) { return $B(__activemask(), is_set); }

//: __match_any_sync=uint | float uint int
//: __match_any_sync=ulong | double ulong long
uint $N(uint mask, $T value) {
    uint same = 0;
    for (uint lane = 0; lane < 32; ++lane) same |= (uint)(__ucl_read(mask, as_$B(value), lane) == as_$B(value)) << lane;
    return same & __ballot_sync(mask, 1);
}

//: __reduce_add_sync=total+other __reduce_min_sync=min(total,other) __reduce_max_sync=max(total,other) | uint int
//: __reduce_and_sync=total&other __reduce_or_sync=total|other __reduce_xor_sync=total^other | uint
$T $N(uint mask, $T value) {
    const uint others = __ballot_sync(mask, 1) & ~(1u << __ucl_rank() % 32);
    $T total = value;
    for (uint lane = 0; lane < 32; ++lane) {
        const $T other = __ucl_read(mask, value, lane);
        if (others >> lane & 1) total = $B;
    }
    return total;
}

//: this_thread_block=thread_block this_grid=grid_group
$B $N() { const $B group = {0}; return group; }

//: sync __ucl_group_sync
void $N(thread_block block) { __syncthreads(); }

//: __ucl_group_thread_rank=__ucl_rank __ucl_group_size=__ucl_items __ucl_group_num_threads=__ucl_items
uint $N(thread_block block) { return $B(); }

//: __ucl_group_thread_index=threadIdx __ucl_group_group_index=blockIdx __ucl_group_group_dim=blockDim __ucl_group_dim_threads=blockDim
dim3 $N(thread_block block) { const dim3 place = {$B.x, $B.y, $B.z}; return place; }

//: __ucl_group_thread_rank
ulong $N(grid_group grid) { return (blockIdx.x + gridDim.x * (blockIdx.y + (ulong)gridDim.y * blockIdx.z)) * __ucl_items() + __ucl_rank(); }

//: __ucl_group_size __ucl_group_num_threads
ulong $N(grid_group grid) { return (ulong)gridDim.x * gridDim.y * gridDim.z * __ucl_items(); }
