// The loops that run the threads of a kernel of CUDA C++. They come after the user's code.

namespace ucl_host {

// Whether an argument leads to this thread's own copy of a buffer. See sums.rs.
template <class T> UCL_HOST_INLINE bool is_copy(const T &) { return false; }
template <class T> UCL_HOST_INLINE bool is_copy(T *address) { return size(address) & 1; }

// The last two are those of `CppKernel`.
template <auto kernel, bool has_guards = false, unsigned long long sums = 0> struct cuda {
    UCL_HOST_INLINE static void enter(const work &w, xyz group) {
        ucl_cuda::blockDim = {unsigned(w.block.x), unsigned(w.block.y), unsigned(w.block.z)};
        ucl_cuda::gridDim = {unsigned(w.grid.x), unsigned(w.grid.y), unsigned(w.grid.z)};
        ucl_cuda::blockIdx = {unsigned(group.x), unsigned(group.y), unsigned(group.z)};
        ucl_cuda::ucl_pass = ucl_cuda::ucl_any, ucl_cuda::ucl_has_copies = false;
    }

    template <class... P> __attribute__((noinline)) static void any_block(const work w, xyz group, P... arguments) {
        enter(w, group);
        for (xyz at = {}; at.z < w.block.z; advance(at, w.block)) {
            ucl_cuda::threadIdx = {unsigned(at.x), unsigned(at.y), unsigned(at.z)};
            kernel(arguments...);
        }
    }

    // The loops count `blockIdx.x * blockDim.x + threadIdx.x` itself, and the masks show that it
    // cannot wrap around. So the compiler sees that neighbours use neighbouring addresses.
    static constexpr unsigned most = (1 << 21) - 1;
    struct row {
        int first, end;
        unsigned y = 0, z = 0;

        UCL_HOST_INLINE row(const work &w, xyz group) {
            enter(w, group);
            const unsigned width = ucl_cuda::blockDim.x = ((unsigned(w.block.x) - 1) & 1023) + 1;
            first = (ucl_cuda::blockIdx.x = unsigned(group.x) & most) * width, end = first + int(width);
        }

        // Gives how many of these threads take the usual branches, if the pass tests that.
        template <auto pass, class... P> UCL_HOST_INLINE int run(int from, int to, P... arguments) const {
            int usual = 0;
            for (int id = from; id < to; ++id) {
                ucl_cuda::threadIdx = {unsigned(id) - unsigned(first), y, z};
                ucl_cuda::ucl_pass = pass, ucl_cuda::ucl_is_usual = false, ucl_cuda::ucl_has_copies = sums;
                kernel(arguments...);
                usual += ucl_cuda::ucl_is_usual;
            }
            return usual;
        }
    };

    template <class... P> UCL_HOST_INLINE static void block(const work &w, xyz group, P... arguments) {
        // An atomic addition would slow down even the loops that never reach it.
        unsigned long long bit = 1, copies = 0;
        ((copies |= is_copy(arguments) ? bit : 0, bit <<= 1), ...);
        if (group.x >= most || sums & ~copies) return any_block<P...>(w, group, arguments...);
        const unsigned height = w.block.y, depth = w.block.z;
        for (row at(w, group); at.z < depth; ++at.y == height ? at.y = 0, ++at.z : 0) {
            if constexpr (has_guards) {
                // The usual threads mostly are all of a row, or else one run in it.
                int from = at.first, count = at.template run<ucl_cuda::ucl_test>(from, at.end, arguments...);
                if (__builtin_expect(count < at.end - from, false)) {
                    while (count && !at.template run<ucl_cuda::ucl_test>(from, from + 1, arguments...)) ++from;
                    if (at.template run<ucl_cuda::ucl_test>(from, from + count, arguments...) < count) count = 0;
                    _Pragma("GCC unroll 1") for (int side = 0; side < 2; ++side)
                        at.template run<ucl_cuda::ucl_any>(side ? from + count : at.first, side ? at.end : from, arguments...);
                }
                at.template run<ucl_cuda::ucl_usual>(from, from + count, arguments...);
            } else {
                at.template run<ucl_cuda::ucl_any>(at.first, at.end, arguments...);
            }
        }
    }

    // Blocks on one fiber, which a failed `assert` can leave.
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

// For a kernel whose threads never wait. With a loop more around a block's, GCC would keep the values
// of the innermost one in memory.
#define UCL_CUDA_LOOP(has_guards, sums, hint, name, kernel)                                      \
    template <class... P> __attribute__((noinline, hint))                                        \
    static void ucl_block_##name(const ucl_host::work &w, ucl_host::xyz group, P... all) {       \
        ucl_host::cuda<kernel, has_guards, sums>::block(w, group, all...);                       \
    }                                                                                            \
    UCL_HOST_EXPORT void ucl_items_##name(const ucl_host::work *w, ucl_host::size first, ucl_host::size count) { \
        ucl_host::unpack(kernel, w, [&](auto... all) {                                           \
            for (auto group = position(first, w->grid); count--; advance(group, w->grid)) ucl_block_##name(*w, group, all...); \
        });                                                                                      \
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
