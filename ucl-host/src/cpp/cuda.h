// The loops that run the threads of a kernel of CUDA C++. They come after the user's code.

namespace ucl_host {

template <auto kernel> struct cuda {
    // With these masks, the compiler sees that `blockIdx.x * blockDim.x + threadIdx.x` cannot wrap
    // around, and so that neighbours use neighbouring addresses.
    template <unsigned width_mask, unsigned group_mask, class... P>
    UCL_HOST_INLINE static void block(const work &w, xyz group, P... arguments) {
        const unsigned width = ((unsigned(w.block.x) - 1) & width_mask) + 1;
        ucl_cuda::blockDim = {width, unsigned(w.block.y), unsigned(w.block.z)};
        ucl_cuda::gridDim = {unsigned(w.grid.x), unsigned(w.grid.y), unsigned(w.grid.z)};
        ucl_cuda::blockIdx = {unsigned(group.x) & group_mask, unsigned(group.y), unsigned(group.z)};
        for (unsigned z = 0; z < w.block.z; ++z)
            for (unsigned y = 0; y < w.block.y; ++y)
                for (unsigned x = 0; x < width; ++x) {
                    ucl_cuda::threadIdx = {x, y, z};
                    kernel(arguments...);
                }
    }

    template <class... P> __attribute__((noinline)) static void far_block(const work w, xyz group, P... arguments) {
        block<~0u, ~0u, P...>(w, group, arguments...);
    }

    // For a kernel whose threads never wait.
    template <class... P> UCL_HOST_INLINE static void items(const work w, size first, size count, P... arguments) {
        for (xyz group = position(first, w.grid); count--; advance(group, w.grid))
            if (group.x >> 21) far_block<P...>(w, group, arguments...);
            else block<1023, (1 << 21) - 1, P...>(w, group, arguments...);
    }

    // The same on one fiber, which a failed `assert` can leave.
    template <class... P> UCL_HOST_INLINE static void lone(const work w, const ucl_host::fiber *self, P... arguments) {
        for (;; self->wait(self, nullptr, 0)) {
            ucl_cuda::ucl_self = self;
            block<1023, ~0u, P...>(w, *self->group, arguments...);
        }
    }

    // One thread of block after block.
    template <class... P> UCL_HOST_INLINE static void fiber(const work &w, const ucl_host::fiber *self, P... arguments) {
        for (;; self->wait(self, nullptr, 0)) {
            const xyz group = *self->group, local = self->local;
            ucl_cuda::ucl_self = self;
            ucl_cuda::blockDim = {unsigned(w.block.x), unsigned(w.block.y), unsigned(w.block.z)};
            ucl_cuda::gridDim = {unsigned(w.grid.x), unsigned(w.grid.y), unsigned(w.grid.z)};
            ucl_cuda::blockIdx = {unsigned(group.x), unsigned(group.y), unsigned(group.z)};
            ucl_cuda::threadIdx = {unsigned(local.x), unsigned(local.y), unsigned(local.z)};
            kernel(arguments...);
        }
    }
};

// Calls `run` with the arguments of a kernel of that type.
template <int... index, class... P, class F> UCL_HOST_INLINE void unpack(void (*kernel)(P...), const work *w, F run) {
    if constexpr (sizeof...(index) < sizeof...(P)) unpack<index..., sizeof...(index)>(kernel, w, run);
    else run(argument<P>(w->arguments[index])...);
}

// `Variable` in program.rs has the same layout.
struct variable {
    const volatile void *address;
    size bytes;
    bool is_constant;
};
constexpr bool is_constant(const volatile void *) { return true; }
constexpr bool is_constant(volatile void *) { return false; }

}  // namespace ucl_host

#ifdef __ELF__
// The start files would define it, for the destructors of `__shared__` variables.
__attribute__((visibility("hidden"))) void *__dso_handle = &__dso_handle;
#endif

#define UCL_CUDA_LOOP(hint, name, kernel)                                                        \
    UCL_HOST_EXPORT __attribute__((hint)) void ucl_items_##name(                                 \
        const ucl_host::work *w, ucl_host::size first, ucl_host::size count) {                   \
        ucl_host::unpack(kernel, w, [=](auto... all) { ucl_host::cuda<kernel>::items(*w, first, count, all...); }); \
    }

// `form` is `lone` or `fiber`.
#define UCL_CUDA_FIBER(form, hint, name, kernel)                                                 \
    UCL_HOST_EXPORT __attribute__((hint)) void ucl_##form##_##name(const ucl_host::work *w,      \
                                                                   const ucl_host::fiber *self) { \
        ucl_host::unpack(kernel, w, [=](auto... all) { ucl_host::cuda<kernel>::form(*w, self, all...); }); \
    }

#define UCL_CUDA_VARIABLE(symbol, name)                                                          \
    UCL_HOST_EXPORT const ucl_host::variable symbol = {                                          \
        __builtin_addressof(name), sizeof name, ucl_host::is_constant(__builtin_addressof(name))};
