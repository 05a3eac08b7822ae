// Checking finds kernels' bugs, and leaves right ones alone.

#include "harness.h"

static void checking_mode_refuses_only_a_write_past_the_end(void) {
  ucl_settings settings = {.size = sizeof settings, .flags = UCL_OPEN_CHECKING};
  MAKE(ucl_device, device, ucl_open_with, NULL, &settings);
  MAKE(ucl_queue, queue, ucl_queue_new, device, 0);
  KERNEL(add);
  UPLOAD(x, int, 1, 2);
  OK(UCL_LAUNCH(queue, add, ucl_exact(2), x, 1));
  HOLDS(x, int, 2, 3);
  FAILS(UCL_LAUNCH(queue, add, ucl_exact(3), x, 1), UCL_ERROR_CHECK, "add");
}

static void launch_past_a_view(ucl_queue *queue, ucl_program *program) {
  MAKE(ucl_kernel, scale, ucl_program_kernel, program, "scale");
  UPLOAD(x, float, 1, 2, 3, 4, 5);
  UPLOAD(y, float, 0, 0, 0, 0, 0);
  MAKE(ucl_buffer, view, ucl_buffer_slice, x, 0, 4);
  OK(UCL_LAUNCH(queue, scale, ucl_exact(5), 2.0f, view, y));
  FAILS(ucl_queue_finish(queue), UCL_ERROR_CHECK, "kernels.cl:6: work-item (4, 0, 0) of scale read x[4], which has 4 elements");
  OK(ucl_zero(queue, y));
  OK(UCL_LAUNCH(queue, scale, ucl_exact(4), 2.0f, view, y));
  HOLDS(y, float, 2, 4, 6, 8, 0);
}

static void checked_program_names_the_line_item_and_index(void) {
  MAKE(ucl_source, source, ucl_source_from_file, KERNELS);
  OK(ucl_source_set_flags(source, UCL_BUILD_CHECKED));
  MAKE(ucl_program, program, ucl_program_build, device, source);
  ucl_program_info about = {.size = sizeof about};
  OK(ucl_program_describe(program, &about));
  REQUIRE(!strcmp(about.unchecked, ""));
  launch_past_a_view(queue, program);
}

static void device_checks_every_program_and_does_without_its_pool(void) {
  ucl_settings settings = {.size = sizeof settings, .flags = UCL_OPEN_CHECKING_BOUNDS | UCL_OPEN_NO_POOL};
  MAKE(ucl_device, device, ucl_open_with, NULL, &settings);
  MAKE(ucl_queue, queue, ucl_queue_new, device, 0);
  ucl_buffer *x;
  OK(ucl_buffer_new(queue, UCL_U8, 3, 0, &x));
  OK(ucl_queue_finish(queue));
  OK(ucl_release(x));
  ucl_pool_usage usage = {.size = sizeof usage};
  OK(ucl_pool_describe(device, 0, &usage));
  REQUIRE(usage.cached == 0);
  MAKE(ucl_program, program, ucl_program_from_file, device, KERNELS, NULL);
  launch_past_a_view(queue, program);
}

int main(void) {
  RUN(checked_program_names_the_line_item_and_index);
  RUN(device_checks_every_program_and_does_without_its_pool);
  RUN(checking_mode_refuses_only_a_write_past_the_end);
}
