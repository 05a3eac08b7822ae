#line 1 "kernels.cl"
static inline void saxpy(const ucl_item &ucl_self, float *__restrict__ y, const float *__restrict__ x, float a, int n) {
    int i = (int)get_global_id(0);
    if (i < n) {
        y[i] = ucl_fma(a, (x[i]), (y[i])); }
}

static inline void sum(const ucl_item &ucl_self, const double *x, double *sums, uint n) {
    alignas(16) static thread_local double part[256];
    uint item = (uint)get_local_id(0);
    double total = 0.0;
    { uint i = (uint)get_global_id(0); for (; i < n; i += get_global_size(0)) {
            total += x[i]; } }
    part[item] = total;
    { uint step = (uint)(get_local_size(0) / 2UL); for (; step > 0U; step >>= 1) {
            barrier(1);
            if (item < step) {
                part[item] += part[item + step]; }
        } }
    if (item == 0U) {
        sums[get_group_id(0)] = part[0]; }
}
#line 1 "kernels.cl"
__attribute__((noinline, flatten)) static inline void ucl_whole_saxpy(const ucl_item &ucl_self, float *__restrict__ y, const float *__restrict__ x, float a, int n) { { ucl_enter_row(0L, 0L); { long ucl_row2_ = 0L; long ucl_y6_ = 0L; long ucl_z7_ = 0L; for (; ucl_row2_ < ucl_block_size(0) * ucl_block_size(1) * ucl_block_size(2);) { ucl_enter_row(ucl_y6_, ucl_z7_);
                int ucl_v1_i = (int)ucl_first_id();
#line 1 "kernels.cl"
                { long ucl_first8_ = 0L; for (; ucl_first8_ < ucl_block_size(0);) { long ucl_end9_ = ucl_block_size(0);

                        if (ucl_cut_less((ucl_v1_i + (int)ucl_first8_), n, 1L, ucl_first8_, ucl_end9_)) {
#line 1 "kernels.cl"
                            { long ucl_start10_ = ucl_first8_; long ucl_x3_ = ucl_start10_; int ucl_x4_ = (int)ucl_start10_;
UCL_INDEPENDENT
#line 1 "kernels.cl"
                                for (; ucl_x3_ < ucl_end9_; ++ucl_x3_, ++ucl_x4_) {


                                    y[(long)ucl_v1_i + ucl_x3_] = ucl_fma(a, (x[(long)ucl_v1_i + ucl_x3_]), (y[(long)ucl_v1_i + ucl_x3_]));
#line 1 "kernels.cl"
                                } } } ucl_first8_ = ucl_end9_; } } ucl_next_row(ucl_row2_, ucl_y6_, ucl_z7_, ((long)ucl_block_size(0)), ((long)ucl_block_size(1))); } } } }





__attribute__((noinline, flatten)) static inline void ucl_whole_sum(const ucl_item &ucl_self, const double *x, double *sums, uint n) { { ucl_enter_row(0L, 0L); alignas(64) double ucl_v11_part[256]; alignas(64) double ucl_slots45_[1040]; { long ucl_row16_ = 0L; long ucl_y20_ = 0L; long ucl_z21_ = 0L; for (; ucl_row16_ < ucl_block_size(0) * ucl_block_size(1) * ucl_block_size(2);) { ucl_enter_row(ucl_y20_, ucl_z21_);

                uint ucl_v12_item = 0U;
#line 7 "kernels.cl"
                { long ucl_start22_ = 0L; long ucl_x17_ = ucl_start22_; int ucl_x18_ = (int)ucl_start22_;
UCL_INDEPENDENT
#line 7 "kernels.cl"
                    for (; ucl_x17_ < ucl_block_size(0); ++ucl_x17_, ++ucl_x18_) { double ucl_v13_total;


                        ucl_v13_total = 0.0;
#line 7 "kernels.cl"
                        ucl_slots45_[ucl_row16_ + ucl_x17_] =


                        ucl_v13_total;
#line 7 "kernels.cl"
                    } }



                { uint ucl_v14_i = (uint)ucl_first_id();
#line 7 "kernels.cl"
                    { long ucl_next23_ = 0L; long ucl_last24_ = ucl_block_size(0); for (; ucl_next23_ < ucl_last24_;) { long ucl_first25_ = ucl_next23_; long ucl_end26_ = ucl_last24_; ucl_next23_ = ucl_last24_; uint ucl_v28_i =



                            ucl_v14_i;
#line 7 "kernels.cl"
                            for (; ucl_first25_ < ucl_end26_;) { long ucl_cut27_ = ucl_end26_; if (ucl_cut_less((



                                ucl_v14_i + (uint)ucl_first25_), n, 1L, ucl_first25_, ucl_cut27_)) {
#line 7 "kernels.cl"
                                    if (ucl_wraps((



                                    ucl_v14_i + (uint)ucl_first25_), 1L, ucl_first25_, ucl_end26_)) {
#line 7 "kernels.cl"
                                        ucl_cut27_ = ucl_first25_ + 1L; ucl_next23_ = ucl_first25_ + 1L; ucl_last24_ = ucl_end26_;



                                        ucl_v28_i = ucl_v14_i;
#line 7 "kernels.cl"
                                    } ucl_end26_ = ucl_cut27_; { long ucl_first30_ = ucl_first25_; for (; ucl_first30_ < ucl_end26_;) { long ucl_end31_ = ucl_end26_; long ucl_start29_ = ucl_first30_; ucl_cut_at_wrap((




                                            ucl_v14_i + (uint)ucl_start29_), 1L, ucl_start29_, ucl_end31_);
#line 7 "kernels.cl"
                                            long ucl_x17_ = ucl_start29_; int ucl_x18_ = (int)ucl_start29_;
UCL_INDEPENDENT
#line 7 "kernels.cl"
                                            for (; ucl_x17_ < ucl_end31_; ++ucl_x17_, ++ucl_x18_) { double ucl_v13_total;


                                                ucl_v13_total = ucl_slots45_[ucl_row16_ + ucl_x17_];

                                                ucl_v13_total += x[(long)(ucl_v14_i + (uint)ucl_start29_) + (ucl_x17_ - ucl_start29_)];
#line 7 "kernels.cl"
                                                ucl_slots45_[ucl_row16_ + ucl_x17_] =


                                                ucl_v13_total;
#line 7 "kernels.cl"
                                            } ucl_first30_ = ucl_end31_; } }



                                    ucl_v14_i += get_global_size(0);
#line 7 "kernels.cl"
                                } else { ucl_first25_ = ucl_cut27_; } }



                            ucl_v14_i = ucl_v28_i;
#line 7 "kernels.cl"
                        } }



                }
#line 7 "kernels.cl"
                { long ucl_start32_ = 0L; long ucl_x17_ = ucl_start32_; int ucl_x18_ = (int)ucl_start32_;
UCL_INDEPENDENT
#line 7 "kernels.cl"
                    for (; ucl_x17_ < ucl_block_size(0); ++ucl_x17_, ++ucl_x18_) { double ucl_v13_total;


                        ucl_v13_total = ucl_slots45_[ucl_row16_ + ucl_x17_];


                        ucl_v11_part[(long)(int)ucl_v12_item + ucl_x17_] = ucl_v13_total;
#line 7 "kernels.cl"
                    } } ucl_next_row(ucl_row16_, ucl_y20_, ucl_z21_, ((long)ucl_block_size(0)), ((long)ucl_block_size(1))); } }






        { uint ucl_v15_step = (uint)(get_local_size(0) / 2UL); for (; ucl_v15_step > 0U;) {
#line 7 "kernels.cl"
                { long ucl_row16_ = 0L; long ucl_y34_ = 0L; long ucl_z35_ = 0L; for (; ucl_row16_ < ucl_block_size(0) * ucl_block_size(1) * ucl_block_size(2);) { ucl_enter_row(ucl_y34_, ucl_z35_);

                        uint ucl_v12_item = 0U;
#line 7 "kernels.cl"
                        { long ucl_first36_ = 0L; for (; ucl_first36_ < ucl_block_size(0);) { long ucl_end37_ = ucl_block_size(0);








                                if (ucl_cut_less((ucl_v12_item + (uint)ucl_first36_), ucl_v15_step, 1L, ucl_first36_, ucl_end37_)) {
#line 7 "kernels.cl"
                                    { long ucl_start38_ = ucl_first36_; long ucl_x17_ = ucl_start38_; int ucl_x18_ = (int)ucl_start38_;
UCL_INDEPENDENT
#line 7 "kernels.cl"
                                        for (; ucl_x17_ < ucl_end37_; ++ucl_x17_, ++ucl_x18_) {









                                            ucl_v11_part[(long)(int)ucl_v12_item + ucl_x17_] += ucl_v11_part[(long)(int)(ucl_v12_item + ucl_v15_step) + ucl_x17_];
#line 7 "kernels.cl"
                                        } } } ucl_first36_ = ucl_end37_; } } ucl_next_row(ucl_row16_, ucl_y34_, ucl_z35_, ((long)ucl_block_size(0)), ((long)ucl_block_size(1))); } }






                ucl_v15_step >>= 1; } }
#line 7 "kernels.cl"
        { long ucl_row16_ = 0L; long ucl_y40_ = 0L; long ucl_z41_ = 0L; for (; ucl_row16_ < ucl_block_size(0) * ucl_block_size(1) * ucl_block_size(2);) { ucl_enter_row(ucl_y40_, ucl_z41_);

                uint ucl_v12_item = 0U;
#line 7 "kernels.cl"
                { long ucl_first42_ = 0L; for (; ucl_first42_ < ucl_block_size(0);) { long ucl_end43_ = ucl_block_size(0);











                        if (ucl_cut_equal((ucl_v12_item + (uint)ucl_first42_), 0U, 1L, ucl_first42_, ucl_end43_)) {
#line 7 "kernels.cl"
                            { long ucl_start44_ = ucl_first42_; long ucl_x17_ = ucl_start44_; int ucl_x18_ = (int)ucl_start44_;
#pragma GCC unroll 1
#line 7 "kernels.cl"
                                for (; ucl_x17_ < ucl_first42_ + 1L; ++ucl_x17_, ++ucl_x18_) {












                                    sums[get_group_id(0)] = ucl_v11_part[0];
#line 7 "kernels.cl"
                                } } } ucl_first42_ = ucl_end43_; } } ucl_next_row(ucl_row16_, ucl_y40_, ucl_z41_, ((long)ucl_block_size(0)), ((long)ucl_block_size(1))); } } } }
