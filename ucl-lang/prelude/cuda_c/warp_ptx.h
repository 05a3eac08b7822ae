// The warps of NVIDIA's OpenCL, through the instructions in ../builtins/sub_group_ptx.h.

//: __syncwarp
void $N(uint mask = 0xffffffff) { ucl_sub_group_masked_barrier(mask); }

//: __ucl_read_word
uint $N(uint mask, uint word, uint source) { const uint read = ucl_sub_group_masked_read(word, source, mask); return read; }

//: __ballot_sync
uint $N(uint mask, int is_set) { const uint votes = ucl_sub_group_masked_vote((uint)is_set, mask); return votes; }

//: __activemask
uint $N() { const uint active = ucl_sub_group_active(0u); return active; }

//: __threadfence __threadfence_system
void $N() { ucl_device_fence(0); }
