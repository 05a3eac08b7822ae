// Kernels whose arguments decide whether they stay in bounds.

__kernel void shift(__global float *y, __global const float *x, int by) {
    y[get_global_id(0)] = x[get_global_id(0) + by];
}

__kernel void poke(__global int *x, long at) { x[at] = 1; }

__kernel void box(__global int *x) {
    x[get_global_id(0) * get_global_id(1) * get_global_id(2)] = 1;
}

__kernel void odd(__global float *x, int form) {
    __global float *none = 0, *unset;
    if (form == 0) unset = x;
    if (form == 1) x[0] = none[3];
    if (form == 2) *unset = 1;
    if (form == 3) x[0] = ((__global float4 *)(x + 1))->x;
    if (form == 4) x[0] = vloada_half4(0, (__global half *)(x + 1)).x;
    if (form == 5) printf("%s", (__global char *)x);
    // Form 0 does nothing.
}

__kernel void gather(__global int *out, __global const int *x, int count, int stride) {
    __local int tile[4];
    event_t done[1];
    done[0] = async_work_group_strided_copy(tile, x, count, stride, 0);
    wait_group_events(1, done);
    out[get_local_id(0)] = tile[get_local_id(0)];
}

// Each item takes its own buffer across a barrier.
__kernel void either(__global int *a, __global int *b) {
    const int item = get_local_id(0);
    __global int *p = item & 1 ? a + item : b + item;
    barrier(CLK_GLOBAL_MEM_FENCE);
    *p = item;
}

__kernel void search(__global int *x, int form) {
    int at = 0;
    if (form == 0) while (x[at] == 0) at += at < 100;
    if (form == 1) for (int stride = x[100]; at < 9; at += stride) x[0] = at;
    if (form == 2) again: if (atomic_inc(x + 100) == 0) goto again;
    x[0] = at;
}

__kernel void search_together(__global int *x) {
    int at = 0;
    while (x[at] == 0) {
        barrier(CLK_LOCAL_MEM_FENCE);
        at += at < 100;
    }
    if (get_local_id(0) == 0) x[0] = at;
}

// The second block waits for the first.
__kernel void signal(volatile __global int *flag, int at) {
    if (get_group_id(0) == 0) flag[at] = 1;
    else while (!flag[0]) {}
}

// The first item's access is bad only because the last one's was.
__kernel void relay(__global int *out, __global const int *x) {
    __local int places[1024];
    const int item = get_local_id(0), last = get_local_size(0) - 1;
    places[item] = x[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    const int place = places[last - item] - 1;
    out[place] = sub_group_reduce_max(place);
}

// Its access ends a branch that has a barrier.
__kernel void sometimes(__global int *x, int waits) {
    if (waits) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        x[get_local_id(0)] = 1;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
}
