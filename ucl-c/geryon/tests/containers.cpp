// Containers, their views, and copies between them.
#include "check.h"

// Sends a 2 x 3 matrix through a vector and a matrix of one side and type, whole and in parts.
template <template <class> class Vector, template <class> class Matrix, class T>
void copy_through(UCL_Device &device, UCL_MEMOPT kind, bool async) {
  UCL_H_Mat<int> source(2, 3, device, kind), result(2, 3, device, kind);
  count_from(1, source);
  Vector<T> vector(6, device, kind);
  Matrix<T> matrix(2, 3, device, kind);
  ucl_copy(vector, source, async);
  ucl_copy(matrix, vector, async);
  ucl_copy(result, matrix, async);
  result.sync();
  EXPECT(result, "1 2 3\n4 5 6");

  ucl_copy(vector, matrix, 2, 2, async);
  EXPECT(vector, "1 2 4 5 5 6");
  matrix.zero();
  ucl_copy(matrix, source, 2, 1, async);
  EXPECT(matrix, "1 0 0\n4 0 0");
  ucl_copy(result, vector, 2, 2, false);
  EXPECT(result, "1 2 3\n4 5 6");
  ucl_copy(result, matrix, 5, device.cq());
  ucl_sync(device.cq());
  EXPECT(result, "1 0 0\n4 0 6");
}

TEST(copies_join_every_side_shape_and_type) {
  for (const UCL_MEMOPT kind : {UCL_READ_WRITE, UCL_NOT_PINNED}) {
    for (const bool async : {false, true}) {
      copy_through<UCL_H_Vec, UCL_H_Mat, int>(device, kind, async);
      copy_through<UCL_H_Vec, UCL_H_Mat, double>(device, kind, async);
      copy_through<UCL_D_Vec, UCL_D_Mat, int>(device, kind, async);
      copy_through<UCL_D_Vec, UCL_D_Mat, float>(device, kind, async);
    }
  }
}

template <class Vector, class Matrix>
void view_parts(UCL_Device &device) {
  UCL_H_Vec<short> counted(12, device);
  count_from(10, counted);
  Matrix whole(3, 4, device), block;
  Vector run;
  ucl_copy(whole, counted, false);

  run.view_offset(9, whole);
  EXPECT(run, "19 20 21");
  run.view_offset(2, whole.begin(), 3, device);
  EXPECT(run, "12 13 14");
  block.view_offset(4, whole);
  EXPECT(block, "14 15 16 17\n18 19 20 21");
  block.view(whole, 3, 1, 5);
  EXPECT(block, "10\n15\n20");
  block.view(whole.begin(), 2, 2, device);
  EXPECT(block, "10 11\n12 13");

  block.view_offset(5, whole, 2, 2);
  block.zero();
  EXPECT(whole, "10 11 12 13\n14 0 0 17\n18 0 0 21");
  run.view(whole, 4);
  ucl_copy(block, run, false);
  whole.clear();
  EXPECT(block, "10 11\n12 13");
}

TEST(a_view_shares_a_part_and_keeps_it_alive) {
  view_parts<UCL_H_Vec<short>, UCL_H_Mat<short>>(device);
  view_parts<UCL_D_Vec<short>, UCL_D_Mat<short>>(device);
}

TEST(a_view_may_have_another_type) {
  struct Pair {
    int first, second;
  };
  UCL_H_Vec<int> numbers(6, device);
  count_from(0, numbers);
  UCL_H_Vec<Pair> pairs;
  pairs.view_offset(1, numbers);
  UCL_Vector<Pair, Pair> copy(2, device);
  ucl_copy(copy.device, pairs, false);
  copy.update_host();
  copy.sync();
  EXPECT(pairs.numel(), 2);
  EXPECT(copy[1].first, 4);
}

TEST(a_copy_is_done_with_the_callers_own_memory_when_it_returns) {
  double own[] = {1.5, 2.5, 3.5};
  UCL_H_Vec<double> view;
  view.view(own, 3, device);
  UCL_D_Vec<double> copy(3, device);
  ucl_copy(copy, view, true);
  own[1] = 0;
  EXPECT(copy, "1.5 2.5 3.5");
}

TEST(mirrored_sides_differ_until_they_are_updated) {
  UCL_Matrix<double, float> matrix(2, 2, device);
  count_from(1, matrix);
  matrix.update_device(2, 1, true);
  EXPECT(matrix.device, "1 0\n3 0");
  matrix.update_host(2, false);
  EXPECT(matrix, "1 0\n3 4");
  EXPECT(matrix.host_mem_usage() + matrix.device_mem_usage(), 32 + 16);

  UCL_Vector<int, int> vector(3, device);
  count_from(1, vector);
  vector.update_device(false);
  vector.zero(1);
  vector[2] = 9;
  EXPECT(text_of(vector) + ", " + text_of(vector.device), "0 2 9, 0 2 3");
  vector.resize_ib(2);
  EXPECT(vector.device.numel(), 3);
  vector.resize_ib(5);
  EXPECT(text_of(vector) + ", " + text_of(vector.device), "0 0 0 0 0, 0 0 0 0 0");
}

TEST(casting_and_printing_take_all_their_forms) {
  UCL_H_Mat<double> source(2, 2, device);
  count_from(1, source);
  UCL_H_Vec<float> buffer(4, device);
  UCL_D_Mat<float> matrix(2, 2, device);
  ucl_cast_copy(matrix, source, 3, buffer);
  std::ostringstream out;
  ucl_print(matrix, out, ",", ";");
  ucl_cast_copy(matrix, source, buffer, device.cq());
  ucl_print(matrix, 4, out << " | ");
  ucl_print(matrix, 2, 1, out << " | ", "", "/", device);
  EXPECT(out.str(), "1,2;3,0 | 1 2 3 4 | 1/3");
  EXPECT(std::string(ucl_template_name<double>()) + ucl_template_name<unsigned short>(), "doubleunsigned short");
}

TEST(mistakes_with_memory_are_named) {
  UCL_H_Vec<int> host(4, device), view;
  UCL_D_Vec<int> small(3, device), unset;
  EXPECT_END(ucl_copy(small, host, false), "16 bytes do not fit the 12");
  EXPECT_END(ucl_copy(host, unset, 1, false), "do not fit the 0");
  EXPECT_END(small.zero(static_cast<size_t>(-1)), "do not fit");
  EXPECT_END(view.view(small), "cannot view device memory");
  EXPECT_END(unset.resize(1), "before it is given a device");
  EXPECT_STATUS(small.alloc(size_t(1) << 50, device), UCL_MEMORY_ERROR, "allocat");
  EXPECT(small.numel(), 0);
}
