// Stand-ins for what NVIDIA's OpenCL driver gets wrong, in OpenCL C.
// They work as those of opencl_repairs.h do.

//: !ucl_fma | real
// With a pragma, this compiler would fuse across statements too.
#define UCL_FMA(T, n) inline T##n ucl_fma(T##n a, T##n b, T##n c) { return fma(a, b, c); }
UCL_WIDTHS(UCL_FMA, $T)

//: !ucl_device_fence
// The driver's `mem_fence` reaches only the block.
inline void ucl_device_fence(uint flags) {
    (void)flags;
    asm volatile("membar.gl;" : : : "memory");
}

//: !ucl_clock
inline long ucl_clock(void) {
    long ticks;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(ticks));
    return ticks;
}

//: _UCL_STOPS
// See checks.h.
#define UCL_STOPS 1

//: !get_global_size | | take_over
// The driver multiplies in `int`.
inline size_t ucl_get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }

//: !smoothstep | | take_over
// The driver's computes a `double` in `float`.
#define UCL_SMOOTHSTEP(Edge, T) \
    inline T ucl_smoothstep(Edge start, Edge end, T x) { \
        T t = clamp((x - start) / (end - start), (T)0, (T)1); \
        return t * t * ((T)3 - (T)2 * t); \
    }
#define UCL_BOTH_EDGES(T, n) UCL_SMOOTHSTEP(T, T##n) UCL_SMOOTHSTEP(T##n, T##n)
#define UCL_SMOOTHSTEPS(T) \
    UCL_SMOOTHSTEP(T, T) UCL_BOTH_EDGES(T, 2) UCL_BOTH_EDGES(T, 3) \
    UCL_BOTH_EDGES(T, 4) UCL_BOTH_EDGES(T, 8) UCL_BOTH_EDGES(T, 16)
UCL_SMOOTHSTEPS(float) UCL_SMOOTHSTEPS(double)
