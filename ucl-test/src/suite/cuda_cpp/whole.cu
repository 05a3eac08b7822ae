// A program as nvcc takes it, whose host code has the same names as its kernel's variables.
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>
#include <sys/time.h>
#include <cuda_runtime.h>
#include "helper_timer.h"

using namespace std;
#define CHECK(call) do { if ((call) != cudaSuccess) wcerr << L## #call, exit(1); } while (0)

const int SHIFT = 100;
int n = 1 << 20;
FILE *line;
vector<float> sum(3);
static const char *usage = R"(usage: "whole" {
    )";

struct Scale {
    float by;
    void print() const { cout << by << endl; }
};

__device__ float scaled(Scale scale, float x) { return scale.by * x * sqrt(1) * fmin(1.0f, 2.0); }
float scaled(const string &text) { return stof(text); }

__global__ void shift(Scale scale, float *x, uint n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, line = __LINE__;
    float sum = SHIFT + line;
#pragma unroll 2
    for (int turn = 0; turn < 2; ++turn) sum += i < n ? scaled(scale, x[i]) : 0;
    if (i < n) x[i] = sum;
#ifdef BROKEN
    x[0] = absent;
#endif
}

#ifdef TEMPLATE
template <class T> __global__ void clear(T *x) { x[threadIdx.x] = 0; }
template __global__ void clear<float>(float *);
#endif

template <class T> void launch(T *x) { shift<<<(n + 255) / 256, 256>>>(Scale{2}, x, n); }

template void launch<float>(float *);

int main(int count, char **words) {
    float *x;
    CHECK(cudaMalloc(&x, 1'024 * sizeof(float)));
    try { launch(x); } catch (...) { cerr << usage << '\''; }
    return 0;
}
