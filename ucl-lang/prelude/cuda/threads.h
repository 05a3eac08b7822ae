// A thread's place, its barriers and its warp, over the backend's `ucl_host::fiber`.

// Where the user calls from, and how that is handed on.
#define AT const char *file = __builtin_FILE(), int line = __builtin_LINE()
#define THERE file, line

// All of a block runs on one thread of the host.
static thread_local uint3 threadIdx, blockIdx;
static thread_local dim3 blockDim, gridDim;
static thread_local const ucl_host::fiber *ucl_self;
alignas(1024) static thread_local char ucl_shared_memory[UCL_LOCAL_BYTES];
// See src/cuda/loops.rs.
static thread_local enum { ucl_any, ucl_test, ucl_usual } ucl_pass;
static thread_local bool ucl_is_usual, ucl_has_copies;
constexpr int warpSize = 32;

inline unsigned ucl_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
inline unsigned ucl_lane() { return ucl_rank() % 32; }

// A kernel that reaches this gets a fiber for each thread.
inline const U64 *ucl_wait(unsigned lanes, unsigned order, U64 given, const char *file, int line) {
    const ucl_host::fiber *self = ucl_self;
    const uint3 place = threadIdx;
    self->meeting = {lanes, order, given, nullptr};
    self->wait(self, THERE);
    ucl_self = self, threadIdx = place;
    return self->taken;
}

// One that reaches this gets at least one for each block. It is never resumed.
[[noreturn]] inline void ucl_fail(const char *message, const char *file, int line) {
    ucl_self->meeting = {0, 0, ucl_rank(), message};
    for (;;) ucl_self->wait(ucl_self, THERE);
}

inline void assert(bool holds, const char *message, AT) { if (!holds) ucl_fail(message, THERE); }
[[noreturn]] inline void __trap(AT) { ucl_fail("called `__trap`", THERE); }
[[noreturn]] inline void __brkpt(AT) { ucl_fail("called `__brkpt`", THERE); }

inline void __syncthreads(AT) { ucl_wait(0, 0, 0, THERE); }
inline int __syncthreads_count(int holds, AT) { return ucl_wait(0, 0, holds != 0, THERE)[0]; }
inline int __syncthreads_or(int holds, AT) { return __syncthreads_count(holds, THERE) != 0; }
inline int __syncthreads_and(int holds, AT) { return __syncthreads_count(!holds, THERE) == 0; }

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

// Gives what each lane of `mask` gave, and 0 for those that have returned.
inline const U64 *ucl_meet(unsigned mask, U64 given, const char *file, int line) {
    if (!(mask >> ucl_lane() & 1)) ucl_fail("is not in the mask that it gives", THERE);
    return ucl_wait(mask, 0, given, THERE);
}

// Lets the lanes that are at earlier places in the source catch up, and gives those that come here.
inline unsigned ucl_converge(unsigned order, const char *file, int line) {
    ucl_wait(1, order, 0, THERE);
    return ucl_self->meeting.lanes;
}

// Keeps a warp in lockstep around an access. See src/cuda/lockstep.rs.
struct ucl_step {
    unsigned order;
    ucl_step(unsigned order) : order(order) { ucl_converge(order, "", 0); }
    ~ucl_step() { ucl_converge(order + 1, "", 0); }
};

inline unsigned __activemask(AT) { return ucl_converge(line, THERE); }
inline void __syncwarp(unsigned mask = ~0u, AT) { ucl_meet(mask, 0, THERE); }
// Whoever it waits for may be in its own warp.
inline void __nanosleep(unsigned, AT) { ucl_converge(~0u, THERE); }

template <class T> inline T ucl_shuffle(unsigned mask, T value, unsigned from, const char *file, int line) {
    U64 words[(sizeof(T) + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    for (U64 &word : words) word = ucl_meet(mask, word, THERE)[from % 32];
    __builtin_memcpy((void *)&value, words, sizeof(T));
    return value;
}

// `first` starts the caller's part of the warp. The forms with no mask take the lanes that are there.
#define SHUFFLE(name, source) \
    template <class T> inline T name##_sync(unsigned mask, T value, int by, int width = 32, AT) { \
        const int lane = ucl_lane(), first = lane & -width, step = by & 31; \
        return ucl_shuffle(mask, value, source, THERE); \
    } \
    template <class T> inline T name(T value, int by, int width = 32, AT) { \
        return name##_sync(__activemask(THERE), value, by, width, THERE); \
    }
SHUFFLE(__shfl, first + (step & (width - 1)))
SHUFFLE(__shfl_up, lane - step < first ? lane : lane - step)
SHUFFLE(__shfl_down, lane + step < first + width ? lane + step : lane)
SHUFFLE(__shfl_xor, (lane ^ step) < first + width ? lane ^ step : lane)

template <class T> inline unsigned __match_any_sync(unsigned mask, T value, AT) {
    U64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    const U64 *all = ucl_meet(mask, bits, THERE);
    unsigned same = 0;
    for (int lane = 0; lane < 32; ++lane) same |= unsigned(all[lane] == bits) << lane;
    return same & ucl_self->meeting.lanes;
}
template <class T> inline unsigned __match_all_sync(unsigned mask, T value, int *agree, AT) {
    const unsigned same = __match_any_sync(mask, value, THERE);
    return (*agree = same == ucl_self->meeting.lanes) ? mask : 0;
}

inline unsigned __ballot_sync(unsigned mask, int holds, AT) {
    const unsigned same = __match_any_sync(mask, holds != 0, THERE);
    return holds ? same : ucl_self->meeting.lanes & ~same;
}
inline int __any_sync(unsigned mask, int holds, AT) { return __ballot_sync(mask, holds, THERE) != 0; }
inline int __all_sync(unsigned mask, int holds, AT) { return __ballot_sync(mask, !holds, THERE) == 0; }
inline int __uni_sync(unsigned mask, int holds, AT) {
    int agree;
    return __match_all_sync(mask, holds != 0, &agree, THERE), agree;
}
inline unsigned __ballot(int holds, AT) { return __ballot_sync(__activemask(THERE), holds, THERE); }
inline int __any(int holds, AT) { return __ballot(holds, THERE) != 0; }
inline int __all(int holds, AT) { return __ballot(!holds, THERE) == 0; }

#define REDUCE(name, T, combined) \
    inline T name(unsigned mask, T a, AT) { \
        const U64 *all = ucl_meet(mask, a, THERE); \
        for (unsigned left = ucl_self->meeting.lanes & ~(1u << ucl_lane()); left; left &= left - 1) { \
            const T b = all[__builtin_ctz(left)]; \
            a = combined; \
        } \
        return a; \
    }
#define REDUCE_BOTH(name, combined) REDUCE(name, int, combined) REDUCE(name, unsigned, combined)
REDUCE_BOTH(__reduce_add_sync, a + b) REDUCE_BOTH(__reduce_min_sync, a < b ? a : b)
REDUCE_BOTH(__reduce_max_sync, a < b ? b : a)
REDUCE(__reduce_and_sync, unsigned, a & b) REDUCE(__reduce_or_sync, unsigned, a | b)
REDUCE(__reduce_xor_sync, unsigned, a ^ b)
