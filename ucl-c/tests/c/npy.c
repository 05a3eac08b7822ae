// NumPy's files.

#include "harness.h"

static void checkpoint_is_whole_or_the_old_one_stays(void) {
  const char *path = temporary_file("");
  UPLOAD(x, int32_t, 1, 2, 3, 4, 5, 6);
  MAKE(ucl_buffer, block, ucl_buffer_view, x, 1, 2, 2, 3);
  uint64_t step = 7;
  double times[] = {0.1, 0.5};
  float _Complex z = 2;
  MAKE(ucl_new_archive, first, ucl_archive_create, path);
  OK(ucl_archive_add(first, "block", queue, UCL_DEVICE_DATA(block)));
  OK(ucl_archive_add(first, "step", NULL, UCL_VALUE_DATA(&step)));
  OK(ucl_archive_add(first, "times", NULL, UCL_HOST_DATA(times, 2)));
  OK(ucl_archive_add(first, "z", NULL, UCL_VALUE_DATA(&z)));
  OK(ucl_archive_finish(first));
  FAILS(ucl_archive_finish(first), UCL_ERROR_INVALID, "finished already");
  MAKE(ucl_new_archive, second, ucl_archive_create, path);
  FAILS(ucl_archive_add(second, "x", queue, UCL_DEVICE_DATA(NULL)), UCL_ERROR_INVALID, "NULL was passed for a ucl_buffer");
  FAILS(ucl_archive_finish(second), UCL_ERROR_INVALID, "cannot write");

  MAKE(ucl_archive, archive, ucl_archive_open, path);
  size_t count;
  const char *name;
  OK(ucl_archive_count(archive, &count));
  OK(ucl_archive_name(archive, 1, &name));
  REQUIRE(count == 4 && strcmp(name, "step") == 0 && remove(path) == 0);
  ucl_data about = {.size = sizeof about};
  OK(ucl_archive_describe(archive, "z", 0, &about));
  REQUIRE(about.element == UCL_VECTOR(UCL_F32, 2) && about.rank == 0);
  FAILS(ucl_archive_describe(archive, "y", 0, &about), UCL_ERROR_NOT_FOUND, "no array `y`");
  int narrow;
  OK(ucl_archive_load_into(archive, "step", NULL, UCL_VALUE_DATA(&narrow)));
  REQUIRE(narrow == 7);
  FAILS(ucl_archive_load_into(archive, "times", NULL, UCL_HOST_DATA(times, 1)), UCL_ERROR_INVALID, "its shape is [2]");
  ucl_buffer *none;
  FAILS(ucl_archive_load(archive, "times", queue, UCL_F32, 0, &none), UCL_ERROR_OVERFLOW, "exactly");
  MAKE(ucl_buffer, rounded, ucl_archive_load, archive, "times", queue, UCL_F32, UCL_DATA_ROUNDING);
  HOLDS(rounded, float, 0.1f, 0.5f);
  OK(ucl_zero(queue, x));
  OK(ucl_archive_load_into(archive, "block", queue, UCL_DEVICE_DATA(block)));
  HOLDS(x, int32_t, 0, 2, 3, 0, 5, 6);
}

static void array_is_saved_in_any_shape(void) {
  const char *path = temporary_file("");
  UPLOAD(x, int32_t, 1, 2, 3, 4, 5, 6);
  ucl_data data = {.size = sizeof data, .buffer = x, .rank = 2, .shape = {3, 2}};
  OK(ucl_npy_save(path, queue, &data));
  data.rank = 17;
  FAILS(ucl_npy_save(path, queue, &data), UCL_ERROR_INVALID, "16 axes");
  MAKE(ucl_archive, file, ucl_npy_open, path);
  MAKE(ucl_buffer, matrix, ucl_archive_load, file, NULL, queue, UCL_F64, UCL_MEMORY_PADDED_ROWS);
  ucl_buffer_info about = {.size = sizeof about};
  OK(ucl_buffer_describe(matrix, &about));
  REQUIRE(about.rows == 3 && about.columns == 2 && remove(path) == 0);
  HOLDS(matrix, double, 1, 2, 3, 4, 5, 6);
}

int main(void) {
  RUN(checkpoint_is_whole_or_the_old_one_stays);
  RUN(array_is_saved_in_any_shape);
}
