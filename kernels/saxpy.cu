// y = a x + y, as a whole CUDA program. ucl loads its kernel and leaves the rest out.
#include <cstdio>
#include <vector>

__global__ void saxpy(float a, const float *x, float *y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

int main() {
    std::vector<float> values = {1, 2, 3, 10, 20, 30};
    float *both;
    cudaMalloc(&both, 6 * sizeof(float));
    cudaMemcpy(both, values.data(), 6 * sizeof(float), cudaMemcpyHostToDevice);
    saxpy<<<1, 32>>>(2, both, both + 3, 3);
    cudaMemcpy(values.data(), both, 6 * sizeof(float), cudaMemcpyDeviceToHost);
    std::printf("%g %g %g\n", values[3], values[4], values[5]);
}
