// UCL_Vector and UCL_Matrix: a host container and a device container of one shape.
#ifndef UCL_GERYON_MIRRORED_H
#define UCL_GERYON_MIRRORED_H

#include "copy.h"

namespace ucl_parts {

template <class Host, class Device>
class Mirrored {
  using Element = typename Host::data_type;

 public:
  using data_type = Element;

  Host host;
  Device device;

  size_t rows() const { return host.rows(); }
  size_t cols() const { return host.cols(); }
  size_t numel() const { return host.numel(); }
  size_t row_size() const { return host.row_size(); }
  size_t row_bytes() const { return host.row_bytes(); }
  int element_size() const { return host.element_size(); }
  size_t host_mem_usage() const { return host.rows() * host.row_bytes(); }
  size_t device_mem_usage() const { return device.rows() * device.row_bytes(); }

  Element &operator[](std::ptrdiff_t index) { return host[index]; }
  const Element &operator[](std::ptrdiff_t index) const { return host[index]; }
  Element &operator()(size_t row, size_t column) { return host(row, column); }
  const Element &operator()(size_t row, size_t column) const { return host(row, column); }
  Pointer &begin() { return device.begin(); }
  const Pointer &begin() const { return device.begin(); }

  ucl_geryon::command_queue &cq() { return device.cq(); }
  void sync() const { device.sync(); }
  void flush() const {}

  void cq(const ucl_geryon::command_queue &queue) {
    host.cq(queue);
    device.cq(queue);
  }

  void clear() {
    host.clear();
    device.clear();
  }

  // These take what the containers' own functions do.

  template <class... Arguments>
  void zero(Arguments &&...arguments) {
    host.zero(arguments...);
    device.zero(arguments...);
  }

  template <class... Sizes>
  int resize(Sizes... sizes) {
    return both(host.resize(sizes...), device.resize(sizes...));
  }

  template <class... Sizes>
  int resize_ib(Sizes... sizes) {
    return both(host.resize_ib(sizes...), device.resize_ib(sizes...));
  }

  // With no argument, neither waits.
  void update_device(When when = true) { ucl_geryon::ucl_copy(device, host, when); }
  void update_device(size_t count, When when) { ucl_geryon::ucl_copy(device, host, count, when); }
  void update_device(size_t rows, size_t columns, When when) {
    ucl_geryon::ucl_copy(device, host, rows, columns, when);
  }
  void update_host(When when = true) { ucl_geryon::ucl_copy(host, device, when); }
  void update_host(size_t count, When when) { ucl_geryon::ucl_copy(host, device, count, when); }
  void update_host(size_t rows, size_t columns, When when) { ucl_geryon::ucl_copy(host, device, rows, columns, when); }

 protected:
  static int both(int first, int second) { return first != UCL_SUCCESS ? first : second; }
};

}  // namespace ucl_parts

namespace ucl_geryon {

template <class H, class D>
class UCL_Vector : public ucl_parts::Mirrored<UCL_H_Vec<H>, UCL_D_Vec<D>> {
 public:
  UCL_Vector() = default;

  UCL_Vector(size_t count, UCL_Device &owner, UCL_MEMOPT on_host = UCL_READ_WRITE,
             UCL_MEMOPT on_device = UCL_READ_WRITE) {
    alloc(count, owner, on_host, on_device);
  }

  template <class Owner>
  int alloc(size_t count, Owner &owner, UCL_MEMOPT on_host = UCL_READ_WRITE, UCL_MEMOPT on_device = UCL_READ_WRITE) {
    return this->both(this->host.alloc(count, owner, on_host), this->device.alloc(count, owner, on_device));
  }
};

template <class H, class D>
class UCL_Matrix : public ucl_parts::Mirrored<UCL_H_Mat<H>, UCL_D_Mat<D>> {
 public:
  UCL_Matrix() = default;

  UCL_Matrix(size_t rows, size_t columns, UCL_Device &owner, UCL_MEMOPT on_host = UCL_READ_WRITE,
             UCL_MEMOPT on_device = UCL_READ_WRITE) {
    alloc(rows, columns, owner, on_host, on_device);
  }

  template <class Owner>
  int alloc(size_t rows, size_t columns, Owner &owner, UCL_MEMOPT on_host = UCL_READ_WRITE,
            UCL_MEMOPT on_device = UCL_READ_WRITE) {
    return this->both(this->host.alloc(rows, columns, owner, on_host),
                      this->device.alloc(rows, columns, owner, on_device));
  }
};

}  // namespace ucl_geryon

#endif
