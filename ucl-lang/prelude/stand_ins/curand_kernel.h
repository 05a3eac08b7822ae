// The generators XORWOW and Philox under cuRAND's names, with its states and sequences.
#pragma once

typedef struct curandStateXORWOW {
    unsigned d, v[5];
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
} curandStateXORWOW_t;
typedef curandStateXORWOW curandState;
typedef curandStateXORWOW curandState_t;

typedef struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned STATE;
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
} curandStatePhilox4_32_10_t;

// Row k has the 160 bits of a polynomial in the generator's step that equals 2^k steps.
static const unsigned curand_jumps[131][5] = {UCL_XORWOW_JUMPS};

__device__ inline void curand_shift(unsigned *words) {
    const unsigned first = words[0] ^ words[0] >> 2, last = words[4];
    words[0] = words[1], words[1] = words[2], words[2] = words[3], words[3] = last;
    words[4] = last ^ last << 4 ^ first ^ first << 1;
}

// Makes `count` times 2^`row` steps.
__device__ inline void curand_jump(curandStateXORWOW *state, unsigned long long count, int row) {
    for (; count; count >>= 1, ++row) {
        if (!(count & 1)) continue;
        unsigned words[5], sums[5];
        for (int word = 0; word < 5; ++word) words[word] = state->v[word], sums[word] = 0;
        for (int power = 0; power < 160; ++power) {
            const unsigned mask = 0u - (curand_jumps[row][power / 32] >> power % 32 & 1);
            for (int word = 0; word < 5; ++word) sums[word] ^= words[word] & mask;
            curand_shift(words);
        }
        for (int word = 0; word < 5; ++word) state->v[word] = sums[word];
    }
}

__device__ inline void skipahead(unsigned long long count, curandStateXORWOW *state) {
    curand_jump(state, count, 0);
    state->d += 362437u * (unsigned)count;
}
__device__ inline void skipahead_sequence(unsigned long long count, curandStateXORWOW *state) { curand_jump(state, count, 67); }

__device__ inline void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset, curandStateXORWOW *state) {
    const unsigned low = 1099087573u * ((unsigned)seed ^ 0xaad26b49u), high = 2591861531u * ((unsigned)(seed >> 32) ^ 0xf7dcefddu);
    const curandStateXORWOW first = {6615241u + low + high, {123456789u + low, 362436069u ^ low, 521288629u + high, 88675123u ^ high, 5783321u + low}};
    *state = first;
    skipahead_sequence(sequence, state);
    skipahead(offset, state);
}

__device__ inline unsigned curand(curandStateXORWOW *state) {
    curand_shift(state->v);
    return state->v[4] + (state->d += 362437u);
}

// Adds to the counter of 128 bits, and computes its four words.
__device__ inline void curand_count(curandStatePhilox4_32_10 *state, unsigned long long low, unsigned long long high) {
    uint4 words = state->ctr;
    const unsigned long long sum = ((unsigned long long)words.y << 32 | words.x) + low;
    high += ((unsigned long long)words.w << 32 | words.z) + (sum < low);
    state->ctr = words = make_uint4(sum, sum >> 32, high, high >> 32);
    for (unsigned turn = 0; turn < 10; ++turn)
        words = make_uint4(__umulhi(0xcd9e8d57u, words.z) ^ words.y ^ (state->key.x + turn * 0x9e3779b9u), 0xcd9e8d57u * words.z,
                           __umulhi(0xd2511f53u, words.x) ^ words.w ^ (state->key.y + turn * 0xbb67ae85u), 0xd2511f53u * words.x);
    state->output = words;
}

__device__ inline void skipahead(unsigned long long count, curandStatePhilox4_32_10 *state) {
    const unsigned place = state->STATE + count % 4;
    state->STATE = place % 4;
    curand_count(state, count / 4 + place / 4, 0);
}
__device__ inline void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10 *state) { curand_count(state, 0, count); }

__device__ inline void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset, curandStatePhilox4_32_10 *state) {
    const curandStatePhilox4_32_10 first = {{0, 0, 0, 0}, {0, 0, 0, 0}, {(unsigned)seed, (unsigned)(seed >> 32)}, (unsigned)(offset % 4)};
    *state = first;
    curand_count(state, offset / 4, sequence);
}

__device__ inline unsigned curand(curandStatePhilox4_32_10 *state) {
    const unsigned place = state->STATE++;
    const unsigned word = place == 0 ? state->output.x : place == 1 ? state->output.y : place == 2 ? state->output.z : state->output.w;
    if (place == 3) state->STATE = 0, curand_count(state, 1, 0);
    return word;
}

// Above 0, and at most 1.
__device__ inline float curand_fraction(unsigned word) { return word * 0x1p-32f + 0x1p-33f; }
#define UCL_LONG_FRACTION(State) \
    __device__ inline double curand_long_fraction(State *state) { \
        const unsigned low = curand(state); \
        return (low ^ (unsigned long long)curand(state) << 21) * 0x1p-53 + 0x1p-54; \
    }

// Box and Muller's method gives two numbers. The state keeps the second for the next call of that `kind`.
#define UCL_ONE_OF_TWO(T, suffix, kind, value) \
    if (state->boxmuller_flag##suffix == kind) return state->boxmuller_flag##suffix = 0, state->boxmuller_extra##suffix; \
    const T##2 pair = curand_normal2##suffix(state); \
    state->boxmuller_flag##suffix = kind, state->boxmuller_extra##suffix = value(pair.y); \
    return value(pair.x);
#define UCL_LOG_NORMAL(normal) exp(mean + deviation * normal)
#define UCL_NORMALS(State, T, suffix) \
    __device__ inline T curand_normal##suffix(State *state) { UCL_ONE_OF_TWO(T, suffix, 1, ) } \
    __device__ inline T curand_log_normal##suffix(State *state, T mean, T deviation) { UCL_ONE_OF_TWO(T, suffix, 2, UCL_LOG_NORMAL) }
#define UCL_DISTRIBUTIONS(State) \
    UCL_LONG_FRACTION(State) \
    __device__ inline float curand_uniform(State *state) { return curand_fraction(curand(state)); } \
    __device__ inline float2 curand_normal2(State *state) { \
        const float radius = sqrtf(-2 * logf(curand_uniform(state))), angle = 6.2831855f * curand_uniform(state); \
        return make_float2(radius * sinf(angle), radius * cosf(angle)); \
    } \
    __device__ inline double2 curand_normal2_double(State *state) { \
        const double radius = sqrt(-2 * log(curand_long_fraction(state))), angle = 2 * curand_long_fraction(state); \
        return make_double2(radius * sinpi(angle), radius * cospi(angle)); \
    } \
    UCL_NORMALS(State, float, ) UCL_NORMALS(State, double, _double)
UCL_DISTRIBUTIONS(curandStateXORWOW)
UCL_DISTRIBUTIONS(curandStatePhilox4_32_10)

__device__ inline double curand_uniform_double(curandStateXORWOW *state) { return curand_long_fraction(state); }
__device__ inline double curand_uniform_double(curandStatePhilox4_32_10 *state) { return curand(state) * 0x1p-32 + 0x1p-32; }

#define UCL_SEVERAL(T, name, ...) \
    __device__ inline T name(curandStatePhilox4_32_10 *state) { const T all = {__VA_ARGS__}; return all; }
UCL_SEVERAL(uint4, curand4, curand(state), curand(state), curand(state), curand(state))
UCL_SEVERAL(float4, curand_uniform4, curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state))
UCL_SEVERAL(double2, curand_uniform2_double, curand_long_fraction(state), curand_long_fraction(state))
__device__ inline float4 curand_normal4(curandStatePhilox4_32_10 *state) {
    const float2 first = curand_normal2(state), second = curand_normal2(state);
    return make_float4(first.x, first.y, second.x, second.y);
}
