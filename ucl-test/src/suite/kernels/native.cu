// CUDA C++ as users write it.
#include <math.h>
#include <stdint.h>

typedef float real;
struct Pair { int16_t count; double weight; };

__constant__ float coefficients[3] = {1, 2, 3};
__device__ int launches;

extern "C" __global__ void saxpy(real a, const real *__restrict__ x, real *y, uint32_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

__global__ void mixed(char a, double b, short c, Pair d, float3 e, float4 f, double *out) {
    out[0] = a, out[1] = sqrt(b), out[2] = c, out[3] = d.count, out[4] = d.weight, out[5] = e.z, out[6] = f.w;
}

template <class T> __global__ void scale(T factor, T *x) { x[threadIdx.x] *= factor; }

namespace physics {
__device__ int steps = 5;

__global__ void evaluate(float *x) {
    *x = coefficients[0] + *x * (coefficients[1] + *x * coefficients[2]);
    launches += steps;
}

template <int N> __global__ void set(int *x) { *x = N; }
}

__global__ void overloaded(int *x) { *x = 1; }
__global__ void overloaded(float *x) { *x = 2; }

__global__ void __launch_bounds__(64) reverse(int *x, int stride) {
    extern __shared__ int tile[];
    tile[threadIdx.x * stride] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[(blockDim.x - 1 - threadIdx.x) * stride];
}

__global__ void fetch(cudaTextureObject_t texture, float *out) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, 2 - threadIdx.x);
}
