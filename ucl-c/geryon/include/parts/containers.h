// Vectors and matrices on the host and on the device, and views of them.
#ifndef UCL_GERYON_CONTAINERS_H
#define UCL_GERYON_CONTAINERS_H

#include <cstddef>

#include "device.h"
#include "memory.h"

namespace ucl_parts {

// What all containers are: rows of elements, and a queue.
class Container : public OnQueue {
 public:
  size_t rows() const { return rows_; }
  size_t cols() const { return columns_; }
  size_t numel() const { return rows_ * columns_; }
  size_t row_size() const { return pitch_; }
  size_t row_bytes() const { return pitch_ * element_bytes_; }
  int element_size() const { return static_cast<int>(element_bytes_); }
  UCL_MEMOPT kind() const { return kind_; }
  bool shared_mem_device() const { return false; }

  // Views keep their memory, and the container its queue.
  void clear() { assign(Pointer(), 1, 0, 0, UCL_VIEW); }

  void zero() { zero(queue_); }
  void zero(ucl_geryon::command_queue &queue) { erase(block(rows_, columns_), queue); }
  void zero(size_t count) { zero(count, queue_); }
  void zero(size_t count, ucl_geryon::command_queue &queue) { erase(block(1, count), queue); }

  // All of another container, or what follows `offset`. Offsets and sizes count this one's elements.
  void view(const Container &other) { view_offset(0, other); }
  void view(const Container &other, size_t columns) { view_offset(0, other, columns); }
  void view(const Container &other, size_t rows, size_t columns) { view_offset(0, other, rows, columns); }
  void view(const Container &other, size_t rows, size_t columns, size_t pitch) {
    view_offset(0, other, rows, columns, pitch);
  }

  void view_offset(size_t offset, const Container &other) {
    const size_t pitch = other.row_bytes() / element_bytes_;
    const size_t columns = other.columns_ * other.element_bytes_ / element_bytes_;
    if (is_matrix_ && other.rows_ > 1 && pitch > 0) {
      view_offset(offset, other, other.rows_ - offset / pitch, columns - offset % pitch, pitch);
    } else {
      view_offset(offset, other, other.rows_ == 0 ? 0 : (other.rows_ - 1) * pitch + columns - offset);
    }
  }

  void view_offset(size_t offset, const Container &other, size_t columns) { view_offset(offset, other, 1, columns); }

  void view_offset(size_t offset, const Container &other, size_t rows, size_t columns) {
    view_offset(offset, other, rows, columns, other.rows_ > 1 ? other.row_bytes() / element_bytes_ : columns);
  }

  void view_offset(size_t offset, const Container &other, size_t rows, size_t columns, size_t pitch) {
    refer(other.start_, offset, rows, columns, pitch, other.queue_);
  }

  // The rest is not Geryon's.

  bool is_on_device() const { return is_on_device_; }

  // The first `columns` of the first `rows`. Those of a vector follow each other.
  Rows block(size_t rows, size_t columns) const {
    const size_t width = product(columns, element_bytes_);
    const Rows part = {start_, rows, width, rows_ > 1 ? row_bytes() : width};
    part.require_inside();
    return part;
  }

 protected:
  Container(size_t element_bytes, bool on_device, bool is_matrix)
      : element_bytes_(element_bytes), is_on_device_(on_device), is_matrix_(is_matrix) {}

  // The old memory goes first, so that the new can take its place.
  int allocate(size_t rows, size_t columns, ucl_geryon::command_queue queue, UCL_MEMOPT kind) {
    clear();
    queue_ = queue;
    const Place place = is_on_device_ ? Place::device : kind == UCL_NOT_PINNED ? Place::ordinary : Place::pinned;
    Pointer start;
    const int status =
        ucl_parts::allocate(queue_of(queue), place, product(product(rows, columns), element_bytes_), start);
    if (status == UCL_SUCCESS) assign(start, rows, columns, columns, kind);
    return status;
  }

  void refer(Pointer to, size_t offset, size_t rows, size_t columns, size_t pitch, ucl_geryon::command_queue queue) {
    if (!is_on_device_ && to.buffer() && !to.address()) fail("a host container cannot view device memory; copy it");
    if (!is_matrix_ && rows != 1) fail("a vector cannot view several rows; use a matrix");
    assign(to.advanced(offset * element_bytes_), rows, columns, rows > 1 ? pitch : columns, UCL_VIEW);
    queue_ = queue;
  }

  Pointer start_;
  // That of `start_`, at hand for the loops of callers.
  void *address_ = nullptr;

 private:
  // It saturates, so that a size which overflows is refused as too large.
  static size_t product(size_t a, size_t b) { return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b; }

  void assign(Pointer start, size_t rows, size_t columns, size_t pitch, UCL_MEMOPT kind) {
    start_ = start;
    address_ = start.address();
    rows_ = rows;
    columns_ = columns;
    pitch_ = pitch;
    kind_ = kind;
  }

  void erase(const Rows &part, const ucl_geryon::command_queue &queue) {
    if (part.is_empty()) return;
    if (is_on_device_ && part.start.buffer()) return require(ucl_zero(queue_of(queue).submit(), part.view().get()));
    for (size_t row = 0; row < part.count; row++) std::memset(part.address(row), 0, part.width);
  }

  size_t rows_ = 1, columns_ = 0, pitch_ = 0, element_bytes_;
  UCL_MEMOPT kind_ = UCL_VIEW;
  bool is_on_device_, is_matrix_;
};

// The elements of a host container.
template <class T>
class OnHost : public Container {
 public:
  enum { MEM_TYPE = 1 };
  using data_type = T;
  using Start = const void *;

  T *begin() { return static_cast<T *>(address_); }
  const T *begin() const { return static_cast<const T *>(address_); }
  T *end() { return begin() + rows() * row_size(); }
  const T *end() const { return begin() + rows() * row_size(); }
  T &operator[](std::ptrdiff_t index) { return begin()[index]; }
  const T &operator[](std::ptrdiff_t index) const { return begin()[index]; }
  T &operator()(size_t row, size_t column) { return begin()[row * row_size() + column]; }
  const T &operator()(size_t row, size_t column) const { return begin()[row * row_size() + column]; }

 protected:
  explicit OnHost(bool is_matrix) : Container(sizeof(T), false, is_matrix) {}
  static Pointer pointer(Start address, size_t count) { return over_address(address, count * sizeof(T)); }
};

// Those of a device container, which only kernels and copies reach.
template <class T>
class OnDevice : public Container {
 public:
  enum { MEM_TYPE = 0 };
  using data_type = T;
  using Start = Pointer;

  Pointer &begin() { return start_; }
  const Pointer &begin() const { return start_; }
  Pointer &cbegin() { return start_; }
  const Pointer &cbegin() const { return start_; }

 protected:
  explicit OnDevice(bool is_matrix) : Container(sizeof(T), true, is_matrix) {}
  static Pointer pointer(Start start, size_t) { return start; }
};

// Adds views of what `begin()` gives, or on the host of any address.
template <class Side>
class Viewing : public Side {
  using Device = ucl_geryon::UCL_Device;
  using Start = typename Side::Start;

 public:
  using Side::view;
  using Side::view_offset;

  void view(Start start, size_t columns, Device &device) { view_offset(0, start, columns, device); }
  void view(Start start, size_t rows, size_t columns, Device &device) { view_offset(0, start, rows, columns, device); }
  void view(Start start, size_t rows, size_t columns, size_t pitch, Device &device) {
    view_offset(0, start, rows, columns, pitch, device);
  }

  void view_offset(size_t offset, Start start, size_t columns, Device &device) {
    view_offset(offset, start, 1, columns, device);
  }

  void view_offset(size_t offset, Start start, size_t rows, size_t columns, Device &device) {
    view_offset(offset, start, rows, columns, columns, device);
  }

  void view_offset(size_t offset, Start start, size_t rows, size_t columns, size_t pitch, Device &device) {
    const size_t count = offset + (rows == 0 ? 0 : (rows - 1) * pitch + columns);
    this->refer(Side::pointer(start, count), offset, rows, columns, pitch, device.cq());
  }

 protected:
  explicit Viewing(bool is_matrix) : Side(is_matrix) {}
};

// The `Owner` of a queue is a device or another container. Resizing does not keep the elements.
template <class Side>
class Vector : public Viewing<Side> {
 public:
  enum { VECTOR = 1, ROW_MAJOR = 1, PADDED = 0 };

  Vector() : Viewing<Side>(false) {}

  Vector(size_t count, ucl_geryon::UCL_Device &device, UCL_MEMOPT kind = UCL_READ_WRITE) : Vector() {
    alloc(count, device, kind);
  }

  template <class Owner>
  int alloc(size_t count, Owner &owner, UCL_MEMOPT kind = UCL_READ_WRITE, UCL_MEMOPT = UCL_NOT_SPECIFIED) {
    return this->allocate(1, count, owner.cq(), kind);
  }

  int resize(size_t count) { return alloc(count, *this, this->kind()); }
  int resize_ib(size_t count) { return count > this->cols() ? resize(count) : UCL_SUCCESS; }
};

template <class Side>
class Matrix : public Viewing<Side> {
 public:
  enum { VECTOR = 0, ROW_MAJOR = 1, PADDED = 0 };

  Matrix() : Viewing<Side>(true) {}

  Matrix(size_t rows, size_t columns, ucl_geryon::UCL_Device &device, UCL_MEMOPT kind = UCL_READ_WRITE) : Matrix() {
    alloc(rows, columns, device, kind);
  }

  template <class Owner>
  int alloc(size_t rows, size_t columns, Owner &owner, UCL_MEMOPT kind = UCL_READ_WRITE,
            UCL_MEMOPT = UCL_NOT_SPECIFIED) {
    return this->allocate(rows, columns, owner.cq(), kind);
  }

  int resize(size_t rows, size_t columns) { return alloc(rows, columns, *this, this->kind()); }

  int resize_ib(size_t rows, size_t columns) {
    return rows > this->rows() || columns > this->cols() ? resize(rows, columns) : UCL_SUCCESS;
  }
};

}  // namespace ucl_parts

namespace ucl_geryon {

template <class T>
using UCL_H_Vec = ucl_parts::Vector<ucl_parts::OnHost<T>>;
template <class T>
using UCL_D_Vec = ucl_parts::Vector<ucl_parts::OnDevice<T>>;
template <class T>
using UCL_H_Mat = ucl_parts::Matrix<ucl_parts::OnHost<T>>;
template <class T>
using UCL_D_Mat = ucl_parts::Matrix<ucl_parts::OnDevice<T>>;
using UCL_BaseMat = ucl_parts::Container;

}  // namespace ucl_geryon

#endif
