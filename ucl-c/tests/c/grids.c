// Views with gaps, axes, vectors and the scatter-add.

#include "harness.h"

static void an_interior_is_reduced_whole_and_along_each_axis(void) {
  UPLOAD(all, float, 99, 1, 2, 3, 99, 4, 5, 6);
  UPLOAD(sums, float, 0, 0, 0);
  MAKE(ucl_buffer, inner, ucl_buffer_view, all, 1, 2, 3, 4);
  MAKE(ucl_buffer, two, ucl_buffer_slice, sums, 0, 2);
  OK(ucl_reduce_axis(queue, UCL_OP_SUM, inner, NULL, 0, 0, sums));
  HOLDS(sums, float, 5, 7, 9);
  OK(ucl_reduce_axis(queue, UCL_OP_SUM, inner, (size_t[]){1, 2, 3}, 3, 2, two));
  HOLDS(two, float, 6, 15);
  FAILS(ucl_reduce_axis(queue, UCL_OP_SUM, inner, NULL, 2, 0, sums), UCL_ERROR_INVALID, "NULL");

  const ucl_operator sum = {sizeof sum, UCL_OP_SUM, UCL_VECTOR(UCL_F32, 2), NULL, NULL, NULL};
  MAKE(ucl_algorithm, moments, ucl_reduction_new, "x", "(float2)(x, x * x)", &sum, NULL);
  float both[2];
  OK(ucl_algorithm_result(queue, moments, UCL_ARGS(inner), sum.element, both));
  REQUIRE(both[0] == 21 && both[1] == 91);
  MAKE(ucl_buffer, pairs, ucl_buffer_new, queue, sum.element, 2, 0);
  MAKE(ucl_buffer, numbers, ucl_buffer_as_type, pairs, UCL_F32);
  OK(ucl_algorithm_run_axis(queue, moments, UCL_ARGS(inner), NULL, 0, 1, pairs));
  HOLDS(numbers, float, 6, 14, 15, 77);
}

static void scattered_terms_are_added_exactly(void) {
  UPLOAD(x, float, 1 << 25, 1, -(1 << 25), 0.5f);
  UPLOAD(indices, int32_t, 1, 1, 1, 0);
  UPLOAD(sums, float, 10, 20);
  OK(ucl_scatter_add(queue, x, indices, sums));
  HOLDS(sums, float, 10.5f, 21);

  MAKE(ucl_source, header, ucl_source_from_text, "#include <ucl/scatter.h>");
  MAKE(ucl_algorithm, deposit, ucl_map_new, "x, at, cells[]", "ucl_scatter_add_float(cells, at, x)", header);
  MAKE(ucl_buffer, cells, ucl_accumulator_new, queue, 2, 1 << 25);
  OK(ucl_algorithm_run(queue, deposit, UCL_ARGS(x, indices, ucl_output(cells)), NULL));
  OK(ucl_accumulator_take(queue, cells, sums));
  HOLDS(sums, float, 0.5f, 1);
  FAILS(ucl_accumulator_take(queue, x, sums), UCL_ERROR_ARGUMENT, "no accumulator");
  FAILS(ucl_algorithm_run_axis(queue, deposit, UCL_ARGS(x), NULL, 0, 0, sums), UCL_ERROR_INVALID, "only a reduction");
}

int main(void) {
  RUN(an_interior_is_reduced_whole_and_along_each_axis);
  RUN(scattered_terms_are_added_exactly);
}
