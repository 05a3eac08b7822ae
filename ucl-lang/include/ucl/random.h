// Counter-based random numbers, Philox 4x32-10, for portable kernels and for CUDA C++.
//
// Each seed has 2^64 streams of 2^64 words of 32 bits. A word depends on its seed, stream and
// position alone, so items need no stored state: give each a stream of its own.
#ifndef UCL_RANDOM_H
#define UCL_RANDOM_H

#ifdef __CUDACC__
#define UCL_RANDOM_FUNCTION static __device__ __forceinline__
#define UCL_RANDOM_DOUBLE 1
#define UCL_RANDOM_ROOT sqrtf
typedef unsigned long long ucl_random_u64;
#else
#pragma ucl only ucl_ UCL_
#define UCL_RANDOM_FUNCTION static inline __attribute__((always_inline))
#ifdef cl_khr_fp64
#define UCL_RANDOM_DOUBLE 1
#endif
#define UCL_RANDOM_ROOT native_sqrt
typedef ulong ucl_random_u64;
#endif

// ---- From a counter to words, and from words to numbers ----

typedef struct { unsigned int x, y, z, w; } ucl_random_words;

// From a shift, NVIDIA's compiler would keep each half in 64 bits, at a quarter more instructions.
typedef union { ucl_random_u64 whole; unsigned int halves[2]; } ucl_random_product;

UCL_RANDOM_FUNCTION ucl_random_u64 ucl_random_join(unsigned int low, unsigned int high) { return (ucl_random_u64)high << 32 | low; }

// The words from position 4 * `block` on. The key is `seed`, and the counter `block`, then `stream`.
UCL_RANDOM_FUNCTION ucl_random_words ucl_philox(ucl_random_u64 seed, ucl_random_u64 stream, ucl_random_u64 block) {
    unsigned int x = (unsigned int)block, y = (unsigned int)(block >> 32), z = (unsigned int)stream, w = (unsigned int)(stream >> 32);
    unsigned int low_key = (unsigned int)seed, high_key = (unsigned int)(seed >> 32);
#pragma unroll
    for (int turn = 0; turn < 10; ++turn) {
        const ucl_random_product first = {(ucl_random_u64)x * 0xD2511F53u}, second = {(ucl_random_u64)z * 0xCD9E8D57u};
        x = second.halves[1] ^ y ^ low_key;
        z = first.halves[1] ^ w ^ high_key;
        y = second.halves[0];
        w = first.halves[0];
        low_key += 0x9E3779B9u;
        high_key += 0xBB67AE85u;
    }
    const ucl_random_words words = {x, y, z, w};
    return words;
}

// Scales 64 bits to a number below `count`. No value is favoured by more than 1 part in 2^32.
UCL_RANDOM_FUNCTION unsigned int ucl_random_scale(unsigned int low, unsigned int high, unsigned int count) {
    return (unsigned int)(((ucl_random_u64)high * count + ((ucl_random_u64)low * count >> 32)) >> 32);
}

// An odd multiple of 2^-24, so neither 0 nor 1. Nothing is rounded.
UCL_RANDOM_FUNCTION float ucl_random_unit_float(unsigned int word) { return (float)(word >> 8 | 1u) * 0x1p-24f; }

// Two normal numbers by Box and Muller's method. The angle lies within 45 degrees of an axis that
// two of its bits choose, so short Taylor series give its sine and cosine.
UCL_RANDOM_FUNCTION float ucl_random_pair_float(unsigned int length, unsigned int angle, float *second) {
    const float radius = UCL_RANDOM_ROOT(-2.0f * log((float)length * 0x1p-32f + 0x1p-33f));
    const float a = (float)(int)(angle << 2 | 2u) * (0.785398163397f * 0x1p-31f), s = a * a;
    const float sine = a + a * s * (-1.0f / 6 + s * (1.0f / 120 + s * (-1.0f / 5040 + s * (1.0f / 362880))));
    const float cosine = 1 + s * (-1.0f / 2 + s * (1.0f / 24 + s * (-1.0f / 720 + s * (1.0f / 40320))));
    const float signed_radius = angle & 0x80000000u ? -radius : radius;
    *second = signed_radius * (angle & 0x40000000u ? cosine : sine);
    return signed_radius * (angle & 0x40000000u ? sine : cosine);
}

#ifdef UCL_RANDOM_DOUBLE
// An odd multiple of 2^-53.
UCL_RANDOM_FUNCTION double ucl_random_unit_double(ucl_random_u64 bits) { return (double)(bits >> 11 | 1u) * 0x1p-53; }

UCL_RANDOM_FUNCTION double ucl_random_pair_double(ucl_random_u64 length, ucl_random_u64 angle, double *second) {
    const double radius = sqrt(-2 * log(ucl_random_unit_double(length)));
    const double a = (ucl_random_unit_double(angle << 2) - 0.5) * 1.5707963267948966, s = a * a;
    const double sine = a + a * s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880 + s * (-1.0 / 39916800
        + s * (1.0 / 6227020800.0 + s * (-1.0 / 1307674368000.0)))))));
    const double cosine = 1 + s * (-1.0 / 2 + s * (1.0 / 24 + s * (-1.0 / 720 + s * (1.0 / 40320 + s * (-1.0 / 3628800
        + s * (1.0 / 479001600 + s * (-1.0 / 87178291200.0 + s * (1.0 / 20922789888000.0))))))));
    const double signed_radius = angle >> 63 ? -radius : radius;
    *second = signed_radius * (angle >> 62 & 1 ? cosine : sine);
    return signed_radius * (angle >> 62 & 1 ? sine : cosine);
}
#endif

// ---- Drawing one number after another ----

// Keep it in a private variable. It has no array, so that it stays in registers.
typedef struct {
    ucl_random_u64 seed, stream, block;
    // The next words, of which `left` are valid.
    ucl_random_words words;
    int left, has_float, has_double;
    // The second of a pair of normal numbers.
    float spare_float;
#ifdef UCL_RANDOM_DOUBLE
    double spare_double;
#endif
} ucl_random;

UCL_RANDOM_FUNCTION unsigned int ucl_random_uint(ucl_random *random) {
    if (random->left == 0) {
        random->words = ucl_philox(random->seed, random->stream, random->block++);
        random->left = 4;
    }
    const unsigned int word = random->words.x;
    random->words.x = random->words.y;
    random->words.y = random->words.z;
    random->words.z = random->words.w;
    --random->left;
    return word;
}

// A generator whose next word is that at `position`.
UCL_RANDOM_FUNCTION ucl_random ucl_random_at(ucl_random_u64 seed, ucl_random_u64 stream, ucl_random_u64 position) {
    ucl_random random = {seed, stream, position / 4};
    for (unsigned int skipped = 0; skipped < position % 4; ++skipped) ucl_random_uint(&random);
    return random;
}

UCL_RANDOM_FUNCTION ucl_random_u64 ucl_random_ulong(ucl_random *random) {
    const unsigned int low = ucl_random_uint(random);
    return ucl_random_join(low, ucl_random_uint(random));
}

// From 0 to `count` - 1.
UCL_RANDOM_FUNCTION unsigned int ucl_random_below(ucl_random *random, unsigned int count) {
    const unsigned int low = ucl_random_uint(random);
    return ucl_random_scale(low, ucl_random_uint(random), count);
}

// Between 0 and 1, and neither of them.
UCL_RANDOM_FUNCTION float ucl_random_float(ucl_random *random) { return ucl_random_unit_float(ucl_random_uint(random)); }

// With mean 0 and variance 1.
UCL_RANDOM_FUNCTION float ucl_random_normal_float(ucl_random *random) {
    random->has_float ^= 1;
    if (!random->has_float) return random->spare_float;
    const unsigned int length = ucl_random_uint(random);
    return ucl_random_pair_float(length, ucl_random_uint(random), &random->spare_float);
}

#ifdef UCL_RANDOM_DOUBLE
UCL_RANDOM_FUNCTION double ucl_random_double(ucl_random *random) { return ucl_random_unit_double(ucl_random_ulong(random)); }

UCL_RANDOM_FUNCTION double ucl_random_normal_double(ucl_random *random) {
    random->has_double ^= 1;
    if (!random->has_double) return random->spare_double;
    const ucl_random_u64 length = ucl_random_ulong(random);
    return ucl_random_pair_double(length, ucl_random_ulong(random), &random->spare_double);
}
#endif

#endif
