// Makes each kernel of a file faulty, or its mended twin. mod.rs explains the comments above them.
#if FAULTY
#define EITHER(faulty, mended) faulty
#define MEND(...)
#else
#define EITHER(faulty, mended) mended
#define MEND(...) __VA_ARGS__
#endif

#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE

typedef struct { int id; int links[3]; int weight; } Node;
typedef struct { char kind; double mass; } Padded;
