// Makes LAMMPS's `tersoff` take its general kernels, as its CUDA build does. Those for one element
// leave out a term of the force on steps with per-atom output.
#include "lal_base_three.h"

// The argument after these twelve is the one element, or -1.
#define init_three(a, b, c, d, e, f, g, h, i, j, k, l, element, ...) \
  init_three(a, b, c, d, e, f, g, h, i, j, k, l, -1, __VA_ARGS__)
