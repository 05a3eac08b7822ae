#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define RESULTS(T, a, b, put) \
    put(0, a + b); put(1, a - b); put(2, a * b); put(3, a / b); put(4, -a); put(5, a < b ? a : b); \
    put(6, floor(a)); put(7, nextafter(a, b)); put(8, convert_##T##_rtz(wide * 0.75f)); \
    put(9, convert_##T##_rtp(wide * 0.75f)); put(10, isnormal(a) ? (T)1 : (T)2); put(11, sqrt(a))

kernel void scalars(global const half *x, global const half *y, global half *out) {
    const size_t i = get_global_id(0), n = get_global_size(0);
    const half a = x[i], b = y[i];
    const float wide = a;
#define PUT(row, value) out[row * n + i] = (value)
    RESULTS(half, a, b, PUT);
}

kernel void vectors(global const half *x, global const half *y, global half *out) {
    const size_t i = get_global_id(0), n = get_global_size(0);
    const half4 a = ((global const half4 *)x)[i], b = vload4(i, y);
    const float4 wide = convert_float4(a);
#define STORE(row, value) vstore4((value), row * n + i, out)
    RESULTS(half4, a, b, STORE);
}
