// What the pass in src/passes/shadow calls, on the host. Each gives its `value` back.

//: _ucl_tell
// Private memory matters only while some of it is unwritten, which is rare.
UCL_HOST_INLINE void ucl_tell(const ucl_item &self, int is_private, uint watch, ulong a, ulong b = 0, ulong c = 0, ulong d = 0) {
    if (!is_private || __builtin_expect(self.fiber->has_holes, 0)) self.fiber->watch(self.fiber, watch, a, b, c, d);
}

//: !ucl_watch
template <class T> UCL_HOST_INLINE T watch_value(const ucl_item &self, int is_private, uint watch, T value) {
    ucl_tell(self, is_private, watch, (ulong)value);
    return value;
}
#define ucl_watch(...) ucl_builtin::watch_value(ucl_self, __VA_ARGS__)

//: !ucl_watch_after
template <class T> UCL_HOST_INLINE T watch_after(const ucl_item &self, int is_private, uint watch, ulong address, T value) {
    ucl_tell(self, is_private, watch, address);
    return value;
}
#define ucl_watch_after(...) ucl_builtin::watch_after(ucl_self, __VA_ARGS__)

//: !ucl_watch_copy
inline ulong watch_copy(const ucl_item &self, int, uint watch, ulong to, ulong from, ulong stride, ulong value) {
    ucl_tell(self, 0, watch, to, from, value, stride);
    return value;
}
#define ucl_watch_copy(...) ucl_builtin::watch_copy(ucl_self, __VA_ARGS__)
