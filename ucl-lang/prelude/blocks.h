// What the host's loops over the items of a block are made of. See passes/regions.
#ifdef __clang__
// Clang would warn of each loop that it cannot vectorise.
#pragma clang diagnostic ignored "-Wpass-failed"
#define UCL_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
// GCC would spend half of a build on copies of the body for the items that fill no vector.
#define UCL_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif
#define ucl_block_size(d) ((long)(d == 0 ? ucl_self.block.x : d == 1 ? ucl_self.block.y : ucl_self.block.z))
#define ucl_first_id() (ucl_self.global.x - ucl_self.local.x)
// Were these `const`, GCC would keep them in memory and not vectorise.
#define ucl_enter_row(y, z) ucl_item ucl_row = ucl_self.in_row(y, z), &ucl_self = ucl_row
#define ucl_enter_item(x) ucl_item ucl_one = ucl_self.along_row(x), &ucl_self = ucl_one
#define ucl_next_row(row, y, z, width, height) (row += width, ++y == height ? y = 0, ++z : 0)
#define ucl_copy_bytes(to, from, count) __builtin_memcpy((void *)to, (const void *)from, count)
#define ucl_last_lane(first, width, count) uint((count) - (first) < (width) ? (count) - (first) - 1 : (width) - 1)

// Gives a planar array its initial value.
template <class T, class U, size_t N> inline void ucl_spread(T (&to)[N], long item, const U &from) { to[item] = from; }
template <class T, class U, size_t N> inline void ucl_spread(T (&to)[N], long item, const U (&from)[N]) {
    for (size_t i = 0; i < N; ++i) ucl_spread(to[i], item, from[i]);
}

// The item at `first` has `value`, and each next one `stride` more. These lower `end`, so that the
// items before it agree with the first on a comparison, and give its outcome.
template <class T> constexpr T ucl_largest = T(-1) < 0 ? T(~ulong(0) >> (65 - 8 * sizeof(T))) : T(-1);
template <class T> UCL_HOST_INLINE void ucl_cut_after(T value, T last, long stride, long first, long &end) {
    ulong steps = (ulong(last) - ulong(value)) / stride;
    end = steps < ulong(end - first) ? first + steps + 1 : end;
}
template <class T> UCL_HOST_INLINE void ucl_cut_at_wrap(T value, long stride, long first, long &end) {
    ucl_cut_after(value, ucl_largest<T>, stride, first, end);
}
template <class T> UCL_HOST_INLINE bool ucl_wraps(T value, long stride, long first, long end) {
    return __builtin_expect(ulong(ucl_largest<T>) - ulong(value) < ulong(end - first - 1) * stride, false);
}
template <class T> UCL_HOST_INLINE bool ucl_cut_less(T value, T bound, long stride, long first, long &end) {
    ucl_cut_after<T>(value, value < bound ? bound - 1 : ucl_largest<T>, stride, first, end);
    return value < bound;
}
template <class T> UCL_HOST_INLINE bool ucl_cut_at_most(T value, T bound, long stride, long first, long &end) {
    ucl_cut_after<T>(value, value <= bound ? bound : ucl_largest<T>, stride, first, end);
    return value <= bound;
}
template <class T> UCL_HOST_INLINE bool ucl_cut_equal(T value, T bound, long stride, long first, long &end) {
    ucl_cut_after<T>(value, value <= bound ? bound - (value < bound) : ucl_largest<T>, stride, first, end);
    return value == bound;
}

// See roll.rs. An item's flag is 0 while it takes part, and 1 once it has returned.
template <class Stop> struct ucl_attendance {
    // Whether a sub-group may have split since the last look, and whether any item has missed a barrier.
    bool has_changed, has_missed;
    struct { Stop stop; long waiter; } missed[1024];
};
#define ucl_start_roll(flags, count) \
    ucl_attendance<ucl_host::stop> ucl_roll; ucl_roll.has_changed = ucl_roll.has_missed = false; __builtin_memset(flags, 0, 4 * (count))
#define ucl_recount(...) (ucl_roll.has_changed = true, ucl_exchange_flags(__VA_ARGS__))
__attribute__((noinline)) inline long ucl_exchange_flags(int *flags, long count, int back, int away) {
    int total = 0;
    for (long i = 0; i < count; ++i) total += !(flags[i] = flags[i] == back ? 0 : flags[i] ? flags[i] : away);
    return total;
}
#define ucl_are_parted(flags, count, are_all, width) \
    ((width ? !(are_all) && ucl_roll.has_changed : !(are_all) || ucl_roll.has_missed) && \
     ucl_find_parting(ucl_roll, flags, count, width, {__FILE__, __LINE__}, ucl_self.group, ucl_self.parting))
// An item may miss a barrier of the block if it reaches no other. A sub-group waits whole or not at all.
template <class Stop, class Group, class Parting>
__attribute__((noinline, cold)) inline bool ucl_find_parting(ucl_attendance<Stop> &roll, const int *flags, long count, long width,
                                                             Stop here, Group group, Parting *out) {
    long waiter = 0;
    while (flags[waiter]) ++waiter;
    if (!width && !roll.has_missed) __builtin_memset(roll.missed, 0, sizeof *roll.missed * count);
    for (long i = 0; i < count; ++i) {
        if (!width) {
            auto &missed = roll.missed[i];
            if (missed.stop.file && !flags[i]) return *out = {group, {missed.waiter, i}, {missed.stop, here}, false}, true;
            if (!missed.stop.file && flags[i]) missed = {here, waiter};
        } else if (long first = i & -width; !flags[i] != !flags[first]) {
            long absent = flags[i] ? i : first;
            return *out = {group, {first + i - absent, absent}, {here, {nullptr, flags[absent] - 1}}, true}, true;
        }
    }
    (width ? roll.has_changed : roll.has_missed) = !width;
    return false;
}
inline long ucl_cut_at_change(const int *flag, long first, long end) {
    long at = first;
    while (at < end && flag[at - first] == *flag) ++at;
    return at;
}

// Atomics on local memory, which only one thread can reach.
#define UCL_PLAIN_ATOMIC(name, result, ...)                                                        \
    template <class T, class... A> inline T ucl_plain_atomic_##name(volatile T *p, A... all) {     \
        return [p](__VA_ARGS__) { T old = *(T *)p; *(T *)p = (result); return old; }(T(all)...);   \
    }
UCL_PLAIN_ATOMIC(add, old + value, T value)
UCL_PLAIN_ATOMIC(sub, old - value, T value)
UCL_PLAIN_ATOMIC(and, old & value, T value)
UCL_PLAIN_ATOMIC(or, old | value, T value)
UCL_PLAIN_ATOMIC(xor, old ^ value, T value)
UCL_PLAIN_ATOMIC(min, value < old ? value : old, T value)
UCL_PLAIN_ATOMIC(max, value > old ? value : old, T value)
UCL_PLAIN_ATOMIC(xchg, value, T value)
UCL_PLAIN_ATOMIC(cmpxchg, old == expected ? value : old, T expected, T value)
UCL_PLAIN_ATOMIC(inc, old + 1, )
UCL_PLAIN_ATOMIC(dec, old - 1, )
