// What happens between the passes of a transform, element by element. `rearrange.rs` describes the modes.

#include "ucl/fft/common.cl"

enum { MULTIPLY, WIDEN, NARROW, MIRROR, SPLIT, JOIN, SYMMETRIZE };

typedef struct {
    ulong groups, from_size, to_size, inner;
    uint lengths[3], mode;
} layout;

// The row with the negated frequencies on the leading axes.
INLINE ulong opposite(layout p, ulong row) {
    const uint planes = p.lengths[0], rows = p.lengths[1], own = row % (planes * rows);
    return row - own + (planes - own / rows) % planes * rows + (rows - own % rows) % rows;
}

INLINE pair element(layout p, ulong index, __global const pair *from, pair signs, __global const pair *table) {
    if (p.mode == WIDEN) return (pair)(((__global const real *)from)[index], 0);
    const ulong group = index / p.to_size, at = index - group * p.to_size;
    __global const pair *own = from + group * p.from_size;
    if (p.mode == MIRROR && at >= p.from_size) return conjugate(own[p.to_size - at] * signs);
    if (p.mode == SPLIT) return untangle(own[at < p.from_size ? at : 0], own[at ? p.from_size - at : 0], table[at]);
    if (at >= p.from_size) return 0;

    pair v = own[at] * signs;
    if (p.mode == JOIN) {
        pair mirrored = own[p.to_size - at] * signs;
        if (at == 0) v.y = mirrored.y = 0;
        return untangle(v, mirrored, table[at]);
    }
    if (p.mode == SYMMETRIZE && (at == 0 || 2 * at == p.lengths[2])) {
        const ulong other = opposite(p, group);
        if (other == group) return (pair)(v.x, 0);
        return (v + conjugate(from[other * p.from_size + at])) / 2;
    }
    if (p.mode == MIRROR && at == 0) v.y = 0;
    return table ? times(v, table[at / p.inner]) : v;
}

// Without `from`, it works in place.
__kernel void fft_rearrange(ENDS, layout p) {
    const ulong count = p.groups * p.to_size, step = get_local_size(0);
    const ulong first = get_group_id(0) * step * HELD + get_local_id(0);
    __global const pair *input = (__global const pair *)(from ? from : to);
    pair v[HELD];
    EACH(k, HELD) {
        v[k] = 0;
        if (first + k * step < count) v[k] = element(p, first + k * step, input, (pair)(1, sign), (__global const pair *)table) * scale;
    }
    EACH(k, HELD) {
        const ulong index = first + k * step;
        if (index < count && p.mode == NARROW) to[index] = v[k].x;
        else if (index < count) ((__global pair *)to)[index] = v[k];
    }
}
