// The macros that the host's compiler gets between the prelude and the user's code.
#define __global__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__
#define __noinline__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__ __align__
#define __builtin_assume(...) void()
#undef assert
#define assert(text, ...) assert(bool(__VA_ARGS__), "failed the assertion `" text "`")
#ifndef NULL
#define NULL __null
#endif
#ifndef offsetof
#define offsetof __builtin_offsetof
#endif
#ifndef NAN
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#endif
// A variable that needs code for its first value would run that as the program is loaded.
#ifdef __clang__
#define UCL_CONSTANT_START __attribute__((require_constant_initialization))
#elif __GNUC__ >= 10
#define UCL_CONSTANT_START __constinit
#else
#define UCL_CONSTANT_START
#endif
