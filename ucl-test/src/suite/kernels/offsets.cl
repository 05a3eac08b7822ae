// Kernels for launches with a global offset.

size_t place(uint axis) { return get_global_id(axis) - get_global_offset(axis); }

// Each item gives its global id, the offset and its group id on each axis, and the dimensions.
__kernel void ids(__global ulong *out) {
    out += 10 * (place(0) + get_global_size(0) * (place(1) + get_global_size(1) * place(2)));
    for (uint axis = 0; axis < 3; ++axis) {
        out[axis] = get_global_id(axis);
        out[3 + axis] = get_global_offset(axis);
        out[6 + axis] = get_group_id(axis);
    }
    out[9] = get_work_dim();
}

__kernel void add(__global int *x, int n) {
    int i = get_global_id(0);
    if (i < n) x[i] += i;
}

__kernel void reverse(__global int *x) {
    __local int all[4];
    all[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = all[3 - get_local_id(0)];
}

__kernel void narrowed(__global long *out) {
    int i = get_global_id(0);
    out[get_global_id(0) - get_global_offset(0)] = i;
}
