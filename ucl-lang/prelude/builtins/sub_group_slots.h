// Sub-groups whose items exchange values through memory, where each has a slot. A stage runs between
// two barriers, once all have filled theirs: see src/passes/sub_groups.rs.

//: _UCL_SLOT
#ifdef __cplusplus
#define UCL_SLOT
#else
#define UCL_SLOT __local
#endif

//: !ucl_sub_group_slot_int !ucl_sub_group_slot_uint !ucl_sub_group_slot_long !ucl_sub_group_slot_ulong !ucl_sub_group_slot_float !ucl_sub_group_slot_double
//: !ucl_sub_group_slot_unsigned
#ifdef __cplusplus
// All items of a block run on one thread. As `const`, the search for its storage leaves the loops.
__attribute__((const, noinline)) static $B *ucl_slots_$B() {
    alignas(64) static thread_local $B slots[$M];
    return slots;
}
#define $N() (ucl_builtin::ucl_slots_$B() + UCL_ITEM)
#else
#define $N() ((__local $B *)ucl_slots + UCL_ITEM)
#endif

//: !sub_group_barrier
#undef sub_group_barrier
#ifdef __cplusplus
#define sub_group_barrier(flags) ((void)(flags), ucl_self.sub_group_barrier(__FILE__, __LINE__, $L))
#else
#define sub_group_barrier(flags) barrier(flags)
#endif

//: ucl_stage_shuffle ucl_stage_shuffle_up ucl_stage_shuffle_down ucl_stage_shuffle_xor | wide
inline $T $N(UCL_SLOT $T *own, uint lane, uint last, uint by, uint width) {
    const uint source = ucl_source_$B(lane, by, ucl_segment(width));
    return own[(int)(source - lane) & -(int)(source <= last)];
}

//: ucl_lane_of_shuffle ucl_lane_of_shuffle_up ucl_lane_of_shuffle_down ucl_lane_of_shuffle_xor
// These two are the host's form of a shuffle.
inline uint $N(uint lane, uint by, uint width) { return ucl_source_$B(lane, by, ucl_segment(width)); }

//: ucl_stage_permute | wide
__attribute__((noinline)) inline void ucl_permute($T *slots, uint last, const uint *sources) {
    $T old[$L];
    __builtin_memcpy(old, slots, sizeof old);
    _Pragma("GCC unroll 4") for (uint i = 0; i <= last; ++i) slots[i] = old[sources[i] <= last ? sources[i] : i];
}
inline void $N($T *slots, uint lane, uint last, const uint *sources) {
    if (lane == 0) ucl_permute(slots, last, sources);
}

//: _UCL_EACH_STEP
#ifdef __cplusplus
#define UCL_EACH_STEP _Pragma("GCC unroll 5")
#else
#define UCL_EACH_STEP
#endif

//: _UCL_FOR_ALL_LANES
// The first lane works for all. Out of line that keeps builds short, and a constant count unrolls.
#ifdef __cplusplus
#define UCL_FOR_ALL_LANES(T, name, work) \
    __attribute__((noinline, flatten)) inline void name(T *slots, uint last) { last == $L - 1 ? work(slots, $L - 1) : work(slots, last); }
#else
#define UCL_FOR_ALL_LANES(T, name, work) inline void name(__local T *slots, uint last) { work(slots, last); }
#endif

//: _ucl_all_reduce_add _ucl_all_reduce_min _ucl_all_reduce_max | wide
// These leave each lane's result in its slot.
inline void $N(UCL_SLOT $T *slots, uint last) {
    UCL_EACH_STEP for (uint by = $L / 2; by != 0; by /= 2)
        for (uint i = 0; i < by && i + by <= last; ++i) slots[i] = ucl_fold_$B(slots[i], slots[i + by]);
    const $T total = slots[0];
    for (uint i = 0; i <= last; ++i) slots[i] = total;
}

//: _ucl_all_scan_add _ucl_all_scan_min _ucl_all_scan_max | wide
inline void $N(UCL_SLOT $T *slots, uint last) {
    UCL_EACH_STEP for (uint by = 1; by < $L; by *= 2)
        for (uint i = last; i >= by; --i) slots[i] = ucl_fold_$B(slots[i - by], slots[i]);
}

//: _ucl_once_reduce_add _ucl_once_reduce_min _ucl_once_reduce_max | wide
UCL_FOR_ALL_LANES($T, $N, ucl_all_reduce_$B)

//: _ucl_once_scan_add _ucl_once_scan_min _ucl_once_scan_max | wide
UCL_FOR_ALL_LANES($T, $N, ucl_all_scan_$B)

//: ucl_stage_reduce_add ucl_stage_reduce_min ucl_stage_reduce_max | wide
inline void $N(UCL_SLOT $T *slots, uint lane, uint last) {
    if (lane == 0) ucl_once_reduce_$B(slots, last);
}

//: ucl_stage_scan_inclusive_add ucl_stage_scan_inclusive_min ucl_stage_scan_inclusive_max | wide
inline void $N(UCL_SLOT $T *slots, uint lane, uint last) {
    if (lane == 0) ucl_once_scan_$B(slots, last);
}

//: ucl_stage_scan_exclusive_add ucl_stage_scan_exclusive_min ucl_stage_scan_exclusive_max | wide
inline void $N(UCL_SLOT $T *slots, uint lane, uint last, $T neutral) {
    if (lane != 0) return;
    ucl_once_scan_$B(slots, last);
    for (uint i = last; i != 0; --i) slots[i] = slots[i - 1];
    slots[0] = neutral;
}
