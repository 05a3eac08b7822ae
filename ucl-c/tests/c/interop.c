// Memory and queues that the program or the driver owns.

#include "harness.h"

#include <dlfcn.h>

// Copies 8 bytes from the first loan to the second, with the driver alone.
static int32_t copy_with_the_driver(void *context, void *raw_queue) {
  const ucl_loan *from = context, *to = from + 1;
  if (is_backend("cuda")) {
    int (*copy)(void *, void *, size_t, void *);
    *(void **)&copy = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemcpyDtoDAsync_v2");
    return copy(to->raw, from->raw, 8, raw_queue);
  }
  if (is_backend("opencl")) {
    int (*copy)(void *, void *, void *, size_t, size_t, size_t, unsigned, void *, void *);
    *(void **)&copy = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clEnqueueCopyBuffer");
    return copy(raw_queue, from->raw, to->raw, from->offset, to->offset, 8, 0, NULL, NULL);
  }
  memcpy(to->raw, from->raw, 8);
  return raw_queue != NULL;
}

static int32_t return_context(void *context, void *raw_queue) {
  (void)raw_queue;
  return context != NULL;
}

static void driver_works_on_lent_memory_in_order(void) {
  KERNEL(add);
  UPLOAD(x, int, 1, 2, 3);
  UPLOAD(y, int, 0, 0);
  MAKE(ucl_buffer, tail, ucl_buffer_slice, x, 1, 2);
  MAKE(ucl_queue, other, ucl_queue_new, device, 0);
  ucl_loan loans[] = {{.size = sizeof *loans, .buffer = tail}, {.buffer = y, .is_written = 1}};
  OK(UCL_LAUNCH(queue, add, ucl_exact(3), x, 10));
  OK(ucl_lend(other, loans, 2, copy_with_the_driver, loans));
  HOLDS(y, int, 12, 13);
  FAILS(ucl_lend(queue, NULL, 0, return_context, loans), UCL_ERROR_USER, "returned 1");
}

static void raw_memory_and_queues_wrap(void) {
  KERNEL(add);
  MAKE(ucl_buffer, x, ucl_buffer_new, queue, UCL_I32, 1 << 20, 0);
  ucl_loan loan = {.size = sizeof loan, .buffer = x};
  OK(ucl_lend(queue, &loan, 1, return_context, NULL));
  OK(ucl_queue_finish(queue));
  MAKE(ucl_buffer, wrapped, ucl_wrap_buffer, device, UCL_I32, loan.raw, 2);
  void *context, *stream;
  OK(ucl_device_raw(device, &context));
  OK(ucl_queue_raw(queue, &stream));
  REQUIRE(loan.offset == 0 && (context == NULL) == is_backend("host") && (stream == NULL) == is_backend("host"));
  ucl_queue *same = NULL;
  if (stream) OK(ucl_wrap_queue(device, stream, &same));
  OK(UCL_LAUNCH(same ? same : queue, add, ucl_exact(2), wrapped, 5));
  OK(ucl_release(same));
  MAKE(ucl_buffer, head, ucl_buffer_slice, x, 0, 3);
  HOLDS(head, int, 5, 5, 0);
}

static void release_of_own_pinned_memory_waits_for_its_copy(void) {
  enum { N = 1 << 18 };
  int *host = calloc(N, sizeof *host);
  ucl_buffer *pinned;
  MAKE(ucl_buffer, x, ucl_buffer_new, queue, UCL_I32, N, 0);
  OK(ucl_pin(device, UCL_I32, host, N, &pinned));
  OK(ucl_fill(queue, x, UCL_I32, &(int){8}));
  OK(ucl_buffer_copy(queue, x, pinned));
  OK(ucl_release(pinned));
  REQUIRE(host[0] == 8 && host[N - 1] == 8);
  free(host);
}

int main(void) {
  RUN(driver_works_on_lent_memory_in_order);
  RUN(raw_memory_and_queues_wrap);
  RUN(release_of_own_pinned_memory_waits_for_its_copy);
}
