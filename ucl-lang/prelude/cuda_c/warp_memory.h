// Warps whose lanes meet in local memory, where each has a word that is zero between calls.
// src/passes/warps.rs makes `ucl_warp_barrier` one of the block, which lanes in another branch pass idly.

//: __syncwarp
void $N(uint mask = 0xffffffff) { ucl_warp_barrier(0); }

//: __ucl_read_word
uint $N(uint mask, uint word, uint source) {
    const uint rank = __ucl_rank(), from = rank / 32 * 32 + source;
    ucl_lanes[rank] = word;
    ucl_warp_barrier(0);
    word = from < __ucl_items() ? ucl_lanes[from] : 0;
    ucl_warp_barrier(0);
    ucl_lanes[rank] = 0;
    return word;
}

//: __ballot_sync
uint $N(uint mask, int is_set) {
    const uint rank = __ucl_rank(), first = rank / 32 * 32;
    ucl_warp_barrier(0);
    if (is_set) atomic_or(&ucl_lanes[first], 1u << rank % 32);
    ucl_warp_barrier(0);
    const uint votes = ucl_lanes[first];
    ucl_warp_barrier(0);
    ucl_lanes[first] = 0;
    ucl_warp_barrier(0);
    return votes & mask;
}

//: __activemask
uint $N() { return __ballot_sync(0xffffffff, 1); }

//: __threadfence __threadfence_system
void $N() { __threadfence_block(); }
