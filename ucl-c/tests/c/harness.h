// What C's tests share. Each runs with `device` and `queue`, and has to leave no handle behind.

#define _POSIX_C_SOURCE 200809L
#include <ucl.h>
#include <unistd.h>

#define KERNELS "ucl-c/tests/c/kernels.cl"
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define OK UCL_OR_EXIT
#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

// The call gives that status, and a message with those words.
#define FAILS(call, status, words) require_failure(call, status, words, __FILE__, __LINE__)

// Declares `name` as the handle that a function gives, which is released when the test ends.
#define MAKE(type, name, function, ...) \
  type *name;                           \
  OK(function(__VA_ARGS__, &name));     \
  kept[kept_count++] = name

#define UPLOAD(name, type, ...)             \
  const type name##_host[] = {__VA_ARGS__}; \
  MAKE(ucl_buffer, name, ucl_upload, queue, UCL_TYPE_OF((type)0), name##_host, COUNT(name##_host))

// Declares `name` as that kernel of kernels.cl.
#define KERNEL(name)                                                             \
  MAKE(ucl_program, name##_program, ucl_program_from_file, device, KERNELS, ""); \
  MAKE(ucl_kernel, name, ucl_program_kernel, name##_program, #name)

// The buffer has exactly these elements.
#define HOLDS(buffer, type, ...)                        \
  do {                                                  \
    type wanted[] = {__VA_ARGS__}, found[COUNT(wanted)]; \
    OK(UCL_READ(queue, buffer, found, COUNT(found)));   \
    REQUIRE(memcmp(found, wanted, sizeof found) == 0);  \
  } while (0)

#define SKIP_UNLESS(condition, why) \
  if (!(condition)) { puts("  skipped: " why); return; }

#define RUN(test) run(test, #test)

static ucl_device *device;
static ucl_queue *queue;
static ucl_device_info info = {.size = sizeof info};
static void *kept[256];
static size_t kept_count;

static inline void require(int holds, const char *what, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
  exit(EXIT_FAILURE);
}

static inline void require_failure(ucl_status found, ucl_status wanted, const char *words, const char *file, int line) {
  if (found == wanted && strstr(ucl_last_message(), words)) return;
  fprintf(stderr, "%s:%d: wanted status %d with \"%s\", but got %d; the last message is: %s\n", file, line,
          wanted, words, found, ucl_last_message());
  exit(EXIT_FAILURE);
}

static inline int is_backend(const char *name) { return strcmp(info.backend, name) == 0; }

// Makes a file with that text, and gives its path, which lasts until the next call.
static inline const char *temporary_file(const char *text) {
  static char path[64];
  strcpy(path, "/tmp/ucl é \xff XXXXXX");
  FILE *file = fdopen(mkstemp(path), "w");
  REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
  return path;
}

static inline void run(void (*test)(void), const char *name) {
  puts(name);
  fflush(stdout);
  if (!device) {
    OK(ucl_open(NULL, &device));
    OK(ucl_device_describe(device, &info));
  }
  OK(ucl_queue_new(device, 0, &queue));
  test();
  OK(ucl_queue_finish(queue));
  OK(ucl_release(queue));
  while (kept_count > 0) OK(ucl_release(kept[--kept_count]));
  size_t alive;
  OK(ucl_live_handles(&alive));
  REQUIRE(alive == 1);
}
