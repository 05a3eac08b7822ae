// The loops that run the threads of a kernel of CUDA C++. They come after the user's code.

namespace ucl_host {

template <auto kernel> struct cuda {
    UCL_HOST_INLINE static void enter(const work &w, xyz group) {
        ucl_cuda::blockDim = {unsigned(w.block.x), unsigned(w.block.y), unsigned(w.block.z)};
        ucl_cuda::gridDim = {unsigned(w.grid.x), unsigned(w.grid.y), unsigned(w.grid.z)};
        ucl_cuda::blockIdx = {unsigned(group.x), unsigned(group.y), unsigned(group.z)};
    }

    template <class... P> __attribute__((noinline)) static void far_block(const work w, xyz group, P... arguments) {
        enter(w, group);
        for (xyz at = {}; at.z < w.block.z; advance(at, w.block)) {
            ucl_cuda::threadIdx = {unsigned(at.x), unsigned(at.y), unsigned(at.z)};
            kernel(arguments...);
        }
    }

    // The loop counts `blockIdx.x * blockDim.x + threadIdx.x` itself, and the masks show that it
    // cannot wrap around. So the compiler sees that neighbours use neighbouring addresses.
    template <class... P> UCL_HOST_INLINE static void block(const work &w, xyz group, P... arguments) {
        constexpr unsigned most = (1 << 21) - 1;
        if (group.x >= most) return far_block<P...>(w, group, arguments...);
        enter(w, group);
        const unsigned width = ucl_cuda::blockDim.x = ((unsigned(w.block.x) - 1) & 1023) + 1;
        const unsigned first = (ucl_cuda::blockIdx.x = unsigned(group.x) & most) * width;
        for (unsigned z = 0; z < w.block.z; ++z)
            for (unsigned y = 0; y < w.block.y; ++y)
                for (int id = first; id < int(first) + int(width); ++id) {
                    ucl_cuda::threadIdx = {id - first, y, z};
                    kernel(arguments...);
                }
    }

    // For a kernel whose threads never wait.
    template <class... P> UCL_HOST_INLINE static void items(const work w, size first, size count, P... arguments) {
        for (xyz group = position(first, w.grid); count--; advance(group, w.grid)) block<P...>(w, group, arguments...);
    }

    // The same on one fiber, which a failed `assert` can leave.
    template <class... P> UCL_HOST_INLINE static void lone(const work w, const ucl_host::fiber *self, P... arguments) {
        for (;; self->wait(self, nullptr, 0)) {
            ucl_cuda::ucl_self = self;
            block<P...>(w, *self->group, arguments...);
        }
    }

    // One thread of block after block.
    template <class... P> UCL_HOST_INLINE static void fiber(const work &w, const ucl_host::fiber *self, P... arguments) {
        for (;; self->wait(self, nullptr, 0)) {
            enter(w, *self->group);
            ucl_cuda::ucl_self = self;
            ucl_cuda::threadIdx = {unsigned(self->local.x), unsigned(self->local.y), unsigned(self->local.z)};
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
__attribute__((weak, visibility("hidden"))) void *__dso_handle = &__dso_handle;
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
