// UCL_Timer: one interval of a queue's time, and a total of such intervals.
#ifndef UCL_GERYON_TIMER_H
#define UCL_GERYON_TIMER_H

#include "device.h"

namespace ucl_geryon {

// Times are in milliseconds unless their name says seconds. They are 0 on a queue that is not timed.
class UCL_Timer : public ucl_parts::OnQueue {
 public:
  UCL_Timer() = default;
  UCL_Timer(UCL_Device &device) { init(device); }

  void init(UCL_Device &device) { init(device, device.cq()); }

  void init(UCL_Device &, const command_queue &queue) {
    clear();
    queue_ = queue;
  }

  void clear() { *this = UCL_Timer(); }

  void start() {
    zero();
    if (ucl_parts::queue_of(queue_).is_timed) start_ = queue_->mark();
  }

  void stop() { stop_ = ucl_parts::queue_of(queue_).mark(); }
  void sync_start() { start_ ? ucl_parts::require(ucl_event_wait(start_.get())) : sync(); }

  void sync_stop() {
    if (stop_) ucl_parts::require(ucl_event_wait(stop_.get()));
  }

  // Forgets the interval.
  void zero() {
    start_.reset();
    stop_.reset();
  }

  // Waits for the interval to end.
  double seconds() {
    double elapsed = 0;
    if (start_ && stop_ && start_ != stop_) {
      ucl_parts::require(ucl_event_elapsed(start_.get(), stop_.get(), &elapsed));
    } else {
      sync_stop();
    }
    return elapsed;
  }

  double time() { return 1e3 * seconds(); }

  // Gives the seconds that it added.
  double add_to_total() {
    const double added = seconds();
    total_seconds_ += added;
    return added;
  }

  void add_time_to_total(double milliseconds) { total_seconds_ += milliseconds / 1e3; }
  void zero_total() { total_seconds_ = 0; }
  double total_time() const { return 1e3 * total_seconds_; }
  double total_seconds() const { return total_seconds_; }

 private:
  std::shared_ptr<ucl_event> start_, stop_;
  double total_seconds_ = 0;
};

}  // namespace ucl_geryon

#endif
