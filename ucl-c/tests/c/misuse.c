// Wrong handles, pointers and structs, many threads, and the ends of a process.

#include "harness.h"

#include <pthread.h>
#include <sys/wait.h>

#define INVALID(call, words) FAILS(call, UCL_ERROR_INVALID, words)

static void null_wrong_and_released_handles_are_errors(void) {
  KERNEL(add);
  ucl_buffer *gone;
  OK(ucl_buffer_new(queue, UCL_I32, 1, 0, &gone));
  OK(ucl_retain(gone));
  OK(ucl_release(gone));
  OK(ucl_zero(queue, gone));
  OK(ucl_release(gone));
  // It takes the slot of the released one.
  UPLOAD(x, int, 1);
  int host;
  const struct { void *handle; const char *words; } cases[] = {
      {NULL, "NULL was passed"},
      {device, "a ucl_device was passed"},
      {gone, "a ucl_buffer that has been released"},
      {&host, "which is no handle"},
      {(void *)UINTPTR_MAX, "which is no handle"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    void *bad = cases[i].handle;
    INVALID(ucl_queue_finish(bad), cases[i].words);
    INVALID(ucl_zero(bad, x), "for a ucl_queue or a ucl_graph");
    INVALID(ucl_zero(queue, bad), cases[i].words);
    INVALID(UCL_LAUNCH(queue, bad, ucl_exact(1), x, 1), "for a ucl_kernel");
    INVALID(UCL_LAUNCH(queue, add, ucl_exact(1), ucl_memory(bad), 1), "argument 1: ");
    if (bad != device) INVALID(ucl_retain(bad), cases[i].words);
    if (bad != device && bad) INVALID(ucl_release(bad), cases[i].words);
  }
  OK(ucl_release(NULL));
  HOLDS(x, int, 1);
}

static void null_pointers_and_unknown_constants_are_errors(void) {
  KERNEL(add);
  UPLOAD(x, int, 1);
  ucl_buffer *y;
  ucl_queue *other;
  ucl_shape shape = ucl_exact(1);
  INVALID(ucl_open(NULL, NULL), "the new handle is NULL");
  INVALID(ucl_live_handles(NULL), "the result is NULL");
  INVALID(ucl_device_describe(device, NULL), "ucl_device_info is NULL");
  INVALID(ucl_program_kernel(add_program, NULL, &(ucl_kernel *){0}), "name is NULL");
  INVALID(ucl_read(queue, x, UCL_I32, NULL, 1), "null");
  INVALID(ucl_fill(queue, x, UCL_I32, NULL), "NULL");
  INVALID(ucl_queue_call(queue, NULL, NULL, NULL), "function is NULL");
  INVALID(ucl_launch(queue, add, NULL, UCL_ARGS(x, 1)), "ucl_shape is NULL");
  INVALID(ucl_launch(queue, add, &shape, NULL, 2), "ucl_arg is NULL");
  INVALID(UCL_LAUNCH(queue, add, shape, x, ucl_value(UCL_I32, NULL)), "argument 2: the value is NULL");
  INVALID(ucl_upload(queue, UCL_F64, x_host, SIZE_MAX / 4, &y), "elements");

  const ucl_type types[] = {0, 12, UCL_VECTOR(UCL_F32, 5), 99999, UCL_BYTES(0), UINT32_MAX};
  for (size_t i = 0; i < COUNT(types); i++) INVALID(ucl_buffer_new(queue, types[i], 1, 0, &y), "");
  INVALID(ucl_queue_new(device, 8, &other), "flags 0x8");
  INVALID(ucl_reduce(queue, 99, x, UCL_I32, &(int){0}), "99 is no UCL_OP_");
  INVALID(UCL_LAUNCH(queue, add, shape, x, ucl_arg_of(99, 0, NULL, 0)), "99 is no UCL_ARG_");
  INVALID(UCL_LAUNCH(queue, add, shape, x, ucl_arg_of(UCL_ARG_NUMBER, UCL_BYTES(16), NULL, 0)), "8 bytes");
  INVALID(UCL_LAUNCH(queue, add, ucl_shape_of(9, 1, 1, 1, 1), x, 1), "9 is no UCL_SHAPE_");
  INVALID(UCL_LAUNCH(queue, add, ucl_shape_of(UCL_SHAPE_EXACT, 4, 1, 1, 1), x, 1), "1 to 3");
}

static void structs_of_older_and_newer_headers_work(void) {
  struct { size_t size; const char *id; uint64_t beyond; } older = {2 * sizeof(size_t), NULL, 77};
  OK(ucl_device_describe(device, (ucl_device_info *)&older));
  REQUIRE(!strcmp(older.id, info.id) && older.size == 2 * sizeof(size_t) && older.beyond == 77);
  struct { ucl_device_info known; uint64_t later; } newer = {{.size = sizeof newer}, 77};
  OK(ucl_device_describe(device, &newer.known));
  REQUIRE(newer.known.sub_group_width == info.sub_group_width && newer.later == 0);
  INVALID(ucl_device_describe(device, &(ucl_device_info){0}), "set it to sizeof(ucl_device_info)");

  KERNEL(add);
  UPLOAD(x, int, 1);
  ucl_shape shape = ucl_in_blocks(ucl_exact(1), 5, 5, 5);
  shape.size = offsetof(ucl_shape, block);
  struct { ucl_arg known; uint64_t later; } args[] = {{ucl_memory(x), 0}, {ucl_int(10), 0}};
  args->known.size = sizeof *args;
  OK(ucl_launch(queue, add, &shape, &args->known, 2));
  args[1].later = 1;
  FAILS(ucl_launch(queue, add, &shape, &args->known, 2), UCL_ERROR_UNSUPPORTED, "update it");
  HOLDS(x, int, 11);
}

enum { THREADS = 8, ROUNDS = 300 };
static ucl_kernel *shared_kernel;
static ucl_buffer *shared_total;

static void *work(void *number) {
  REQUIRE(!strcmp(ucl_last_message(), ""));
  char words[32];
  uint32_t flag = 256u << (uintptr_t)number;
  snprintf(words, sizeof words, "flags %#x ", flag);
  ucl_queue *own;
  INVALID(ucl_queue_new(device, flag, &own), words);
  OK(ucl_queue_new(device, 0, &own));
  for (int round = 0; round < ROUNDS; round++) {
    ucl_buffer *view;
    OK(ucl_retain(shared_total));
    OK(ucl_buffer_slice(shared_total, 0, 1, &view));
    OK(UCL_LAUNCH(round % 2 ? own : queue, shared_kernel, ucl_exact(1), view, 1));
    OK(ucl_release(view));
    OK(ucl_release(shared_total));
  }
  OK(ucl_release(own));
  REQUIRE(strstr(ucl_last_message(), words) != NULL);
  return NULL;
}

static void threads_share_handles_and_keep_their_own_messages(void) {
  KERNEL(add);
  UPLOAD(total, int, 0);
  shared_kernel = add, shared_total = total;
  pthread_t threads[THREADS];
  for (uintptr_t i = 0; i < THREADS; i++) REQUIRE(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
  for (int i = 0; i < THREADS; i++) REQUIRE(pthread_join(threads[i], NULL) == 0);
  HOLDS(total, int, THREADS * ROUNDS);
}

static void many_handles_stay_apart(void) {
  enum { N = 10000 };
  static ucl_buffer *views[N];
  MAKE(ucl_buffer, x, ucl_buffer_new, queue, UCL_U8, N, 0);
  for (size_t i = 0; i < N; i++) OK(ucl_buffer_slice(x, 0, i, &views[i]));
  for (size_t i = 0; i < N; i++) {
    ucl_buffer_info about = {.size = sizeof about};
    OK(ucl_buffer_describe(views[i], &about));
    REQUIRE(about.count == i);
    OK(ucl_release(views[i]));
  }
}

static void child_of_a_fork_gets_an_error(void) {
  int ends[2], status;
  char said[512] = "";
  REQUIRE(pipe(ends) == 0);
  if (fork() == 0) {
    dup2(ends[1], STDERR_FILENO);
    ucl_status found = ucl_queue_finish(queue);
    fputs(ucl_last_message(), stderr);
    _exit(found == UCL_OK);
  }
  REQUIRE(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0);
  REQUIRE(read(ends[0], said, sizeof said - 1) > 0 && strstr(said, "fork"));
}

// It runs after the thread's own destructors, as those of C++'s static objects do.
static void calls_work_while_the_process_exits(void) {
  int found = 0;
  ucl_buffer *x;
  int works = ucl_queue_new(device, 0, &queue) == UCL_OK && ucl_upload(queue, UCL_I32, &(int){4}, 1, &x) == UCL_OK &&
              UCL_READ(queue, x, &found, 1) == UCL_OK && found == 4;
  // A GPU's driver may have ended already.
  works |= info.kind == UCL_KIND_GPU;
  works &= ucl_queue_finish(NULL) == UCL_ERROR_INVALID && strstr(ucl_last_message(), "NULL") != NULL;
  if (works && found == 4) works = ucl_release(x) == UCL_OK && ucl_release(queue) == UCL_OK;
  if (!works || ucl_release(device) != UCL_OK) {
    fprintf(stderr, "at exit: %s\n", ucl_last_message());
    _exit(EXIT_FAILURE);
  }
}

int main(void) {
  atexit(calls_work_while_the_process_exits);
  RUN(null_wrong_and_released_handles_are_errors);
  RUN(null_pointers_and_unknown_constants_are_errors);
  RUN(structs_of_older_and_newer_headers_work);
  RUN(threads_share_handles_and_keep_their_own_messages);
  RUN(many_handles_stay_apart);
  RUN(child_of_a_fork_gets_an_error);
}
