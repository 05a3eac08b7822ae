// What kernels know about their work-item. It comes before the user's code and, like the other
// headers here, includes nothing: system headers would take most of a build's time.

// A debugger steps over these, and they cost no call even without optimisation.
#define UCL_HOST_INLINE inline __attribute__((always_inline, artificial))

namespace ucl_host {

using size = __SIZE_TYPE__;

// Members, not an array, so that they stay in registers.
struct xyz {
    size x, y, z;

    UCL_HOST_INLINE size at(unsigned d, size beyond) const {
        return d == 0 ? x : d == 1 ? y : d == 2 ? z : beyond;
    }
};

struct stop {
    const char *file;
    int line;
};

// Two items that should wait at one place. `Parting` in parting.rs has the same layout.
struct parting {
    xyz group;
    __PTRDIFF_TYPE__ items[2];
    stop stops[2];
    bool is_in_sub_group;
};

// One thread's share of a launch. `Work` in abi.rs has the same layout.
struct work {
    void *const *arguments;
    char *local_memory;
    size dimensions;
    xyz grid, block;
    ucl_host::parting *parting;
    xyz offset;
};

// What a thread of CUDA C++ waits for. `Meeting` in abi.rs has the same layout.
struct meeting {
    unsigned lanes, order;
    unsigned long long given;
    const char *failure;
};

// An item that can wait at a barrier. `Fiber` in abi.rs starts with these members.
struct fiber {
    void (*wait)(const fiber *self, const char *file, int line);
    const xyz *group;
    xyz local;
    mutable size sub_group;
    void (*watch)(const fiber *self, unsigned number, size, size, size, size);
    mutable bool has_holes;
    mutable ucl_host::meeting meeting;
    const unsigned long long *taken;
};

}  // namespace ucl_host

struct ucl_item {
    using size = ucl_host::size;

    ucl_host::xyz grid, block, group, local, global;
    unsigned dimensions;
    char *memory;
    const ucl_host::fiber *fiber;
    ucl_host::parting *parting;

    UCL_HOST_INLINE unsigned work_dim() const { return dimensions; }
    UCL_HOST_INLINE size global_size(unsigned d) const { return grid.at(d, 1) * block.at(d, 1); }
    UCL_HOST_INLINE size global_id(unsigned d) const { return global.at(d, 0); }
    UCL_HOST_INLINE size global_offset(unsigned d) const { return global_id(d) - group_id(d) * local_size(d) - local_id(d); }
    UCL_HOST_INLINE size local_size(unsigned d) const { return block.at(d, 1); }
    UCL_HOST_INLINE size local_id(unsigned d) const { return local.at(d, 0); }
    UCL_HOST_INLINE size num_groups(unsigned d) const { return grid.at(d, 1); }
    UCL_HOST_INLINE size group_id(unsigned d) const { return group.at(d, 0); }

    UCL_HOST_INLINE char *local_memory() const {
        return static_cast<char *>(__builtin_assume_aligned(memory, 128));
    }

    // The first item of another row of the block.
    UCL_HOST_INLINE ucl_item in_row(size y, size z) const {
        ucl_host::xyz ids = {global.x - local.x, global.y - local.y + y, global.z - local.z + z};
        return {grid, block, group, {0, y, z}, ids, dimensions, memory, fiber, parting};
    }

    // Another item of the row that this one starts.
    UCL_HOST_INLINE ucl_item along_row(size x) const {
        ucl_host::xyz ids = {global.x + x, global.y, global.z};
        return {grid, block, group, {x, local.y, local.z}, ids, dimensions, memory, fiber, parting};
    }

    UCL_HOST_INLINE void barrier(const char *file, int line) const {
        fiber->wait(fiber, file, line);
    }

    UCL_HOST_INLINE void sub_group_barrier(const char *file, int line, size width) const {
        fiber->sub_group = width;
        barrier(file, line);
        fiber->sub_group = 0;
    }
};
