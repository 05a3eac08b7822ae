// Built-ins that are written in OpenCL C over the others, so that every pass and backend has them.
// src/check/derived.rs chooses a section and fills in its placeholders. Nothing is preprocessed.
//
// $N is the function's name, and $B that of the built-in that it builds on. $T is the type that
// varies; $U, $I and $W have its lanes, of its unsigned type, of `int` and of `float`.
// $P points to a $T, and $Q to the same as a $U.

//: get_local_linear_id
size_t $N(void) {
    return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

//: get_global_linear_id
size_t $N(void) {
    const size_t y = get_global_id(1) - get_global_offset(1), z = get_global_id(2) - get_global_offset(2);
    return get_global_id(0) - get_global_offset(0) + get_global_size(0) * (y + get_global_size(1) * z);
}

//: sub_group_elect
int $N(void) { return get_sub_group_local_id() == 0; }

//: ctz
$T $N($T x) { return as_$T(popcount(($U)(~as_$U(x) & (as_$U(x) - ($U)1)))); }

//: atomic_work_item_fence
void $N(uint flags, int order, int scope) {
    if (order != memory_order_relaxed && scope != memory_scope_work_item) {
        if (scope == memory_scope_work_group || scope == memory_scope_sub_group) ucl_block_fence(flags);
        else ucl_device_fence(flags);
    }
}

//: scoped_barrier
void $N(uint flags, int scope) {
    atomic_work_item_fence(flags, memory_order_release, scope);
    $B(flags);
    atomic_work_item_fence(flags, memory_order_acquire, scope);
}

//: atomic_init
void $N($P p, $T value) { *p = value; }

//: atomic
// $X is a relaxed operation.
$T $N($P p, $T value, int order, int scope) {
    if (order >= memory_order_release) atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, order, scope);
    const $T old = $X;
    if (order != memory_order_release) atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, order, scope);
    return old;
}

//: atomic_compare_exchange
bool $N($P p, $X expected, $T value, int order, int failure, int scope) {
    const $U wanted = as_$U(*expected);
    if (order >= memory_order_release) atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, order, scope);
    const $U seen = atomic_cmpxchg(($Q)p, wanted, as_$U(value));
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, order == memory_order_release ? failure : order, scope);
    if (seen != wanted) *expected = as_$T(seen);
    return seen == wanted;
}

//: work_group_broadcast
$T $N($T value, size_t x, size_t y, size_t z, __local $T *slots) {
    if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z) *slots = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = *slots;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

//: work_group_by_items
// `$F(a $C b)` combines two values. $X is how many items' values the result covers.
$T $N($T value, $T neutral, __local $T *slots) {
    const uint item = get_local_linear_id(), count = get_local_size(0) * get_local_size(1) * get_local_size(2);
    slots[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        for (uint i = 1; i < count; ++i) slots[i] = $F(slots[i - 1] $C slots[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    value = $X == 0 ? neutral : slots[$X - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

//: work_group_reduce_by_warps
$T $N($T value, $T neutral, __local $T *slots) {
    value = $B(value);
    if (get_sub_group_local_id() == 0) slots[get_sub_group_id()] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = slots[0];
    for (uint i = 1; i < get_num_sub_groups(); ++i) value = $F(value $C slots[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

//: work_group_scan_by_warps
// $X is the scan up to and with this lane.
$T $N($T value, $T before, __local $T *slots) {
    const $T own = $B(value);
    if (get_sub_group_local_id() == get_sub_group_size() - 1) slots[get_sub_group_id()] = $X;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < get_sub_group_id(); ++i) before = $F(before $C slots[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    return $F(before $C own);
}

//: half_with_output
$T $N($T x, $P output) {
    $W second;
    const $W first = $B(convert_$W(x), &second);
    *output = convert_$T(second);
    return convert_$T($X);
}

//: half_nextafter
$T $N($T x, $T y) {
    const $W a = convert_$W(x), b = convert_$W(y);
    const $I bits = convert_$I(as_$U(x));
    const $I next = a == 0 ? (b < 0 ? ($I)0x8001 : ($I)1) : (a < b) == (a > 0) ? bits + 1 : bits - 1;
    return convert_$T(a == b ? b : isunordered(a, b) ? a + b : convert_$W(as_$T(convert_$U(next))));
}

//: half_isnormal
$X $N($T x) { return convert_$X(isnormal(convert_$W(x) * 0x1p-112f)); }
