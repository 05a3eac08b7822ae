// Geryon's dialect as macros, for a kernel file that is compiled as CUDA C++.
#ifndef UCL_NV_KERNEL_H
#define UCL_NV_KERNEL_H

#define __kernel extern "C" __global__
#define __global
#define __local __shared__
#define ucl_inline static __inline__ __device__
#define atom_add atomicAdd
#define mul24 __mul24
#define MEM_THREADS 32

#define THREAD_ID_X threadIdx.x
#define THREAD_ID_Y threadIdx.y
#define BLOCK_ID_X blockIdx.x
#define BLOCK_ID_Y blockIdx.y
#define BLOCK_SIZE_X blockDim.x
#define BLOCK_SIZE_Y blockDim.y
#define GLOBAL_ID_X (BLOCK_ID_X * BLOCK_SIZE_X + THREAD_ID_X)
#define GLOBAL_ID_Y (BLOCK_ID_Y * BLOCK_SIZE_Y + THREAD_ID_Y)
#define GLOBAL_SIZE_X (gridDim.x * BLOCK_SIZE_X)
#define GLOBAL_SIZE_Y (gridDim.y * BLOCK_SIZE_Y)

#endif
