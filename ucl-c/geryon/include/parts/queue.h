// Queues, and the handles of ucl that all parts hold.
#ifndef UCL_GERYON_QUEUE_H
#define UCL_GERYON_QUEUE_H

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>

#include "errors.h"

namespace ucl_parts {

template <class T>
std::shared_ptr<T> own(T *handle) {
  return handle ? std::shared_ptr<T>(handle, ucl_release) : nullptr;
}

// What a function of ucl stores through its last parameter. It has to succeed.
template <class T, class Function, class... Arguments>
std::shared_ptr<T> make(Function function, Arguments... arguments) {
  T *handle = nullptr;
  require(function(arguments..., &handle));
  return own(handle);
}

// A struct for ucl to fill in.
template <class T>
T blank() {
  T value = T();
  value.size = sizeof value;
  return value;
}

class Queue {
 public:
  Queue(std::shared_ptr<ucl_device> on, bool timed)
      : device(on), is_timed(timed), queue_(make<ucl_queue>(ucl_queue_new, on.get(), timed ? UCL_QUEUE_TIMED : 0u)) {}

  // The handle, for a call that adds work.
  ucl_queue *submit() {
    has_new_work_.store(true, std::memory_order_relaxed);
    return queue_.get();
  }

  void finish() { require(ucl_queue_finish(queue_.get())); }

  // An event after the work so far. Callers stop one timer and start the next, and each event holds
  // up a GPU, so the last one serves again if it is as good as new.
  std::shared_ptr<ucl_event> mark() {
    const std::lock_guard<std::mutex> lock(mutex_);
    const bool is_old = Clock::now() > marked_at_ + std::chrono::microseconds(5);
    if (has_new_work_.exchange(false) || is_old) {
      mark_ = make<ucl_event>(ucl_queue_record, queue_.get());
      marked_at_ = Clock::now();
    }
    return mark_;
  }

  const std::shared_ptr<ucl_device> device;
  const bool is_timed;

 private:
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<ucl_queue> queue_;
  std::atomic<bool> has_new_work_{true};
  std::mutex mutex_;
  std::shared_ptr<ucl_event> mark_;
  Clock::time_point marked_at_;
};

}  // namespace ucl_parts

namespace ucl_geryon {
using command_queue = std::shared_ptr<ucl_parts::Queue>;
}

namespace ucl_parts {

inline Queue &queue_of(const ucl_geryon::command_queue &queue) {
  if (!queue) fail("a container, timer, program or kernel is used before it is given a device");
  return *queue;
}

// What has a queue of its own, on which its work runs unless a call names another.
class OnQueue {
 public:
  ucl_geryon::command_queue &cq() { return queue_; }
  const ucl_geryon::command_queue &cq() const { return queue_; }
  void cq(const ucl_geryon::command_queue &queue) { queue_ = queue; }

  void sync() const {
    if (queue_) queue_->finish();
  }

  // ucl starts all work by itself.
  void flush() const {}

 protected:
  ucl_geryon::command_queue queue_;
};

}  // namespace ucl_parts

namespace ucl_geryon {
inline void ucl_sync(const command_queue &queue) { ucl_parts::queue_of(queue).finish(); }
inline void ucl_flush(const command_queue &) {}
}  // namespace ucl_geryon

#endif
