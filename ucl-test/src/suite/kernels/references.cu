// Texture and surface references, as before CUDA 12. With FUNCTOR, an operator reads one.
typedef texture<float, 2, cudaReadModeElementType> Plane;
texture<int4> cells;
static Plane plane, unused;
surface<void, 2> copy;

__device__ float at(float x, float y = 0.5f) { return tex2D(plane, x, y); }
__device__ float first() { return at(0.5f); }
__device__ int last(texture<int4> line, int plane) { return tex1Dfetch(line, plane).w; }

#ifdef FUNCTOR
struct Reader { __device__ int operator()(int i) const { return last(cells, i); } };
#define CELL(i) Reader()(i)
#else
#define CELL(i) last(cells, i)
#endif

__global__ void gather(float *out) {
    const int i = threadIdx.x;
    out[i] = at(i + 1.0f) + 100 * first() + 1000 * CELL(i);
    surf2Dwrite(out[i], copy, 4 * i, 0);
}

void bind(int4 *memory) { cudaBindTexture(0, cells, memory); }
