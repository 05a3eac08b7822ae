// Queues, events, timers, host functions and failures.

#include "harness.h"

#include <stdatomic.h>
#include <time.h>

static int32_t sleep_20_ms(void *unused) {
  (void)unused;
  return nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

static int32_t wait_until_set(void *flag) {
  while (!atomic_load((atomic_int *)flag)) nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  return 0;
}

static int32_t finish(void *queue) { return ucl_queue_finish(queue); }

static int32_t fail(void *why) { return ucl_fail(UCL_ERROR_IO, why); }

static void add_one(void *count) { ++*(atomic_int *)count; }

static void buffers_and_events_order_queues(void) {
  KERNEL(add);
  UPLOAD(x, int, 1);
  MAKE(ucl_device, same, ucl_queue_device, queue);
  MAKE(ucl_queue, other, ucl_queue_new, same, UCL_QUEUE_NON_BLOCKING);
  MAKE(ucl_queue, manual, ucl_queue_new, same, UCL_QUEUE_MANUAL_ORDERING);
  MAKE(ucl_queue, null, ucl_null_queue, same);
  OK(ucl_queue_call(other, sleep_20_ms, NULL, NULL));
  OK(ucl_fill(other, x, UCL_I32, &(int){10}));
  OK(UCL_LAUNCH(null, add, ucl_exact(1), x, 1));
  MAKE(ucl_event, added, ucl_queue_record, null);
  OK(ucl_queue_wait_for(manual, added));
  OK(UCL_LAUNCH(manual, add, ucl_exact(1), x, 100));
  OK(ucl_queue_finish(manual));
  HOLDS(x, int, 111);
}

static void event_happens_after_the_work_before_it(void) {
  atomic_int flag = 0;
  int32_t is_done;
  OK(ucl_queue_call(queue, wait_until_set, &flag, NULL));
  MAKE(ucl_event, event, ucl_queue_record, queue);
  OK(ucl_event_is_done(event, &is_done));
  REQUIRE(!is_done);
  atomic_store(&flag, 1);
  OK(ucl_event_wait(event));
  OK(ucl_event_is_done(event, &is_done));
  REQUIRE(is_done);
}

static void timer_adds_up_seconds_within_its_events(void) {
  MAKE(ucl_queue, timed, ucl_queue_new, device, UCL_QUEUE_TIMED);
  MAKE(ucl_timer, timer, ucl_timer_new, timed);
  MAKE(ucl_event, before, ucl_queue_record, timed);
  for (int i = 0; i < 2; i++) {
    OK(ucl_timer_start(timer));
    OK(ucl_queue_call(timed, sleep_20_ms, NULL, NULL));
    OK(ucl_timer_stop(timer));
  }
  MAKE(ucl_event, after, ucl_queue_record, timed);
  double total, so_far, whole;
  OK(ucl_timer_total(timer, &total));
  OK(ucl_timer_so_far(timer, &so_far));
  OK(ucl_event_elapsed(before, after, &whole));
  REQUIRE(total >= 0.03 && so_far == total && whole >= 0.99 * total);
  OK(ucl_timer_reset(timer));
  OK(ucl_timer_total(timer, &total));
  REQUIRE(total == 0);
}

static void next_wait_reports_a_host_function_that_failed(void) {
  OK(ucl_queue_call(queue, finish, queue, NULL));
  FAILS(ucl_queue_finish(queue), UCL_ERROR_USER, "host function");
  char *why = strdup("the disk is full");
  OK(ucl_queue_call(queue, fail, why, free));
  FAILS(ucl_queue_finish(queue), UCL_ERROR_USER, "the disk is full");
  atomic_int disposals = 0;
  FAILS(ucl_queue_call(NULL, fail, &disposals, add_one), UCL_ERROR_INVALID, "NULL");
  REQUIRE(disposals == 1);
}

// The timer is not running, so each stop is refused: as invalid, until another thread holds the timer.
static int32_t stop_until_held(void *timer) {
  ucl_status status;
  while ((status = ucl_timer_stop(timer)) == UCL_ERROR_INVALID) sleep_20_ms(NULL);
  return status;
}

static void host_function_does_not_wait_for_the_thread_that_waits_for_it(void) {
  MAKE(ucl_queue, timed, ucl_queue_new, device, UCL_QUEUE_TIMED);
  MAKE(ucl_timer, timer, ucl_timer_new, timed);
  atomic_int has_stopped = 0;
  OK(ucl_timer_start(timer));
  OK(ucl_queue_call(timed, wait_until_set, &has_stopped, NULL));
  OK(ucl_queue_call(timed, stop_until_held, timer, NULL));
  OK(ucl_timer_stop(timer));
  atomic_store(&has_stopped, 1);
  FAILS(ucl_timer_total(timer, &(double){0}), UCL_ERROR_USER, "cannot wait for another thread's call");
}

static void flag_spoils_the_output_until_it_is_overwritten(void) {
  KERNEL(scale);
  UPLOAD(flag, unsigned, 1);
  UPLOAD(x, float, 1);
  float found;
  OK(ucl_fail_if_set(queue, flag, x, "the step diverged"));
  FAILS(ucl_queue_finish(queue), UCL_ERROR_USER, "the step diverged");
  FAILS(UCL_READ(queue, x, &found, 1), UCL_ERROR_USER, "the step diverged");
  OK(ucl_will_overwrite(queue, x));
  OK(UCL_LAUNCH(queue, scale, ucl_exact(1), 2.0f, ucl_null(), x));
  HOLDS(x, float, 2);
  FAILS(ucl_fail_if_set(queue, x, flag, ""), UCL_ERROR_INVALID, "`u32`");
}

int main(void) {
  RUN(buffers_and_events_order_queues);
  RUN(event_happens_after_the_work_before_it);
  RUN(timer_adds_up_seconds_within_its_events);
  RUN(next_wait_reports_a_host_function_that_failed);
  RUN(host_function_does_not_wait_for_the_thread_that_waits_for_it);
  RUN(flag_spoils_the_output_until_it_is_overwritten);
}
