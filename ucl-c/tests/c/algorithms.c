// Map, reduce, scan and compaction.

#include "harness.h"

static void built_in_reductions_give_their_results(void) {
  UPLOAD(x, float, 3, -4, 12, 0);
  const struct { uint32_t op; float wanted; } cases[] = {{UCL_OP_SUM, 11}, {UCL_OP_MIN, -4}, {UCL_OP_MAX, 12}, {UCL_OP_NORM, 13}};
  float found;
  for (size_t i = 0; i < COUNT(cases); i++) {
    OK(ucl_reduce(queue, cases[i].op, x, UCL_F32, &found));
    REQUIRE(found == cases[i].wanted);
  }
  uint64_t least, greatest;
  OK(ucl_reduce(queue, UCL_OP_ARGMIN, x, UCL_U64, &least));
  OK(ucl_reduce(queue, UCL_OP_ARGMAX, x, UCL_U64, &greatest));
  OK(ucl_dot(queue, 0, x, x, UCL_F32, &found));
  REQUIRE(least == 1 && greatest == 2 && found == 169);
  FAILS(ucl_reduce(queue, UCL_OP_ARGMIN, x, UCL_F32, &found), UCL_ERROR_INVALID, "`u64`, not `f32`");

  UPLOAD(bytes, uint8_t, 200, 100);
  uint8_t sum;
  FAILS(ucl_reduce(queue, UCL_OP_SUM, bytes, UCL_U8, &sum), UCL_ERROR_OVERFLOW, "UCL_OP_WRAPPING_SUM");
  OK(ucl_reduce(queue, UCL_OP_WRAPPING_SUM, bytes, UCL_U8, &sum));
  REQUIRE(sum == 44);
}

static void keys_are_counted_and_reduced(void) {
  UPLOAD(keys, int, 1, 1, 2);
  UPLOAD(sums, int, 1, 1, 2);
  UPLOAD(counts, int, 9, 9, 9);
  UPLOAD(unique, int, 9, 9, 9);
  OK(ucl_histogram_keys(queue, keys, NULL, counts));
  HOLDS(counts, int, 0, 2, 1);
  size_t runs;
  OK(ucl_reduce_by_key(queue, UCL_OP_SUM, keys, keys, unique, counts, &runs));
  REQUIRE(runs == 2);
  HOLDS(unique, int, 1, 2, 9);
  HOLDS(counts, int, 2, 2, 1);
  UPLOAD(count, uint64_t, 0);
  OK(ucl_reduce_by_key_into(queue, UCL_OP_SUM, keys, counts, unique, sums, count));
  HOLDS(sums, int, 4, 1, 2);
  OK(ucl_unique_into(queue, counts, unique, count));
  OK(ucl_unique(queue, unique, counts, &runs));
  HOLDS(count, uint64_t, 2);
  REQUIRE(runs == 3);
  OK(ucl_histogram_even(queue, keys, 0, 6, keys, counts));
  HOLDS(counts, int, 2, 2, 0);
  FAILS(ucl_gather(queue, keys, counts, keys), UCL_ERROR_ARGUMENT, "`output` overlaps `x`");
  FAILS(ucl_histogram_edges(queue, keys, NULL, NULL, counts), UCL_ERROR_INVALID, "NULL");
}

static void offsets_and_indices_pick_elements(void) {
  UPLOAD(x, int, 1, 1, 2);
  UPLOAD(offsets, int, 0, 1, 3);
  UPLOAD(two, int, 9, 9);
  UPLOAD(three, int, 9, 9, 9);
  OK(ucl_reduce_segments(queue, UCL_OP_SUM, x, offsets, two));
  HOLDS(two, int, 1, 3);
  OK(ucl_lower_bound(queue, offsets, x, three));
  HOLDS(three, int, 1, 1, 2);
  OK(ucl_upper_bound(queue, offsets, x, three));
  OK(ucl_scan_segments(queue, UCL_OP_SUM, UCL_ALGO_EXCLUSIVE, three, offsets, three));
  HOLDS(three, int, 0, 0, 2);
  OK(ucl_scatter(queue, x, offsets, three));
  FAILS(ucl_queue_finish(queue), UCL_ERROR_INVALID, "outside the 3 elements");
}

static void graph_keeps_results_on_the_device(void) {
  UPLOAD(x, float, 1, 2, 3);
  UPLOAD(sum, float, 0);
  UPLOAD(dot, float, 0);
  MAKE(ucl_graph, graph, ucl_graph_new, device);
  OK(ucl_exclusive_sum(graph, 0, x, x));
  OK(ucl_reduce_into(graph, UCL_OP_SUM, x, sum));
  OK(ucl_dot_into(graph, 0, x, x, dot));
  OK(ucl_queue_replay(queue, graph));
  HOLDS(x, float, 0, 1, 3);
  HOLDS(sum, float, 4);
  HOLDS(dot, float, 10);
  OK(ucl_inclusive_sum(queue, 0, x, x));
  HOLDS(x, float, 0, 1, 4);
}

static void sorts_are_stable(void) {
  UPLOAD(keys, int, 6, -1, 5, 6);
  UPLOAD(order, int, 0, 0, 0, 0);
  UPLOAD(sorted, int, 0, 0, 0, 0);
  OK(ucl_argsort(queue, UCL_SORT_DESCENDING, 0, 0, keys, order));
  HOLDS(order, int, 0, 3, 2, 1);
  OK(ucl_sort(queue, 0, 1, 1, keys, sorted));
  HOLDS(sorted, int, 5, 6, -1, 6);
  OK(ucl_sort_pairs(queue, 0, 0, 0, keys, order, keys, order));
  HOLDS(keys, int, -1, 5, 6, 6);
  HOLDS(order, int, 3, 2, 0, 1);
  FAILS(ucl_sort(queue, 0, 30, 3, keys, keys), UCL_ERROR_ARGUMENT, "30..33");
}

static void compaction_keeps_the_flagged(void) {
  UPLOAD(x, float, 1, 2, 3);
  UPLOAD(keep, int, 1, 0, 1);
  UPLOAD(out, float, 0, 0);
  UPLOAD(count, uint64_t, 0);
  size_t found;
  OK(ucl_compact(queue, x, keep, out, &found));
  REQUIRE(found == 2);
  OK(ucl_zero(queue, out));
  OK(ucl_compact_into(queue, x, keep, out, count));
  HOLDS(out, float, 1, 3);
  HOLDS(count, uint64_t, 2);
}

static void own_code_maps_reduces_scans_and_compacts(void) {
  UPLOAD(x, int, 1, 2, 3);
  UPLOAD(y, int, 0, 0, 0);
  MAKE(ucl_source, helpers, ucl_source_from_text, "int square(int x) { return x * x; }");
  MAKE(ucl_algorithm, map, ucl_map_new, "a, x, y", "y = a + square(x)", helpers);
  OK(ucl_algorithm_run(queue, map, UCL_ARGS(1, x, ucl_output(y)), NULL));
  HOLDS(y, int, 2, 5, 10);

  ucl_operator product = {sizeof product, 0, UCL_I32, "a, b", "a * b", "1"};
  MAKE(ucl_algorithm, reduction, ucl_reduction_new, "x, y", "x + y", &product, NULL);
  int found;
  UPLOAD(result, int, 0);
  OK(ucl_algorithm_result(queue, reduction, UCL_ARGS(x, y), UCL_I32, &found));
  OK(ucl_algorithm_run(queue, reduction, UCL_ARGS(x, x), result));
  REQUIRE(found == 3 * 7 * 13);
  HOLDS(result, int, 2 * 4 * 6);

  ucl_operator greatest = {.size = sizeof greatest, .op = UCL_OP_MAX, .element = UCL_I32};
  MAKE(ucl_algorithm, scan, ucl_scan_new, "x, y", "x % 3", &greatest, 0, NULL);
  OK(ucl_algorithm_run(queue, scan, UCL_ARGS(x, ucl_output(y)), NULL));
  HOLDS(y, int, 1, 2, 2);

  MAKE(ucl_algorithm, compaction, ucl_compaction_new, "x", "x > 1", "10 * x", UCL_ALGO_TRUNCATING, NULL);
  uint64_t count;
  UPLOAD(counted, uint64_t, 0);
  OK(ucl_algorithm_result(queue, compaction, UCL_ARGS(x, ucl_output(result)), UCL_U64, &count));
  OK(ucl_algorithm_run(queue, compaction, UCL_ARGS(x, ucl_output(y)), counted));
  REQUIRE(count == 2);
  HOLDS(result, int, 20);
  HOLDS(y, int, 20, 30, 2);

  FAILS(ucl_algorithm_run(queue, map, UCL_ARGS(1, x, y), NULL), UCL_ERROR_ARGUMENT, "as `ucl_output`");
  FAILS(ucl_algorithm_run(queue, map, UCL_ARGS(1, x, ucl_output(y)), result), UCL_ERROR_INVALID, "no result");
  FAILS(ucl_algorithm_run(queue, reduction, UCL_ARGS(x, y), NULL), UCL_ERROR_INVALID, "result is NULL");
  FAILS(ucl_algorithm_run(queue, compaction, NULL, 0, counted), UCL_ERROR_INVALID, "ucl_output");
}

int main(void) {
  RUN(built_in_reductions_give_their_results);
  RUN(keys_are_counted_and_reduced);
  RUN(offsets_and_indices_pick_elements);
  RUN(graph_keeps_results_on_the_device);
  RUN(sorts_are_stable);
  RUN(compaction_keeps_the_flagged);
  RUN(own_code_maps_reduces_scans_and_compacts);
}
