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

int main(void) {
  RUN(checking_mode_refuses_only_a_write_past_the_end);
}
