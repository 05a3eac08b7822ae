// The loops that run a kernel's items, from which each kernel's entry point is made.

namespace ucl_host {

template <class T> UCL_HOST_INLINE T argument(const void *from) {
    alignas(T) char aligned[sizeof(T)];
    __builtin_memcpy(aligned, from, sizeof(T));
    return *reinterpret_cast<T *>(aligned);
}

UCL_HOST_INLINE ucl_item item_at(const work &w, xyz group, xyz local, const fiber *self) {
    xyz global = {w.offset.x + group.x * w.block.x + local.x, w.offset.y + group.y * w.block.y + local.y,
                  w.offset.z + group.z * w.block.z + local.z};
    return {w.grid, w.block, group, local, global, unsigned(w.dimensions), w.local_memory, self, w.parting};
}

UCL_HOST_INLINE xyz position(size index, xyz extent) {
    return {index % extent.x, index / extent.x % extent.y, index / extent.x / extent.y};
}

UCL_HOST_INLINE void advance(xyz &at, xyz extent) {
    if (++at.x < extent.x) return;
    at.x = 0;
    if (++at.y < extent.y) return;
    at.y = 0;
    ++at.z;
}

// What comes with a kernel that runs whole blocks. `Terms` in kernel.rs has the same layout.
struct terms {
    unsigned long long buffer_limit, block_limit;
    bool has_barrier;
};

// The usual way: `kernel` runs all of its item's block.
template <auto kernel, class... P>
UCL_HOST_INLINE void whole_blocks(const work w, size first, size count, P... arguments) {
    for (xyz group = position(first, w.grid); count--; advance(group, w.grid))
        kernel(item_at(w, group, {}, nullptr), arguments...);
}

// One item after another.
template <auto kernel, class... P>
UCL_HOST_INLINE void items_of_blocks(const work w, size first, size count, P... arguments) {
    for (xyz group = position(first, w.grid); count--; advance(group, w.grid))
        for (xyz at = {}; at.z < w.block.z; advance(at, w.block))
            kernel(item_at(w, group, at, nullptr), arguments...);
}

// One item of block after block. Waiting with no file says that it has returned.
template <auto kernel, class... P>
UCL_HOST_INLINE void item_of_blocks(const work &w, const fiber *self, P... arguments) {
    for (;;) {
        kernel(item_at(w, *self->group, self->local, self), arguments...);
        self->wait(self, nullptr, 0);
    }
}

// Learns a kernel's parameter types, to unpack the arguments at `index...`.
template <auto kernel, int... index> struct entry;

template <class... P, void (*kernel)(const ucl_item &, P...), int... index>
struct entry<kernel, index...> {
    UCL_HOST_INLINE static void blocks(const work *w, size first, size count) {
        whole_blocks<kernel>(*w, first, count, argument<P>(w->arguments[index])...);
    }

    UCL_HOST_INLINE static void items(const work *w, size first, size count) {
        items_of_blocks<kernel>(*w, first, count, argument<P>(w->arguments[index])...);
    }

    UCL_HOST_INLINE static void item(const work *w, const fiber *self) {
        item_of_blocks<kernel>(*w, self, argument<P>(w->arguments[index])...);
    }
};

}  // namespace ucl_host

#ifdef _WIN32
#define UCL_HOST_EXPORT extern "C" __declspec(dllexport)
#else
#define UCL_HOST_EXPORT extern "C" __attribute__((visibility("default")))
#endif

// `form` is `blocks` or `items`. `hint` is an attribute, or nothing.
#define UCL_HOST_LOOP(form, hint, name, ...)                                                     \
    UCL_HOST_EXPORT __attribute__((hint)) void ucl_##form##_##name(                              \
        const ucl_host::work *w, ucl_host::size first, ucl_host::size count) {                   \
        ucl_host::entry<__VA_ARGS__>::form(w, first, count);                                     \
    }

#define UCL_HOST_FIBER(hint, name, ...)                                                          \
    UCL_HOST_EXPORT __attribute__((hint)) void ucl_fiber_##name(const ucl_host::work *w,         \
                                                                const ucl_host::fiber *self) {   \
        ucl_host::entry<__VA_ARGS__>::item(w, self);                                             \
    }
