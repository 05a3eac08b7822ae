// Lennard-Jones molecular dynamics in reduced units, in a periodic cube.
//
// A step is drift, bin, sort_cells, list_neighbours, force. The three in the middle return at once
// unless drift saw an atom move half the skin, so the host never has to look. Now and then the host
// sorts the atoms by find_cells, and has reorder move them, so that neighbours stay close in memory.

// Pair forces are worked out in PAIR; they are added up, and atoms are moved, in SUM.
#ifndef PAIR
#define PAIR float
#define SUM double
#endif

#define JOIN(a, b) a##b
#define FOUR(type) JOIN(type, 4)
typedef PAIR pair;
typedef SUM sum;
typedef FOUR(PAIR) pair4;
typedef FOUR(SUM) sum4;

typedef struct {
    sum side;
    sum time_step;
    sum cutoff;
    sum skin;
    uint atoms;
    uint cells_per_side;
    uint cell_capacity;
    uint list_capacity;
    uint list_pitch;
    uint unused;
} Box;

// Places in `flags`.
enum { STALE, OVERFLOW, REBUILDS };

inline pair4 to_pair(sum4 x) { return (pair4)((pair)x.x, (pair)x.y, (pair)x.z, (pair)0); }

// The nearest periodic image of a difference.
inline pair nearest(pair d, pair side, pair per_side) { return d - side * rint(d * per_side); }

inline pair4 separation(pair4 a, pair4 b, pair side) {
    pair per_side = 1 / side;
    pair x = nearest(a.x - b.x, side, per_side), y = nearest(a.y - b.y, side, per_side), z = nearest(a.z - b.z, side, per_side);
    return (pair4)(x, y, z, x * x + y * y + z * z);
}

inline int cell_along(sum x, Box box) {
    return clamp((int)(x / box.side * box.cells_per_side), 0, (int)box.cells_per_side - 1);
}

inline sum4 wrapped(sum4 x, Box box) { return x - box.side * floor(x / box.side); }

inline uint cell_of(sum4 x, Box box) {
    uint n = box.cells_per_side;
    return (cell_along(x.z, box) * n + cell_along(x.y, box)) * n + cell_along(x.x, box);
}

__kernel void find_cells(Box box, __global const sum4 *restrict position, __global uint *restrict cell) {
    uint i = get_global_id(0);
    if (i < box.atoms) cell[i] = cell_of(wrapped(position[i], box), box);
}

// `old` has the positions, the velocities and the forces. The lists name atoms by their old places.
__kernel void reorder(Box box, __global const uint *restrict order, __global const sum4 *restrict old,
                      __global const uint *restrict old_label, __global sum4 *restrict position,
                      __global sum4 *restrict velocity, __global sum4 *restrict force,
                      __global uint *restrict label, __global uint *flags) {
    uint i = get_global_id(0);
    if (i >= box.atoms) return;
    uint from = order[i];
    position[i] = old[from];
    velocity[i] = old[box.atoms + from];
    force[i] = old[2 * box.atoms + from];
    label[i] = old_label[from];
    if (i == 0) flags[STALE] = 1;
}

// The first half of velocity Verlet.
__kernel void drift(Box box, __global sum4 *restrict position, __global sum4 *restrict velocity,
                    __global const sum4 *restrict force, __global pair4 *restrict near,
                    __global const pair4 *restrict listed_at, __global uint *flags) {
    uint i = get_global_id(0);
    if (i >= box.atoms) return;
    sum4 v = velocity[i] + box.time_step / 2 * force[i];
    sum4 x = position[i] + box.time_step * v;
    velocity[i] = v;
    position[i] = x;
    pair4 here = to_pair(x), moved = here - listed_at[i];
    near[i] = here;
    pair allowed = (pair)box.skin / 2;
    // Written so that a position that is not a number also counts.
    if (!(dot(moved, moved) <= allowed * allowed)) atomic_or(&flags[STALE], 1u);
}

// Wraps atoms into the box, and puts each in its cell.
__kernel void bin(Box box, __global sum4 *restrict position, __global pair4 *restrict near,
                  __global pair4 *restrict listed_at, __global uint *filled,
                  __global uint *restrict cells, __global uint *flags) {
    uint i = get_global_id(0);
    if (i >= box.atoms || !flags[STALE]) return;
    sum4 x = wrapped(position[i], box);
    position[i] = x;
    near[i] = listed_at[i] = to_pair(x);
    uint cell = cell_of(x, box), place = atomic_inc(&filled[cell]);
    if (place < box.cell_capacity) cells[cell * box.cell_capacity + place] = i;
    else atomic_or(&flags[OVERFLOW], 1u);
}

// Atomics fill a cell in any order. Sorting makes every run add forces in the same one.
__kernel void sort_cells(Box box, __global const uint *restrict filled, __global const uint *restrict cells,
                         __global const pair4 *restrict near, __global uint *restrict members,
                         __global pair4 *restrict members_at, __global const uint *flags) {
    uint slot = get_global_id(0), cell = slot / box.cell_capacity, first = cell * box.cell_capacity;
    uint n = box.cells_per_side;
    if (cell >= n * n * n || !flags[STALE]) return;
    uint count = min(filled[cell], box.cell_capacity);
    if (slot - first >= count) return;
    uint atom = cells[slot], rank = 0;
    for (uint k = 0; k < count; k++) rank += cells[first + k] < atom;
    members[first + rank] = atom;
    members_at[first + rank] = near[atom];
}

// Row k of `list` holds every atom's k-th neighbour, so that a warp reads it in one piece.
__kernel void list_neighbours(Box box, __global const sum4 *restrict position, __global const uint *restrict filled,
                              __global const uint *restrict members, __global const pair4 *restrict members_at,
                              __global uint *restrict list, __global uint *restrict listed, __global uint *flags) {
    uint i = get_global_id(0);
    if (i >= box.atoms || !flags[STALE]) return;
    sum4 x = position[i];
    pair4 here = to_pair(x);
    int n = box.cells_per_side, cx = cell_along(x.x, box), cy = cell_along(x.y, box), cz = cell_along(x.z, box);
    pair reach = (pair)(box.cutoff + box.skin), side = (pair)box.side;
    uint found = 0;
    for (int around = 0; around < 27; around++) {
        int ax = cx + around % 3 - 1, ay = cy + around / 3 % 3 - 1, az = cz + around / 9 - 1;
        int wx = (ax >= n) - (ax < 0), wy = (ay >= n) - (ay < 0), wz = (az >= n) - (az < 0);
        uint cell = ((az - wz * n) * n + ay - wy * n) * n + ax - wx * n;
        pair4 image = here - side * (pair4)((pair)wx, (pair)wy, (pair)wz, (pair)0);
        uint first = cell * box.cell_capacity, end = first + min(filled[cell], box.cell_capacity);
        for (uint slot = first; slot < end; slot++) {
            pair4 d = image - members_at[slot];
            if (d.x * d.x + d.y * d.y + d.z * d.z < reach * reach && members[slot] != i) {
                if (found < box.list_capacity) list[(size_t)found * box.list_pitch + i] = members[slot];
                found++;
            }
        }
    }
    if (found > box.list_capacity) atomic_or(&flags[OVERFLOW], 1u);
    listed[i] = min(found, box.list_capacity);
}

// The force on an atom and, in w if asked, its half of each pair's energy.
inline sum4 interact(Box box, uint i, __global const pair4 *restrict near, __global const uint *restrict list,
                     uint count, bool with_energy) {
    pair4 here = near[i];
    pair cutoff = (pair)box.cutoff, side = (pair)box.side;
    sum4 total = (sum4)(0);
#pragma unroll 4
    for (uint k = 0; k < count; k++) {
        pair4 d = separation(here, near[list[(size_t)k * box.list_pitch + i]], side);
        pair r2 = d.w < cutoff * cutoff ? 1 / d.w : 0, r6 = r2 * r2 * r2;
        pair scale = 48 * r6 * (r6 - (pair)0.5f) * r2;
        total += (sum4)((sum)(scale * d.x), (sum)(scale * d.y), (sum)(scale * d.z), with_energy ? (sum)(2 * r6 * (r6 - 1)) : (sum)0);
    }
    return total;
}

// New forces, and a kick by them: the second half of velocity Verlet. It also resets the cells.
__kernel void force(Box box, sum kick, __global const pair4 *restrict near, __global const uint *restrict list,
                    __global const uint *restrict listed, __global sum4 *restrict force,
                    __global sum4 *restrict velocity, __global uint *restrict filled, __global uint *flags) {
    uint i = get_global_id(0), n = box.cells_per_side;
    if (i >= box.atoms) return;
    sum4 f = interact(box, i, near, list, listed[i], false);
    force[i] = f;
    velocity[i] += kick * f;
    for (uint cell = i; cell < n * n * n; cell += box.atoms) filled[cell] = 0;
    if (i == 0) {
        flags[REBUILDS] += flags[STALE];
        flags[STALE] = 0;
    }
}

__kernel void energies(Box box, __global const pair4 *restrict near, __global const uint *restrict list,
                       __global const uint *restrict listed, __global const sum4 *restrict velocity,
                       __global sum *restrict potential, __global sum *restrict kinetic) {
    uint i = get_global_id(0);
    if (i >= box.atoms) return;
    potential[i] = interact(box, i, near, list, listed[i], true).w;
    kinetic[i] = dot(velocity[i], velocity[i]) / 2;
}
