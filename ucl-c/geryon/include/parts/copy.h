// Copies between any two containers, with the target first. Elements of different types are cast.
#ifndef UCL_GERYON_COPY_H
#define UCL_GERYON_COPY_H

#include <type_traits>

#include "containers.h"

namespace ucl_parts {

// A copy's last argument: whether it may return early, or else a queue, on which it may.
struct When {
  When(bool async) : is_async(async) {}
  When(const ucl_geryon::command_queue &on) : queue(&on) {}

  const ucl_geryon::command_queue *queue = nullptr;
  bool is_async = true;
};

inline void copy_bytes(const Container &to, const Container &from, size_t rows, size_t columns, When when) {
  const Rows target = to.block(rows, columns), source = from.block(rows, columns);
  if (source.is_empty()) return;
  if (!to.is_on_device() && !from.is_on_device()) return copy_on_host(target, source);
  Queue &queue = queue_of(when.queue ? *when.queue : to.cq());
  transfer(queue, target, source);
  if (!when.is_async) queue.finish();
}

// Dense rows in the host's ordinary memory, with the queue of another container.
template <class T>
ucl_geryon::UCL_H_Mat<T> scratch(size_t rows, size_t columns, const Container &like) {
  like.block(rows, columns);
  ucl_geryon::UCL_H_Mat<T> matrix;
  if (matrix.alloc(rows, columns, like, UCL_NOT_PINNED) != UCL_SUCCESS) fail("no memory is left for a copy");
  return matrix;
}

template <class To, class From>
void copy(To &to, const From &from, size_t rows, size_t columns, When when, std::true_type /* types are alike */) {
  copy_bytes(to, from, rows, columns, when);
}

// The host casts, so this waits for a source on the device.
template <class To, class From>
void copy(To &to, const From &from, size_t rows, size_t columns, When when, std::false_type) {
  using Element = typename To::data_type;
  auto read = scratch<typename From::data_type>(rows, columns, from);
  auto cast = scratch<Element>(rows, columns, to);
  copy_bytes(read, from, rows, columns, when);
  std::transform(read.begin(), read.end(), cast.begin(),
                 [](typename From::data_type x) { return static_cast<Element>(x); });
  copy_bytes(to, cast, rows, columns, when);
}

}  // namespace ucl_parts

namespace ucl_geryon {

// A rectangle. In a vector, its rows follow each other.
template <class To, class From>
void ucl_copy(To &to, const From &from, size_t rows, size_t columns, ucl_parts::When when) {
  ucl_parts::copy(to, from, rows, columns, when, std::is_same<typename To::data_type, typename From::data_type>());
}

// The first `count` elements.
template <class To, class From>
void ucl_copy(To &to, const From &from, size_t count, ucl_parts::When when) {
  ucl_copy(to, from, 1, count, when);
}

// All of the source. A vector fills the rows of a matrix.
template <class To, class From>
void ucl_copy(To &to, const From &from, ucl_parts::When when) {
  const bool is_dense = to.cols() == to.row_size() && from.cols() == from.row_size();
  if (is_dense) return ucl_copy(to, from, from.numel(), when);
  if (from.rows() > 1) return ucl_copy(to, from, from.rows(), from.cols(), when);
  ucl_copy(to, from, to.rows(), to.cols(), when);
}

// The same three, with a buffer for the cast that is not needed. They wait unless given a queue.
template <class To, class From>
void ucl_cast_copy(To &to, const From &from, size_t rows, size_t columns, const UCL_BaseMat &,
                   ucl_parts::When when = false) {
  ucl_copy(to, from, rows, columns, when);
}

template <class To, class From>
void ucl_cast_copy(To &to, const From &from, size_t count, const UCL_BaseMat &, ucl_parts::When when = false) {
  ucl_copy(to, from, count, when);
}

template <class To, class From>
void ucl_cast_copy(To &to, const From &from, const UCL_BaseMat &, ucl_parts::When when = false) {
  ucl_copy(to, from, when);
}

}  // namespace ucl_geryon

#endif
