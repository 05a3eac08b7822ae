// Buffers, views and transfers.

#include "harness.h"

static ucl_buffer_info described(ucl_buffer *buffer) {
  ucl_buffer_info about = {.size = sizeof about};
  OK(ucl_buffer_describe(buffer, &about));
  return about;
}

static void views_share_the_memory_and_keep_it_alive(void) {
  ucl_buffer *x;
  OK(UCL_UPLOAD(queue, ((int[]){1, 2, 3, 4, 5, 6}), 6, &x));
  MAKE(ucl_buffer, middle, ucl_buffer_slice, x, 2, 2);
  MAKE(ucl_buffer, column, ucl_buffer_view, x, 0, 2, 1, 5);
  MAKE(ucl_buffer, pairs, ucl_buffer_as_type, x, UCL_VECTOR(UCL_I32, 2));
  OK(ucl_fill(queue, middle, UCL_I32, &(int){9}));
  OK(ucl_zero(queue, column));
  HOLDS(x, int, 0, 2, 9, 9, 5, 0);
  OK(ucl_release(x));
  HOLDS(middle, int, 9, 9);
  REQUIRE(described(pairs).count == 3 && described(pairs).element == UCL_VECTOR(UCL_I32, 2));
  FAILS(ucl_buffer_slice(middle, 1, 2, &x), UCL_ERROR_INVALID, "1..3");
  FAILS(ucl_buffer_slice(middle, 1, SIZE_MAX, &x), UCL_ERROR_INVALID, "not within 2");
  FAILS(ucl_buffer_view(middle, 0, 2, 1, 2, &x), UCL_ERROR_INVALID, "do not fit");
  FAILS(ucl_buffer_as_type(middle, UCL_BYTES(3), &x), UCL_ERROR_INVALID, "whole");
}

static void rectangles_move_between_any_pitches(void) {
  MAKE(ucl_buffer, padded, ucl_matrix_new, queue, UCL_I32, 3, 3, UCL_MEMORY_PADDED_ROWS);
  ucl_buffer_info about = described(padded);
  REQUIRE(about.rows == 3 && about.columns == 3 && about.pitch == 32 && about.count == 9 && about.place == 0);
  MAKE(ucl_buffer, corner, ucl_buffer_block, padded, 1, 1, 2, 2);
  int host[2][3] = {{1, 2, -1}, {3, 4, -1}};
  ucl_host_rows rows = {sizeof rows, host, UCL_I32, 0, 2, 2, 3};
  OK(ucl_write_rows(queue, &rows, corner));
  HOLDS(padded, int, 0, 0, 0, 0, 1, 2, 0, 3, 4);

  MAKE(ucl_buffer, dense, ucl_matrix_new, queue, UCL_I32, 2, 2, UCL_MEMORY_UNINITIALIZED);
  MAKE(ucl_buffer, left, ucl_buffer_view, padded, 32, 2, 2, 32);
  OK(ucl_buffer_copy(queue, left, dense));
  OK(ucl_read_rows(queue, dense, &rows));
  REQUIRE(!memcmp(host, (int[]){0, 1, -1, 0, 3, -1}, sizeof host));
  FAILS(ucl_buffer_block(padded, 2, 0, 2, 1, &left), UCL_ERROR_INVALID, "3 rows");
  rows.pitch = 1;
  FAILS(ucl_read_rows(queue, dense, &rows), UCL_ERROR_INVALID, "pitch");
}

static void transfer_needs_the_same_type_and_count(void) {
  UPLOAD(x, float, 1, 2, 3, 4);
  UPLOAD(n, int, 1, 2, 3, 4);
  double wide[4];
  float narrow[4];
  FAILS(UCL_READ(queue, x, wide, 4), UCL_ERROR_INVALID, "`f32` into `f64`");
  FAILS(UCL_READ(queue, x, narrow, 3), UCL_ERROR_INVALID, "4");
  FAILS(UCL_WRITE(queue, n_host, 4, x), UCL_ERROR_INVALID, "`i32` into `f32`");
  FAILS(ucl_buffer_copy(queue, n, x), UCL_ERROR_INVALID, "`i32` into `f32`");
  FAILS(ucl_fill(queue, x, UCL_F64, wide), UCL_ERROR_INVALID, "`f32`, not `f64`");
  FAILS(ucl_buffer_copy_part(queue, x, 0, x, 1, 2), UCL_ERROR_INVALID, "overlap");
  OK(ucl_buffer_copy_part(queue, x, 0, x, 2, 2));
  HOLDS(x, float, 1, 2, 1, 2);
  MAKE(ucl_buffer, empty, ucl_upload, queue, UCL_F32, NULL, 0);
  OK(ucl_read(queue, empty, UCL_F32, NULL, 0));
}

static void conversion_rounds_and_refuses_what_does_not_fit(void) {
  double wide[] = {0.1, 300.5};
  MAKE(ucl_buffer, x, ucl_buffer_new, queue, UCL_F32, 2, 0);
  ucl_host_rows rows = {sizeof rows, wide, UCL_F64, UCL_TRANSFER_CONVERTING, 1, 2, 0};
  OK(ucl_write_rows(queue, &rows, x));
  HOLDS(x, float, 0.1f, 300.5f);
  OK(ucl_read_rows(queue, x, &rows));
  REQUIRE(wide[0] == (double)0.1f);
  MAKE(ucl_buffer, shorts, ucl_buffer_new, queue, UCL_I16, 2, UCL_MEMORY_PINNED);
  OK(ucl_buffer_copy_converting(queue, x, shorts));
  HOLDS(shorts, short, 0, 300);
  MAKE(ucl_buffer, bytes, ucl_buffer_new, queue, UCL_U8, 2, 0);
  FAILS(ucl_buffer_copy_converting(queue, x, bytes), UCL_ERROR_OVERFLOW, "index 1");

  MAKE(ucl_buffer, pair, ucl_buffer_as_type, x, UCL_VECTOR(UCL_F32, 2));
  wide[1] = 0, rows.element = UCL_VECTOR(UCL_F64, 2), rows.columns = 1;
  OK(ucl_read_rows(queue, pair, &rows));
  REQUIRE(wide[1] == 300.5);
  rows.element = UCL_F64;
  FAILS(ucl_read_rows(queue, pair, &rows), UCL_ERROR_UNSUPPORTED, "convert");
}

static void host_reaches_pinned_memory_by_address_or_guard(void) {
  UPLOAD(x, int, 5, 6);
  MAKE(ucl_buffer, pinned, ucl_buffer_new, queue, UCL_I32, 2, UCL_MEMORY_PINNED);
  int *host = described(pinned).host_address;
  REQUIRE(described(pinned).place == UCL_MEMORY_PINNED && described(x).host_address == NULL);
  OK(ucl_buffer_copy(queue, x, pinned));
  OK(ucl_buffer_wait(pinned, 0));
  REQUIRE(host[0] == 5 && host[1] == 6);
  FAILS(UCL_WRITE(queue, host, 2, pinned), UCL_ERROR_INVALID, "overlap");

  void *address;
  ucl_guard *guard;
  OK(ucl_buffer_hold(pinned, 1, &address, &guard));
  ((int *)address)[1] = 7;
  FAILS(ucl_buffer_copy(queue, pinned, x), UCL_ERROR_BUSY, "guard");
  OK(ucl_release(guard));
  OK(ucl_buffer_copy(queue, pinned, x));
  HOLDS(x, int, 5, 7);
  FAILS(ucl_buffer_wait(x, 0), UCL_ERROR_INVALID, "pinned and managed");
}

static void kernels_and_the_host_share_managed_memory(void) {
  SKIP_UNLESS(info.abilities & UCL_HAS_MANAGED_HOST_ACCESS, "the host cannot reach managed memory");
  KERNEL(add);
  MAKE(ucl_buffer, x, ucl_buffer_new, queue, UCL_I32, 2, UCL_MEMORY_MANAGED);
  OK(ucl_prefetch(queue, x, 0));
  OK(UCL_LAUNCH(queue, add, ucl_exact(2), x, 4));
  OK(ucl_prefetch(queue, x, 1));
  void *address;
  MAKE(ucl_guard, guard, ucl_buffer_hold, x, 0, &address);
  REQUIRE(((int *)address)[1] == 4 && described(x).place == UCL_MEMORY_MANAGED);
}

static void access_hint_is_checked(void) {
  KERNEL(scale);
  MAKE(ucl_buffer, input, ucl_buffer_new, queue, UCL_F32, 1, UCL_MEMORY_READ_ONLY);
  MAKE(ucl_buffer, output, ucl_buffer_new, queue, UCL_F32, 1, UCL_MEMORY_WRITE_ONLY);
  OK(ucl_fill(queue, input, UCL_F32, &(float){3}));
  OK(UCL_LAUNCH(queue, scale, ucl_exact(1), 2.0f, input, output));
  HOLDS(output, float, 6);
  FAILS(UCL_LAUNCH(queue, scale, ucl_exact(1), 2.0f, output, output), UCL_ERROR_ARGUMENT, "write-only");
  FAILS(UCL_LAUNCH(queue, scale, ucl_exact(1), 2.0f, input, ucl_output(input)), UCL_ERROR_ARGUMENT, "read-only");
  FAILS(ucl_buffer_new(queue, UCL_F32, 1, UCL_MEMORY_PINNED | UCL_MEMORY_MANAGED, &input), UCL_ERROR_INVALID, "both");
  FAILS(ucl_buffer_new(queue, UCL_F32, 1, UCL_MEMORY_READ_ONLY | UCL_MEMORY_WRITE_ONLY, &input), UCL_ERROR_INVALID, "both");
  REQUIRE(ucl_matrix_new(queue, UCL_F64, SIZE_MAX / 2, 4, 0, &input) == UCL_ERROR_OUT_OF_MEMORY);
}

int main(void) {
  RUN(views_share_the_memory_and_keep_it_alive);
  RUN(rectangles_move_between_any_pitches);
  RUN(transfer_needs_the_same_type_and_count);
  RUN(conversion_rounds_and_refuses_what_does_not_fit);
  RUN(host_reaches_pinned_memory_by_address_or_guard);
  RUN(kernels_and_the_host_share_managed_memory);
  RUN(access_hint_is_checked);
}
