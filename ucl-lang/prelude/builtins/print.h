// What a call of printf becomes once src/builtins/printf.rs has reduced its format to C's.

//: !printf
// Unbuffered, so that nothing is lost if the kernel then crashes.
#if defined(UCL_HOST) && defined(__MINGW32__)
extern "C" int __mingw_snprintf(char *, size_t, const char *, ...), _write(int, const void *, unsigned), _setmode(int, int);
template <class... Values> inline int dprintf(int file, const char *format, Values... values) {
    const int length = __mingw_snprintf(nullptr, 0, format, values...);
    char *text = length < 0 ? nullptr : (char *)__builtin_malloc(size_t(length) + 1);
    if (!text) return -1;
    // In its text mode, the C library would write two bytes for a line's end.
    _setmode(file, 0x8000);
    const int written = _write(file, text, __mingw_snprintf(text, size_t(length) + 1, format, values...));
    __builtin_free(text);
    return written;
}
#elif defined(UCL_HOST)
extern "C" int dprintf(int, const char *, ...);
#endif
template <int Lanes, class T, int N> inline vec<T, N> printed_vector(vec<T, N> x) {
    static_assert(N == Lanes, "printf's format and its argument have different numbers of lanes");
    return x;
}
template <class... Values> inline int printf(const char *format, Values... values) {
#ifdef UCL_CUDA
    return ::printf(format, values...) < 0 ? -1 : 0;
#else
    return dprintf(1, format, values...) < 0 ? -1 : 0;
#endif
}
