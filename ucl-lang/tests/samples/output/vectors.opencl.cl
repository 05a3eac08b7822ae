#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { ulong at[3]; } ucl_offsets3;
#ifdef POCL_DEVICE_ADDRESS_BITS
static inline __attribute__((overloadable)) float ucl_normalize(float x) { return isnan(x) ? x : normalize(x); }
#define UCL_NORMALIZE(T, n) static inline __attribute__((overloadable)) T##n ucl_normalize(T##n x) { return normalize(x); }
UCL_NORMALIZE(float, 2) UCL_NORMALIZE(float, 3) UCL_NORMALIZE(float, 4)
#endif
#ifdef POCL_DEVICE_ADDRESS_BITS
static inline __attribute__((overloadable)) double ucl_normalize(double x) { return isnan(x) ? x : normalize(x); }
#define UCL_NORMALIZE(T, n) static inline __attribute__((overloadable)) T##n ucl_normalize(T##n x) { return normalize(x); }
UCL_NORMALIZE(double, 2) UCL_NORMALIZE(double, 3) UCL_NORMALIZE(double, 4)
#endif
#ifdef POCL_DEVICE_ADDRESS_BITS
#undef normalize
#define normalize ucl_normalize
#endif
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UCL_AS_FOR_IMAGE(query) \
    __attribute__((overloadable)) int query(__read_only image1d_buffer_t texture) { \
        return query(__builtin_astype(texture, __read_only image1d_t)); \
    }
UCL_AS_FOR_IMAGE(get_image_width)
UCL_AS_FOR_IMAGE(get_image_channel_data_type)
UCL_AS_FOR_IMAGE(get_image_channel_order)
#endif
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UCL_READ(T, name, read, arguments, ...) \
    static inline __attribute__((overloadable)) T name(__read_only __VA_ARGS__) { \
        T colour = read arguments; \
        if (get_image_channel_order(image) != CLK_RGBA) colour.w = 1; \
        return colour; \
    }
#define UCL_READS(T, name, read) \
    UCL_READ(T, name, read, (image, at), image1d_buffer_t image, int at) \
    UCL_READS_OF(T, name, read, image1d_t, ) UCL_READS_OF(T, name, read, image2d_t, 2) UCL_READS_OF(T, name, read, image3d_t, 4)
#define UCL_READS_OF(T, name, read, Image, n) \
    UCL_READ(T, name, read, (image, at), Image image, int##n at) \
    UCL_READ(T, name, read, (image, sampler, at), Image image, sampler_t sampler, int##n at) \
    UCL_READ(T, name, read, (image, sampler, at), Image image, sampler_t sampler, float##n at)
#endif
#ifdef POCL_DEVICE_ADDRESS_BITS
UCL_READS(float4, ucl_read_imagef, read_imagef)
#endif
#ifdef POCL_DEVICE_ADDRESS_BITS
#undef read_imagef
#define read_imagef ucl_read_imagef
#endif
static inline __attribute__((overloadable)) __global ulong *ucl_record(volatile __global uint *output, uint words) {
    const uint room = output[1];
    if (output[0] > room) return 0;
    const uint start = atomic_add(output, words);
    if (start + words > room) {
        atomic_min(output + 2, start);
        return 0;
    }
    __global ulong *record = (__global ulong *)(output + 4) + start;
    *record = words;
    return record + 1;
}
#define UCL_TEXT_IN(space) \
    static inline __attribute__((overloadable)) uint ucl_text_words(space const char *text) { \
        uint length = 0; \
        while (text[length]) ++length; \
        return length / 8 + 1; \
    } \
    static inline __attribute__((overloadable)) __global ulong *ucl_put_text(__global ulong *to, space const char *text) { \
        uint length = 0; \
        do ((__global char *)to)[length] = text[length]; \
        while (text[length++]); \
        return to + (length + 7) / 8; \
    }
UCL_TEXT_IN(__constant) UCL_TEXT_IN(__global) UCL_TEXT_IN(__local) UCL_TEXT_IN(__private)
static inline __attribute__((overloadable)) ulong ucl_double_bits(float x) {
    const ulong top = (ulong)(as_uint(x) >> 31) << 63;
    ulong rest = as_uint(x) & 0x7fffffff;
    if (rest == 0) return top;
    if (rest >= 0x7f800000) return top | 0x7ffUL << 52 | rest << 29;
    ulong bias = 1023 - 127;
    for (; rest < 0x800000; rest <<= 1) --bias;
    return top | ((rest << 29) + (bias << 52));
}
static int ucl_printf0(float4 ucl_value0, __global uint *ucl_output) { __constant char *ucl_format = "%f,%f,%f,%f"; __global ulong *ucl_at = ucl_record(ucl_output, 1 + ucl_text_words(ucl_format) + 4); if (!ucl_at) return -1; ucl_at = ucl_put_text(ucl_at, ucl_format); *ucl_at++ = ucl_double_bits(ucl_value0.s0); *ucl_at++ = ucl_double_bits(ucl_value0.s1); *ucl_at++ = ucl_double_bits(ucl_value0.s2); *ucl_at++ = ucl_double_bits(ucl_value0.s3); return 0; }
struct ucl_struct1_;
#line 1 "vectors.cl"
struct ucl_struct1_ { float3 at; uchar4 colour; };
__constant sampler_t nearest = (CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST);
int4 mask(float4 v) { return v > (float4)(0.0f) && v.wzyx != (float4)(1.0f); }
__kernel void k(__global float4 *x, __global struct ucl_struct1_ *dots, __global ushort *h, image2d_t image, int n, __global uint *ucl_output, ucl_offsets3 ucl_offsets) { x = (__global void *)((__global char *)x + ucl_offsets.at[0]); dots = (__global void *)((__global char *)dots + ucl_offsets.at[1]); h = (__global void *)((__global char *)h + ucl_offsets.at[2]);
    float4 v = (float4)(x[n].xy, 1.0f, 4.0f); float4 u = (float4)(1.0f, 2.0f, 3.0f, 4.0f);
    int8 e = (int8)(n);
    volatile uint2 q = (uint2)(0U);
    double2 d = convert_double2(v.xy);
    v.y += dots->at.z;
    (*x).xy = v.zw;
    v = mask(v) ? v : -u;
    e.s1357 <<= e.s0123 % (int4)(3);
    e.s7++;
    q = ~q + as_uint2(d.x);
    dots[n].colour = convert_uchar4_sat(v * (float4)(255.0f));
    dots[1].at = cross(v.xyz, normalize(u.xyz)) / (float3)(n ? v[1] : 2.0f);
    vstore_half(dot(v, u) + vload_half(n, (__global half *)h), 0, (__global half *)h);
    x[e.s1] = select(v, read_imagef(image, nearest, e.s01), !e.s4567) + (float4)((float)any(e < (int8)(0)));
    ucl_printf0(clamp(v, (float4)(0.0f), (float4)(1.0f)), ucl_output);
}
