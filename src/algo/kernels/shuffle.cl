// Passes an operator's states between the items of a warp.
#pragma ucl only algo_ ALGO_

#define ALGO_WORDS ((sizeof(algo_state) + 3) / 4)
typedef union { algo_state state; uint words[ALGO_WORDS]; } algo_bits;

// The state of the item of that rank, which counts modulo the warp's size. Without warps, its own.
ALGO_INLINE algo_state algo_shuffle(algo_state state, uint rank) {
#if ALGO_WARPS
    algo_bits bits;
    bits.state = state;
    ALGO_EACH(word, ALGO_WORDS) bits.words[word] = sub_group_shuffle(bits.words[word], rank);
    return bits.state;
#else
    return state;
#endif
}
