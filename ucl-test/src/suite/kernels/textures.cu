// Kernels that take texture and surface objects. With TEMPLATES, they are no longer C.

#ifdef TEMPLATES
template <class T> __device__ T same(T value) { return value; }
#else
#define same(value) value
#endif
#define I same(threadIdx.x)

__global__ void fetch(cudaTextureObject_t reals, cudaTextureObject_t pairs, float *out) {
    const int4 pair = tex1Dfetch<int4>(pairs, I / 2);
    out[2 * I] = tex1Dfetch<float>(reals, 2 - (int)I);
    out[2 * I + 1] = I % 2 ? pair.w : pair.x;
}

__device__ float in_plane(cudaTextureObject_t plane, float4 at) { return tex2D<float>(plane, at.x, at.y); }

__global__ void sample(cudaTextureObject_t line, cudaTextureObject_t plane, cudaTextureObject_t volume, const float4 *at, float4 *out) {
    const float4 p = at[I];
    out[I] = make_float4(tex1D<float>(line, p.x), in_plane(plane, p), tex3D<float>(volume, p.x, p.y, p.z), 0);
}

__global__ void copy(cudaTextureObject_t from, cudaSurfaceObject_t to) {
    float4 texel = tex2D<float4>(from, I, threadIdx.y);
    texel.w += 1;
    surf2Dwrite(texel, to, I * sizeof texel, threadIdx.y);
}

// Adds to the second byte of each texel of the last slice, and reads around the volume.
__global__ void poke(cudaSurfaceObject_t volume, unsigned *out) {
    uchar4 bytes;
    surf3Dread(&bytes, volume, 4 * I, 0, 1);
    surf3Dwrite((unsigned char)(bytes.x + bytes.y), volume, 4 * I + 1, 0, 1);
    surf3Dwrite(9u, volume, 4 * I, 0, 2, cudaBoundaryModeZero);
    out[2 * I] = surf3Dread<unsigned>(volume, 4 * I, 5, -1, cudaBoundaryModeClamp);
    out[2 * I + 1] = surf3Dread<unsigned>(volume, 4 * I, 1, 0, cudaBoundaryModeZero);
}

__global__ void level(cudaTextureObject_t plane, int *out) { *out = tex2DLod<short>(plane, I + 1, 0, 0); }

#ifdef TEMPLATES
__global__ void layer(cudaTextureObject_t planes, float *out) { *out = tex2DLayered<float>(planes, 0, 0, 0); }
#endif
