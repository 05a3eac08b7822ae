// The kernels of C's tests, in one program so that they take one build.

__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }

__kernel void scale(float a, __global const float *x, __global float *y) {
    y[get_global_id(0)] = x ? a * x[get_global_id(0)] : a;
}

__kernel void numbers(char a, uchar b, short c, ushort d, int e, uint f, long g, ulong h, float i,
                      double j, float4 k, __global double *out) {
    double all[] = {a, b, c, d, e, f, g, h, i, j, k.w};
    for (int at = 0; at < 11; at++) out[at] = all[at];
}

__kernel void sizes(__global int *out) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        for (int axis = 0; axis < 3; axis++) {
            out[axis] = get_global_size(axis);
            out[3 + axis] = get_local_size(axis);
        }
}

__kernel __attribute__((reqd_work_group_size(2, 1, 1))) void swap(__global int *x, __local int *pair) {
    pair[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = pair[1 - get_local_id(0)];
}

typedef struct { int id; double mass; float at[2]; } Body;

__kernel void weigh(Body extra, __global Body *bodies) {
    bodies[get_global_id(0)].mass += extra.mass * extra.at[1];
}

__kernel void look(__read_only image1d_buffer_t line, __read_only image2d_t plane, sampler_t how,
                   float x, __global float *out) {
    out[0] = read_imagef(line, 1).x;
    out[1] = read_imagef(plane, how, (float2)(x, 0.5f)).x;
}

__kernel void paint(__write_only image3d_t volume) {
    int4 at = (int4)((int)get_global_id(0), (int)get_global_id(1), (int)get_global_id(2), 0);
    write_imagei(volume, at, 100 * at.z + 10 * at.y + at.x);
}
