kernel void split(global int *x)
{
    if (get_local_id(0) < 2)
        barrier(CLK_LOCAL_MEM_FENCE);
    else
        barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void leave(global int *x)
{
    local int shared[8];
    size_t item = get_local_id(0);
    if (item >= 3)
        return;
    shared[item] = item;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[item] = shared[2 - item];
}

// Keeps a large array and a float alive across a barrier, in a block of any shape.
kernel void mirror(global float *x, local float *shared)
{
    size_t items = get_local_size(0) * get_local_size(1);
    size_t item = get_local_id(1) * get_local_size(0) + get_local_id(0);
    global float *own = x + get_group_id(0) * items + item;
    volatile char deep[100000];
    deep[item] = deep[99999 - item] = item % 100;
    float half_of_own = *own / 2;
    shared[item] = *own;
    barrier(CLK_LOCAL_MEM_FENCE);
    *own = shared[items - 1 - item] + half_of_own + (deep[item] - deep[99999 - item]);
}

kernel void divide(global int *x, global ulong *y, global uchar *z)
{
    x[0] = x[1] / x[0] + x[1] % x[0];
    x[1] = x[1] / x[2];
    x[2] = x[3] / x[2];
    x[3] = x[3] % x[4];
    y[0] = y[1] / y[0] + (long)y[1] % (long)y[0];
    z[0] = z[1] / z[0];
}

kernel void sides(global int *x, int width, uint height)
{
    int column = get_global_id(0), row = get_global_id(1);
    global int *own = x + row * get_global_size(0) + column;
    *own += column < width && row < height ? 100 : 0;
    if (column < width && row < height)
        *own += 1;
    else
        *own += 2;
    column += 3;
    if (column < width)
        *own += 10;
}
