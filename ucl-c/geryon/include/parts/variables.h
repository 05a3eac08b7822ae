// UCL_Const and UCL_Texture, which stand for a program's variables in CUDA, and for parameters in OpenCL.
#ifndef UCL_GERYON_VARIABLES_H
#define UCL_GERYON_VARIABLES_H

#include "containers.h"
#include "program.h"

namespace ucl_geryon {

// The program's own variable if it has one of that name, else memory for a `__constant` parameter.
class UCL_Const : public ucl_parts::OnQueue {
 public:
  UCL_Const() = default;
  UCL_Const(UCL_Program &program, const char *name) { get_global(program, name); }

  void get_global(UCL_Program &program, const char *name) {
    queue_ = program.cq();
    ucl_buffer *variable = nullptr;
    is_variable_ = ucl_program_variable(program.handle(), name, UCL_U8, &variable) == UCL_OK;
    start_ = is_variable_ ? ucl_parts::over_buffer(variable) : device_ptr();
  }

  // It does not wait.
  template <class T>
  void update_device(const UCL_H_Vec<T> &from, size_t count) {
    using namespace ucl_parts;
    const Rows source = from.block(1, count);
    if (!is_variable_ && start_.bytes_left() < source.width &&
        allocate(queue_of(queue_), Place::device, source.width, start_) != UCL_SUCCESS) {
      fail("no memory is left for a constant");
    }
    const Rows target = {start_, 1, source.width, source.width};
    target.require_inside();
    transfer(queue_of(queue_), target, source);
  }

  // The argument for a kernel.
  const device_ptr *begin() const { return &start_; }

  void clear() {
    if (!is_variable_) start_ = device_ptr();
  }

 private:
  device_ptr start_;
  bool is_variable_ = false;
};

// OpenCL and CUDA 12 have no texture references. Kernels read the memory through a parameter, so
// there is nothing to bind.
class UCL_Texture {
 public:
  UCL_Texture() = default;
  UCL_Texture(UCL_Program &, const char *) {}

  void get_texture(UCL_Program &, const char *) {}
  void unbind() {}

  template <class Container>
  void bind_float(const Container &, unsigned /* lanes */) {}

  template <class Kernel>
  void allow(Kernel &) {}
};

}  // namespace ucl_geryon

#endif
