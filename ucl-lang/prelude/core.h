// OpenCL C's scalar types. Its `char` is written `signed char`.
#ifdef UCL_NARROW_LONG
// So no prelude may write `long` beside another word of a type, or a literal that ends in one `L`.
using ulong = unsigned long long;
using ucl_long = long long;
#define long ucl_long
#else
using ulong = unsigned long;
#endif
static_assert(sizeof(long) == 8 && sizeof(void *) == 8, "portable kernels need a 64-bit long and 64-bit pointers");
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using size_t = ulong;
using uintptr_t = ulong;
using ptrdiff_t = long;
using intptr_t = long;
