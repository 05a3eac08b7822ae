#if __OPENCL_C_VERSION__ != CL_VERSION_3_0 || !defined(__opencl_c_work_group_collective_functions)
#error "the macros of OpenCL C 3.0 are missing"
#endif
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

long in_a_helper(long x) { return work_group_scan_inclusive_add(x); }
uint in_any_space(atomic_uint *p, uint more) { return atomic_fetch_add(p, more) + more; }

kernel void collectives(global const int *x, global long *all) {
    global long *out = all + 12 * get_global_linear_id();
    const int own = x[get_global_linear_id()];
    out[0] = get_local_linear_id() + 1000 * get_enqueued_local_size(1);
    out[1] = work_group_reduce_add(own);
    out[2] = work_group_reduce_min((float)own);
    out[3] = work_group_reduce_max((uint)own);
    out[4] = in_a_helper((long)own << 32);
    out[5] = work_group_scan_exclusive_add(own);
    out[6] = work_group_scan_exclusive_min(own);
    out[7] = work_group_scan_inclusive_max((float)own);
    out[8] = work_group_broadcast(own, 3, 1);
    out[9] = work_group_any(own == -50) != 0;
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_group);
    out[10] = work_group_all(own) != 0;
    out[11] = ctz(own) + 100 * ctz((uchar2)(1, own)).y;
}

typedef struct { atomic_int sum, lowest, bits, swapped; atomic_long wide; atomic_float real; atomic_uint staged; } Totals;

atomic_flag lock = ATOMIC_FLAG_INIT;
atomic_int finished = ATOMIC_VAR_INIT(0);

// The last block to finish reads what the others wrote, and one item of each block takes a lock.
kernel void atomics(global Totals *totals, global int *of_blocks, global int *results) {
    local atomic_uint staged;
    const int i = get_global_id(0);
    if (get_local_id(0) == 0) atomic_init(&staged, 0);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&staged, 2, memory_order_relaxed, memory_scope_work_group);
    atomic_fetch_sub(&totals->sum, i);
    atomic_fetch_min_explicit(&totals->lowest, 5 - i, memory_order_acq_rel);
    atomic_fetch_or(&totals->bits, 1 << i % 8);
    atomic_fetch_add(&totals->wide, 1L << 32);
    float old = atomic_load_explicit(&totals->real, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&totals->real, &old, old + 0.5f)) {}
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0) return;

    in_any_space(&totals->staged, in_any_space(&staged, 0));
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {}
    results[0] += 1;
    atomic_flag_clear_explicit(&lock, memory_order_release, memory_scope_device);

    of_blocks[get_group_id(0)] = get_group_id(0);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
    if (atomic_fetch_add_explicit(&finished, 1, memory_order_acquire) + 1 != get_num_groups(0)) return;
    for (int block = 0; block < get_num_groups(0); ++block) results[1] += of_blocks[block];
    int expected = 1;
    atomic_store(&totals->swapped, 7);
    results[2] = atomic_compare_exchange_strong(&totals->swapped, &expected, 8) + 10 * expected;
    results[3] = atomic_exchange(&totals->swapped, 9);
}
