// The macros of NVIDIA's compilers and of the standard headers, beyond those of standard.cuh.
// They are read a line at a time, and only when a source names one.
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __NVCC__ 1
#define __cplusplus 201703L
#define __STDC__ 1
#define __LP64__ 1
#define __linux__ 1
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
#define CUDART_VERSION 12000
#define CUDA_VERSION 12000
#define _Bool bool
#define and &&
#define or ||
#define not !

// What these mean depends on the compiler.
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __forceinline__ __forceinline__
#define NULL NULL
#define INFINITY INFINITY
#define NAN NAN
#define HUGE_VAL HUGE_VAL
#define HUGE_VALF HUGE_VALF
#define assert assert
#define offsetof offsetof

#define RAND_MAX INT_MAX
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_MAX_NORMAL_F FLT_MAX
#define CUDART_MIN_DENORM_F 0x1p-149f
#define CUDART_ZERO_F 0.0f
#define CUDART_ONE_F 1.0f
#define CUDART_PI_F 3.141592654f
#define CUDART_PIO2_F 1.570796327f
#define CUDART_PIO4_F 0.785398163f
#define CUDART_SQRT_TWO_F 1.414213562f
#define CUDART_SQRT_HALF_F 0.707106781f
#define CUDART_L2E_F 1.442695041f
#define CUDART_LN2_F 0.693147181f
#define CUDART_INF HUGE_VAL
#define CUDART_NAN ((double)NAN)
#define CUDART_PI M_PI
#define CUDART_PIO2 M_PI_2
#define CUDART_PIO4 M_PI_4
#define CUDART_SQRT_TWO M_SQRT2
#define CUDART_SQRT_HALF M_SQRT1_2
#define CUDART_L2E M_LOG2E
#define CUDART_LN2 M_LN2
#define CUDART_LNT M_LN10
#define CUDART_LGE M_LOG10E
#define CUDART_2_OVER_PI M_2_PI
#define CUDART_SQRT_2PI 2.5066282746310007
#define CUDART_SQRT_2OPI 0.7978845608028654
