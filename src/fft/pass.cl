// One pass over memory: transforms many lines of one length in local memory.
//
// A block takes some lines, and the same few items share each. A line is loaded, goes through stages of
// butterflies in place, and is stored. Lengths, radices and places come from `pass.rs` at run time, so one
// program serves every transform.

#include "ucl/fft/common.cl"

// `pass.rs` describes the fields.
typedef struct {
    ulong lines, radices;
    uint len, from_stride, to_stride, pitch, line_bits, item_bits;
    uint inner, extra, fine_bits, joins, splits;
    uint gap, from_leaps[8], to_leaps[8];
} layout;

// `a` times exp(-2 pi i sixteenths / 16), for less than half a turn.
INLINE pair turned(pair a, uint sixteenths) {
    const real cosine = 0.92387953251128675613, sine = 0.38268343236508977173, diagonal = 0.70710678118654752440;
    if (sixteenths >= 4) a = (pair)(a.y, -a.x);
    if (sixteenths % 4 == 1) return times(a, (pair)(cosine, -sine));
    if (sixteenths % 4 == 2) return (pair)(a.x + a.y, a.y - a.x) * diagonal;
    if (sixteenths % 4 == 3) return times(a, (pair)(sine, -cosine));
    return a;
}

INLINE void halve(const uint radix, const uint gap, pair *v) {
    EACH(k, radix / 2) {
        const uint at = k / gap * 2 * gap + k % gap;
        const pair a = v[at], b = v[at + gap];
        v[at] = a + b;
        v[at + gap] = turned(a - b, k % gap * 8 / gap);
    }
}

INLINE void even_butterfly(const uint radix, pair *v, pair *result) {
    if (radix >= 16) halve(radix, 8, v);
    if (radix >= 8) halve(radix, 4, v);
    if (radix >= 4) halve(radix, 2, v);
    halve(radix, 1, v);
    EACH(k, radix) result[k] = v[((k & 1) << 3 | (k & 2) << 1 | (k & 4) >> 1 | k >> 3) * radix / 16];
}

// Results k and radix - k share their products.
INLINE void odd_butterfly(const uint radix, pair *v, pair *result, __global const pair *roots) {
    result[0] = v[0];
    EACH(j, radix / 2) {
        const pair a = v[j + 1], b = v[radix - 1 - j];
        v[j + 1] = a + b;
        v[radix - 1 - j] = a - b;
        result[0] += v[j + 1];
    }
    EACH(k, radix / 2) {
        pair even = v[0], odd = 0;
        EACH(j, radix / 2) {
            const uint power = (k + 1) * (j + 1) % radix;
            const pair root = roots[min(power, radix - power)];
            even += v[j + 1] * root.x;
            odd += v[radix - 1 - j] * (2 * power < radix ? root.y : -root.y);
        }
        result[k + 1] = (pair)(even.x - odd.y, even.y + odd.x);
        result[radix - 1 - k] = (pair)(even.x + odd.y, even.y - odd.x);
    }
}

// How far a line has come: the length of its parts, and the next stage's tables.
typedef struct { uint span, roots, butterflies; } progress;

// An item's line in the block, and the first of its elements or butterflies there.
typedef struct { uint line, first; } share;

// Neighbouring items take neighbours in memory: elements of a line if its stride is 1, and else lines.
INLINE share share_of(layout p, uint stride) {
    const uint item = get_local_id(0);
    const share own = {
        stride == 1 ? item >> p.item_bits : item & ((1u << p.line_bits) - 1),
        stride == 1 ? item & ((1u << p.item_bits) - 1) : item >> p.line_bits,
    };
    return own;
}

INLINE ulong line_of(layout p, share own) { return ((ulong)get_group_id(0) << p.line_bits) + own.line; }

// Lines lie side by side in groups of `stride`.
INLINE ulong start_of(ulong line, uint stride, uint len) { return stride == 1 ? line * len : line + line / stride * stride * (len - 1); }

// Most of a large radix's are products of two others, so that less of the table has to stay in the cache.
INLINE pair twiddle(const uint radix, const uint k, uint span, __global const pair *twiddles) {
    if (radix % 8 || k < 4 || k % 4 == 0) return twiddles[(k - 1) * span];
    return times(twiddles[(k - k % 4 - 1) * span], twiddles[(k % 4 - 1) * span]);
}

INLINE progress stage(const uint radix, progress at, layout p, uint first, __local pair *line, __global const pair *table, __global const ushort *places) {
    const uint count = p.len / radix, span = at.span / radix, stride = places[span];
    __global const pair *roots = table + at.roots;
    for (uint index = first; index < count; index += 1u << p.item_bits) {
        const ushort2 butterfly = ((__global const ushort2 *)places)[at.butterflies + index];
        __local pair *elements = line + butterfly.x;
        pair v[16], result[16];
        EACH(k, radix) v[k] = elements[k * stride];
        if (radix % 2) odd_butterfly(radix, v, result, roots);
        else even_butterfly(radix, v, result);
        if (span > 1) {
            __global const pair *twiddles = roots + 16 + (GENERAL ? butterfly.y : index & (span - 1));
            EACH(k, radix) if (k) result[k] = times(result[k], twiddle(radix, k, span, twiddles));
        }
        EACH(k, radix) elements[k * stride] = result[k];
    }
    const progress next = {span, at.roots + 16 + (radix - 1) * span, at.butterflies + count};
    return next;
}

// A root of unity of the whole transform, from a table for the low bits of its power and one for the rest.
INLINE pair root_at(uint power, layout p, __global const pair *table) {
    const uint count = 1u << p.fine_bits;
    const pair coarse = table[p.extra + count + (power >> p.fine_bits)];
    return coarse + times(coarse, table[p.extra + (power & (count - 1))]);
}

// An item moves HELD elements at once, `gap` apart, so that many loads are in flight. In a power of two
// none lies beyond the line, and the distances between their places are always the same.
#define AT(k) (first + k * p.gap)
#define EACH_HELD(k) EACH(k, HELD) if (!GENERAL || AT(k) < p.len)
#define PLACE(k, leaps) (GENERAL ? places[AT(k)] : places[first] + leaps[k])

INLINE void load(layout p, share own, __global const pair *from, real sign, __local pair *line, __global const pair *table, __global const ushort *places) {
    const ulong index = line_of(p, own), jump = (ulong)p.gap * p.from_stride;
    from += start_of(index, p.from_stride, p.len + p.joins);
    for (uint first = own.first; first < p.gap; first += 1u << p.item_bits) {
        __global const pair *next = from + (ulong)first * p.from_stride;
        pair v[HELD];
        uint place[HELD];
        EACH(k, HELD) v[k] = place[k] = 0;
        EACH_HELD(k) {
            v[k] = *next;
            place[k] = PLACE(k, p.from_leaps);
            if (k + 1 < HELD) next += jump;
        }
        EACH(k, HELD) v[k].y *= sign;
        if (p.joins) {
            EACH_HELD(k) {
                pair mirrored = from[p.len - AT(k)] * (pair)(1, sign);
                if (k == 0 && first == 0) v[k].y = mirrored.y = 0;
                v[k] = untangle(v[k], mirrored, table[p.extra + AT(k)]);
            }
        } else if (p.to_stride > p.inner) {
            const uint column = (uint)(index % p.to_stride) / p.inner;
            const pair onward = root_at(column * p.gap, p, table);
            pair root = 0;
            EACH_HELD(k) {
                root = k % 4 ? times(root, onward) : root_at(column * AT(k), p, table);
                v[k] = times(v[k], root);
            }
        }
        EACH_HELD(k) line[place[k]] = v[k];
    }
}

INLINE void store(layout p, share own, __global pair *to, pair scale, __local const pair *line, __global const pair *table, __global const ushort *places) {
    const ulong jump = (ulong)p.gap * p.to_stride;
    to += start_of(line_of(p, own), p.to_stride, p.len + p.splits);
    for (uint first = own.first; first < p.gap; first += 1u << p.item_bits) {
        __global pair *next = to + (ulong)first * p.to_stride;
        pair v[HELD];
        EACH(k, HELD) v[k] = 0;
        EACH_HELD(k) v[k] = line[PLACE(k, p.to_leaps)];
        if (p.splits) {
            EACH_HELD(k) v[k] = untangle(v[k], line[places[k || first ? p.len - AT(k) : 0]], table[p.extra + AT(k)]);
        }
        EACH_HELD(k) {
            *next = v[k] * scale;
            if (k + 1 < HELD) next += jump;
        }
    }
    if (p.splits && own.first == 0) to[p.len] = untangle(line[0], line[0], table[p.extra + p.len]) * scale;
}

// Without `from`, it works in place.
__kernel void fft_pass(ENDS, __global const ushort *places, __local pair *tile, layout p) {
    __global const pair *roots = (__global const pair *)table;
    const share in = share_of(p, p.from_stride), out = share_of(p, p.to_stride);
    const bool has_line = line_of(p, in) < p.lines;
    __local pair *line = tile + in.line * p.pitch;
    if (has_line) load(p, in, (__global const pair *)(from ? from : to), sign, line, roots, places);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint first = has_line ? in.first : p.len;
    progress at = {p.len, 0, p.len};
    // With bits for digits, Oclgrind 21 takes the wrong case.
    for (ulong radices = p.radices; radices; radices /= 17) {
        switch ((uint)(radices % 17)) {
#define STAGE(radix) case radix: at = stage(radix, at, p, first, line, roots, places); break;
            STAGE(2) STAGE(4) STAGE(8)
#if GENERAL
            STAGE(3) STAGE(5) STAGE(7)
#endif
#if GENERAL && RADIX == 16
            STAGE(11) STAGE(13)
#endif
#if RADIX == 16
            STAGE(16)
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (line_of(p, out) < p.lines) store(p, out, (__global pair *)to, scale, tile + out.line * p.pitch, roots, places + p.len);
}
