// Makes the OpenCL C that follows it plain CUDA C++, so that a peer runs the very same kernels.
typedef unsigned uint;

#define __kernel extern "C" __global__
#define __global
#define __local __shared__
#define inline __device__ inline
#define restrict __restrict__
#define reqd_work_group_size(x, y, z) launch_bounds(x)
#define NAN __int_as_float(0x7fffffff)

#define AXIS_0 x
#define AXIS_1 y
#define get_local_id(axis) threadIdx.AXIS_##axis
#define get_local_size(axis) blockDim.AXIS_##axis
#define get_group_id(axis) blockIdx.AXIS_##axis
#define get_num_groups(axis) gridDim.AXIS_##axis
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_global_size(axis) (get_num_groups(axis) * get_local_size(axis))
#define barrier(flags) __syncthreads()
#define device_fence() __threadfence()
#define atomic_inc(counter) atomicAdd(counter, 1u)
#define atomic_add atomicAdd
#define atomic_add_float atomicAdd

#define get_max_sub_group_size() 32u
#define get_num_sub_groups() (BLOCK / 32u)
#define get_sub_group_id() (threadIdx.x / 32u)
#define get_sub_group_local_id() (threadIdx.x % 32u)

inline double sub_group_reduce_add(double x) {
#pragma unroll
    for (uint distance = 16; distance > 0; distance /= 2) x += __shfl_xor_sync(~0u, x, distance);
    return x;
}
