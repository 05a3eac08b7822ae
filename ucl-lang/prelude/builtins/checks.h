// What the pass in src/passes/bounds calls. This file is both C++ and OpenCL C.
// src/checks.rs describes a launch's `finding`, and src/passes/bounds/state.rs an item's `state`.

//: _UCL_STOPS
// Whether an item stops at a bad access. Where the others do not wait for it, that is far faster: a
// test that has passed then holds, and nothing has to survive the call that reports.
#ifdef UCL_CUDA
#define UCL_STOPS 1
#else
#define UCL_STOPS 0
#endif

//: _UCL_RARE
#ifdef UCL_CUDA
#define UCL_RARE static __noinline__
#else
#define UCL_RARE static __attribute__((noinline, cold))
#endif

//: _UCL_FINDING
#if defined(UCL_CUDA) || defined(UCL_HOST)
#define UCL_FINDING ulong *finding
#else
#define UCL_FINDING __global ulong *finding
#endif

//: _ucl_report
// Each word starts with the item's rank, so the same item wins in all of them, with no lock.
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
UCL_RARE void ucl_report(volatile UCL_FINDING, ulong when, uint site, uint origin, ulong offset, ulong bytes) {
#if UCL_STOPS
#define UCL_ALONG(axis, outer) (((outer) * get_num_groups(axis) + get_group_id(axis)) * get_local_size(axis) + get_local_id(axis))
    when |= UCL_ALONG(0, UCL_ALONG(1, UCL_ALONG(2, 0))) & 0xfffffffffU;
#endif
    const ulong rank = ~(when >> 36 < 0xffe ? when : (when & 0xfffffffffU) | (ulong)0xffe << 36) << 16;
#if defined(UCL_CUDA) || defined(UCL_HOST) || defined(cl_khr_int64_extended_atomics)
    if (finding[0] >= rank) return;
#define UCL_PUT(word, value) atom_max(word, value)
#else
    if (atomic_xchg((volatile __global uint *)(finding + 12), 1u)) return;
#define UCL_PUT(word, value) *(word) = value
#endif
#ifndef UCL_HOST
#pragma unroll 1
#endif
    for (uint at = 0; at < 12; ++at) {
        const ulong whole = at < 4 ? (ulong)origin << 32 | site : at < 8 ? offset : bytes;
        UCL_PUT(finding + at, rank | (whole >> at % 4 * 16 & 0xffff));
    }
}

//: ucl_refuse
inline int ucl_refuse(UCL_FINDING, ulong *state, uint site, uint origin, ulong offset, ulong bytes) {
    // PoCL 5.0 crashes on the paths that its optimiser makes if it can follow this flag.
    volatile ulong *was_refused = state;
    if (UCL_STOPS || !*was_refused) ucl_report(finding, state[1], site, origin, offset, bytes);
#if UCL_STOPS
    asm volatile("exit;");
    __builtin_unreachable();
#else
    *was_refused = 1;
    return 0;
#endif
}

//: ucl_fits
inline int ucl_fits(ulong offset, ulong size, ulong bytes) { return offset < (bytes < size ? 0 : bytes - size + 1); }

//: _ucl_is_in_a_row
// The extent of a matrix with gaps is its first row, so that other pointers pay nothing for rows.
#if UCL_STOPS
inline int
#else
UCL_RARE int
#endif
ucl_is_in_a_row(UCL_FINDING, uint origin, ulong offset, ulong size, ulong bytes) {
    if (origin >= 4096 || offset >= finding[16 + 3 * origin]) return 0;
    const ulong pitch = finding[17 + 3 * origin];
#if UCL_STOPS
    // A division would be a call, and cost every kernel registers. This is at most one row short.
    ulong row;
    asm("mul.hi.u64 %0, %1, %2;" : "=l"(row) : "l"(offset), "l"(finding[18 + 3 * origin]));
    offset -= row * pitch;
    return ucl_fits(offset < pitch ? offset : offset - pitch, size, bytes);
#else
    return ucl_fits(offset % pitch, size, bytes);
#endif
}

//: ucl_allows
inline int ucl_allows(UCL_FINDING, ulong *state, uint site, uint origin, ulong offset, ulong bytes, ulong size) {
    return __builtin_expect(ucl_fits(offset, size, bytes), 1) || ucl_is_in_a_row(finding, origin, offset, size, bytes) ||
           ucl_refuse(finding, state, site, origin, offset, bytes);
}

//: ucl_allows_run
inline int ucl_allows_run(UCL_FINDING, ulong *state, uint site, uint origin, ulong offset, ulong bytes, ulong size, ulong count, ulong stride) {
    if (count == 0 || ((count | stride) >> 28 == 0 && ucl_fits(offset, ((count - 1) * stride + 1) * size, bytes))) return 1;
    for (ulong at = 0; at < (stride ? count : 1); ++at)
        if (!ucl_allows(finding, state, site, origin, offset + at * stride * size, bytes, size)) return 0;
    return 1;
}

//: ucl_text_bytes
// What `printf` reads of a string: at most `most` bytes. It looks at none outside the extent.
#define UCL_TEXT_BYTES(Letter) \
    inline ulong ucl_text_bytes(const Letter *text, ulong offset, ulong bytes, ulong most) { \
        ulong count = 1; \
        while (count < most && offset < bytes && count <= bytes - offset && text[count - 1]) ++count; \
        return count; \
    }
#if defined(UCL_CUDA) || defined(UCL_HOST)
UCL_TEXT_BYTES(uchar)
#else
UCL_TEXT_BYTES(__global uchar) UCL_TEXT_BYTES(__local uchar) UCL_TEXT_BYTES(__constant uchar) UCL_TEXT_BYTES(__private uchar)
#endif

//: ucl_goes_on
inline int ucl_goes_on(volatile UCL_FINDING, ulong *state, int waits, ulong turns) {
#if UCL_STOPS
    // It may be waiting for an item that has stopped, or counting to what that one did not write.
    state[2] = (uint)state[2] + 1;
    if (__builtin_expect((state[2] & 0xfff) == 0, 0) && finding[0]) asm volatile("exit;");
    return 1;
#else
    if (__builtin_expect(!state[0] && !(waits && finding[0]), 1)) return 1;
    return state[2] < turns && ++state[2];
#endif
}

//: ucl_keep
// A row has the start, bytes and origin of an extent, its address space, and the lowest and highest
// pointers into it that were stored.
inline void ucl_keep(ulong *state, uint room, uint space, uint origin, ulong start, ulong bytes, ulong low, ulong high) {
    const uint count = (uint)state[6];
    if (count > room) return;
    ulong *row = state + 7;
    for (uint at = 0; at < count; ++at, row += 5) {
        // Once rows are scarce, the arrays of one origin share one.
        if (row[2] != ((ulong)space << 32 | origin) || (row[0] != start && count + 16 < room)) continue;
        const ulong end = row[0] + row[1] > start + bytes ? row[0] + row[1] : start + bytes;
        if (start < row[0]) row[0] = start;
        row[1] = end - row[0];
        if (low < row[3]) row[3] = low;
        if (high > row[4]) row[4] = high;
        return;
    }
    state[6] = count + 1;
    if (count < room) row[0] = start, row[1] = bytes, row[2] = (ulong)space << 32 | origin, row[3] = low, row[4] = high;
}

//: ucl_find
// Gives the extent of a pointer that lost its own. If several are possible, it covers them all.
// One that `is_own` was stored by this item, so a row that it was stored in beats one that it is in.
inline void ucl_find(ulong *state, uint room, uint space, ulong address, int is_own) {
    const uint unknown = 4098, count = (uint)state[6];
    ulong start = 0, end = address ? ~(ulong)0 : 0, origin = address ? unknown : 4096;
    const ulong *row = state + 7;
    int best = 0;
    for (uint at = 0; at < count && count <= room; ++at, row += 5) {
        const int rank = address >= row[3] && address <= row[4] ? 1 + is_own : address - row[0] <= row[1];
        if (row[2] >> 32 != space || rank == 0 || rank < best) continue;
        if (rank > best) best = rank, start = row[0], end = row[0] + row[1], origin = (uint)row[2];
        if (row[0] < start) start = row[0], origin = unknown;
        if (row[0] + row[1] > end) end = row[0] + row[1], origin = row[0] == start ? (uint)row[2] : unknown;
    }
    state[3] = start, state[4] = end - start, state[5] = origin;
}
