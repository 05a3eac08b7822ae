// cuRAND's generators, which CUDA takes from the toolkit.
#include <curand_kernel.h>

#define PUT(value) *out++ = (value)
#define DRAW(state) \
    curand_init(0x123456789abcdefULL, 1000003ULL * (threadIdx.x + 1) << 20, 0x500000007ULL, &state); \
    PUT(sizeof state), PUT(curand(&state)), PUT(curand_uniform(&state)), PUT(curand_uniform_double(&state)); \
    skipahead(1001ULL, &state), skipahead_sequence(3ULL, &state), PUT(curand(&state)); \
    PUT(curand_normal_double(&state)), PUT(curand_normal_double(&state)), PUT(curand_log_normal_double(&state, 1.0, 0.5)); \
    PUT(curand_normal(&state)), PUT(curand_log_normal(&state, 1.0f, 0.5f)), PUT(curand_normal2(&state).y)

__global__ void draw(double *out, curandState *kept) {
    curandStatePhilox4_32_10_t counted;
    DRAW(kept[threadIdx.x]);
    DRAW(counted);
    PUT(curand4(&counted).z), PUT(curand_uniform4(&counted).w), PUT(curand_uniform2_double(&counted).y), PUT(curand_normal4(&counted).z);
}
