// The launches that `ucl-bench languages` times from C. Each language's module has these functions.

#include <ucl.h>

enum { ITEMS = 32 };

static ucl_device *device;
static ucl_queue *queue;
static ucl_program *program;
static ucl_kernel *bump;
static ucl_buffer *x, *y;

void bench_open(const char *name, const char *source) {
  uint32_t input[ITEMS];
  for (int i = 0; i < ITEMS; i++) input[i] = i + 1;
  UCL_OR_EXIT(ucl_open(name, &device));
  UCL_OR_EXIT(ucl_queue_new(device, 0, &queue));
  UCL_OR_EXIT(ucl_program_from_text(device, source, NULL, &program));
  UCL_OR_EXIT(ucl_program_kernel(program, "bump", &bump));
  UCL_OR_EXIT(UCL_UPLOAD(queue, input, ITEMS, &x));
  UCL_OR_EXIT(ucl_buffer_new(queue, UCL_U32, ITEMS, 0, &y));
}

void bench_launch(size_t count) {
  for (size_t i = 0; i < count; i++)
    UCL_OR_EXIT(UCL_LAUNCH(queue, bump, ucl_in_blocks(ucl_covering(ITEMS), ITEMS, 1, 1), 3u, x, y, (unsigned)ITEMS));
  UCL_OR_EXIT(ucl_queue_finish(queue));
}

void bench_close(uint32_t result[ITEMS]) {
  UCL_OR_EXIT(UCL_READ(queue, y, result, ITEMS));
  void *all[] = {x, y, bump, program, queue, device};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) ucl_release(all[i]);
}
