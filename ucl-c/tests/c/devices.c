// Listing and opening devices, their pools, and traces.

#include "harness.h"

static void open_device_is_among_those_listed(void) {
  ucl_device_info all[32] = {{.size = sizeof *all}};
  size_t count, found = 0;
  OK(ucl_devices(NULL, all, COUNT(all), &count));
  for (size_t i = 0; i < count; i++) found += !strcmp(all[i].id, info.id) && !strcmp(all[i].name, info.name);
  REQUIRE(found == 1);
  OK(ucl_devices("host", NULL, 0, &count));
  REQUIRE(count == 1);
  OK(ucl_devices("host", all, 1, &count));
  REQUIRE(!strcmp(all->id, "host:0") && !strcmp(all->backend, "host") && all->kind == UCL_KIND_CPU);
  REQUIRE((all->abilities & UCL_HAS_HOST_MEMORY) && (all->abilities & UCL_HAS_FP64) && !(all->abilities & UCL_HAS_RAW_QUEUES));
  REQUIRE(all->total_memory >= all->max_allocation && all->max_block_items >= all->max_block[0] && all->sub_group_width > 0);
  FAILS(ucl_devices("abacus", all, 1, &count), UCL_ERROR_NOT_FOUND, "abacus");
  unsigned parts[3];
  REQUIRE(sscanf(ucl_version(), "%u.%u.%u", parts, parts + 1, parts + 2) == 3);
}

static void only_a_device_with_settings_is_separate(void) {
  UPLOAD(x, int, 1);
  MAKE(ucl_device, same, ucl_open, info.id);
  MAKE(ucl_queue, ours, ucl_default_queue, same);
  OK(ucl_zero(ours, x));
  ucl_settings settings = {.size = sizeof settings, .flags = UCL_OPEN_PLAIN, .threads = 1};
  MAKE(ucl_device, other, ucl_open_with, info.id, &settings);
  MAKE(ucl_queue, theirs, ucl_queue_new, other, 0);
  FAILS(ucl_zero(theirs, x), UCL_ERROR_INVALID, info.id);
  settings.threads = 5000;
  FAILS(ucl_open_with(NULL, &settings, &other), UCL_ERROR_INVALID, "1 to 4096");
  FAILS(ucl_open("host:9", &other), UCL_ERROR_NOT_FOUND, "host:9");
  REQUIRE(other == NULL);
}

static void pool_counts_caps_and_frees(void) {
  enum { MIB = 1 << 20 };
  ucl_pool_usage usage = {.size = sizeof usage};
  ucl_buffer *x, *y;
  OK(ucl_buffer_new(queue, UCL_U8, 4 * MIB, 0, &x));
  OK(ucl_pool_describe(device, 0, &usage));
  REQUIRE(usage.in_use == 4 * MIB);
  OK(ucl_pool_set_limit(device, 0, 7 * MIB));
  FAILS(ucl_buffer_new(queue, UCL_U8, 4 * MIB, 0, &y), UCL_ERROR_OUT_OF_MEMORY, "4 MiB");
  OK(ucl_pool_set_limit(device, 0, 0));
  OK(ucl_release(x));
  OK(ucl_pool_trim(device, 0));
  OK(ucl_pool_describe(device, 0, &usage));
  REQUIRE(usage.in_use == 0 && usage.cached == 0 && usage.peak >= 4 * MIB);
  MAKE(ucl_buffer, pinned, ucl_buffer_new, queue, UCL_U8, 8 * MIB, UCL_MEMORY_PINNED);
  OK(ucl_pool_describe(device, 1, &usage));
  REQUIRE(usage.in_use >= 8 * MIB);
  uint64_t free_bytes;
  OK(ucl_device_free_memory(device, &free_bytes));
  REQUIRE(free_bytes > 0 && free_bytes <= info.total_memory);
  ucl_settings apart = {.size = sizeof apart};
  MAKE(ucl_device, other, ucl_open_with, info.id, &apart);
  int32_t is_direct;
  OK(ucl_device_copies_directly_from(other, device, &is_direct));
  REQUIRE(is_direct == (strcmp(info.backend, "opencl") != 0));
}

static void trace_counts_each_launch(void) {
  ucl_settings settings = {.size = sizeof settings};
  OK(ucl_trace_new(&settings.trace));
  MAKE(ucl_device, device, ucl_open_with, NULL, &settings);
  MAKE(ucl_queue, queue, ucl_queue_new, device, 0);
  KERNEL(add);
  UPLOAD(x, int, 1);
  for (int i = 0; i < 7; i++) OK(UCL_LAUNCH(queue, add, ucl_exact(1), x, 1));
  OK(ucl_device_finish(device));

  ucl_profile_entry entries[8] = {{.size = sizeof *entries}};
  size_t count, launches = 0;
  OK(ucl_trace_profile(settings.trace, entries, COUNT(entries), &count));
  for (size_t i = 0; i < count; i++)
    if (!strcmp(entries[i].category, "kernel") && !strcmp(entries[i].name, "add")) launches += entries[i].count;
  REQUIRE(launches == 7);
  const char *table, *path = temporary_file("");
  OK(ucl_trace_report(settings.trace, &table));
  REQUIRE(strstr(table, "add") != NULL);
  OK(ucl_trace_save(settings.trace, path));
  char saved[8192] = "";
  FILE *file = fopen(path, "r");
  REQUIRE(fread(saved, 1, sizeof saved - 1, file) > 0 && strstr(saved, "\"add\""));
  REQUIRE(fclose(file) == 0 && remove(path) == 0);
  OK(ucl_release(settings.trace));
}

int main(void) {
  RUN(open_device_is_among_those_listed);
  RUN(only_a_device_with_settings_is_separate);
  RUN(pool_counts_caps_and_frees);
  RUN(trace_counts_each_launch);
}
