struct ucl_struct1_;
#line 1 "vectors.cl"
struct alignas(16) ucl_struct1_ { alignas(16) float3 at; alignas(4) uchar4 colour; }; static_assert(sizeof(ucl_struct1_) == 32, "unsupported layout");
static constexpr sampler_t nearest = (sampler_t)(4 | 16);
static inline int4 mask(float4 v) { return v > (float4)(0.0f) && v.get<3, 2, 1, 0>() != (float4)(1.0f); }
extern "C" __global__ void ucl_kernel_k(float4 *x, ucl_struct1_ *dots, ushort *h, image2d_t image, int n) { ucl_follow_earlier_work();
    float4 v = ucl_join<float4>(x[n].get<0, 1>(), 1.0f, 4.0f); float4 u = (float4(1.0f, 2.0f, 3.0f, 4.0f));
    int8 e = (int8)(n);
    volatile uint2 q = (uint2)(0U);
    double2 d = convert_double2((v.get<0, 1>()));
    v.s[1] += dots->at.s[2];
    x->set<0, 1>() = v.get<2, 3>();
    v = ucl_choose<float4>(mask(v), v, -u);
    e.set<1, 3, 5, 7>() <<= e.get<0, 1, 2, 3>() % (int4)(3);
    e.s[7]++;
    q = ~q + as_uint2((d.s[0]));
    dots[n].colour = convert_uchar4_sat((v * (float4)(255.0f)));
    dots[1].at = cross((v.get<0, 1, 2>()), (normalize((u.get<0, 1, 2>())))) / (float3)(n ? v.s[1] : 2.0f);
    vstore_half((dot(v, u) + vload_half(n, h)), 0, h);
    x[e.s[1]] = select(v, (read_imagef(image, nearest, (e.get<0, 1>()))), (!e.get<4, 5, 6, 7>())) + (float4)((float)any((e < (int8)(0))));
    ([](auto ucl_value0, auto...) { return ucl_builtin::printf("%f,%f,%f,%f", (double)ucl_builtin::printed_vector<4>(ucl_value0)[0], (double)ucl_builtin::printed_vector<4>(ucl_value0)[1], (double)ucl_builtin::printed_vector<4>(ucl_value0)[2], (double)ucl_builtin::printed_vector<4>(ucl_value0)[3]); })(clamp(v, ((float4)(0.0f)), ((float4)(1.0f))));
}
