// UCL_Kernel: a kernel with a grid, arguments and a queue.
#ifndef UCL_GERYON_KERNEL_H
#define UCL_GERYON_KERNEL_H

#include "argument.h"
#include "program.h"

namespace ucl_parts {

template <Reads reads>
class Kernel : public OnQueue {
  using command_queue = ucl_geryon::command_queue;

 public:
  Kernel() = default;
  Kernel(ucl_geryon::UCL_Program &program, const char *name) { set_function(program, name); }

  int set_function(ucl_geryon::UCL_Program &program, const char *name) {
    clear();
    queue_ = program.cq();
    if (!program.handle())
      return refuse(UCL_FUNCTION_NOT_FOUND, std::string("the program of `") + name + "` is not built");
    ucl_kernel *kernel = nullptr;
    if (ucl_program_kernel(program.handle(), name, &kernel) != UCL_OK)
      return refuse(UCL_FUNCTION_NOT_FOUND, ucl_last_message());
    kernel_ = own(kernel);
    size_t count = 0;
    require(ucl_kernel_parameters(kernel, nullptr, 0, &count));
    std::vector<ucl_parameter> described(count, blank<ucl_parameter>());
    require(ucl_kernel_parameters(kernel, described.data(), count, &count));
    for (const ucl_parameter &it : described) {
      size_t bytes = 1;
      if (it.kind != UCL_PARAMETER_VALUE && it.element != 0) require(ucl_type_bytes(it.element, &bytes));
      parameters_.push_back({it.element, std::max<size_t>(bytes, 1), it.is_read_only != 0});
    }
    return UCL_SUCCESS;
  }

  void clear() {
    kernel_.reset();
    parameters_.clear();
    arguments_.clear();
    next_ = 0;
  }

  // The blocks in one or two dimensions, then the items of a block, and perhaps another queue.
  void set_size(size_t blocks, size_t items) { shape_ = ucl_in_blocks(ucl_grid(blocks), items, 1, 1); }

  void set_size(size_t blocks_x, size_t blocks_y, size_t x, size_t y, size_t z = 1) {
    shape_ = ucl_in_blocks(ucl_shape_of(UCL_SHAPE_GRID, z == 1 ? 2 : 3, blocks_x, blocks_y, 1), x, y, z);
  }

  void set_size(size_t blocks, size_t items, command_queue &queue) {
    set_size(blocks, items);
    cq(queue);
  }

  void set_size(size_t blocks_x, size_t blocks_y, size_t x, size_t y, command_queue &queue) {
    set_size(blocks_x, blocks_y, x, y, 1, queue);
  }

  void set_size(size_t blocks_x, size_t blocks_y, size_t x, size_t y, size_t z, command_queue &queue) {
    set_size(blocks_x, blocks_y, x, y, z);
    cq(queue);
  }

  size_t max_subgroup_size(size_t = 1, size_t = 1, size_t = 1) const {
    auto info = blank<ucl_device_info>();
    require(ucl_device_describe(queue_of(queue_).device.get(), &info));
    return info.sub_group_width;
  }

  // As in OpenCL, an argument that was copied stays until another takes its place.
  void clear_args() {
    next_ = 0;
    if (reads == Reads::at_each_run) arguments_.clear();
  }

  template <class T>
  void add_arg(const T *address) {
    set_arg(next_, address);
  }

  // Replaces an argument, or adds the next.
  template <class T>
  void set_arg(size_t index, const T *address) {
    if (index > arguments_.size()) fail("argument " + std::to_string(index) + " is set before the earlier ones");
    if (index == next_) next_++;
    if (index == arguments_.size()) {
      arguments_.emplace_back(address, reads);
    } else {
      arguments_[index] = Argument(address, reads);
    }
  }

  template <class... Ts>
  void add_args(const Ts *...addresses) {
    const int in_order[] = {0, (add_arg(addresses), 0)...};
    static_cast<void>(in_order);
  }

  // Arguments, if there are any, replace the earlier ones.
  template <class... Ts>
  void run(const Ts *...addresses) {
    run_cq(queue_, addresses...);
  }

  template <class... Ts>
  void run_cq(const command_queue &queue, const Ts *...addresses) {
    if (sizeof...(Ts) > 0) clear_args();
    add_args(addresses...);
    if (!kernel_) fail("a kernel runs before `set_function` has succeeded");
    if (shape_.size == 0) fail("a kernel runs before `set_size`");
    launch(queue_of(queue));
  }

 private:
  struct Parameter {
    ucl_type type;
    // Of what it points to.
    size_t element_bytes;
    bool is_read_only;
  };

  // What one launch needs besides its arguments.
  struct Temporaries {
    std::vector<std::shared_ptr<ucl_buffer>> views;
    // Host memory, each with the copy on the device that the kernel writes in its place.
    std::vector<std::pair<Rows, Rows>> results;
  };

  void launch(Queue &queue) {
    Temporaries temporaries;
    args_.clear();
    for (const Argument &argument : arguments_) {
      const Parameter parameter =
          args_.size() < parameters_.size() ? parameters_[args_.size()] : Parameter{0, 1, false};
      args_.push_back(argument.is_memory() ? memory_for(parameter, argument.memory(), queue, temporaries)
                                           : argument.value_for(parameter.type));
    }
    require(ucl_launch(queue.submit(), kernel_.get(), &shape_, args_.data(), args_.size()));
    for (const auto &result : temporaries.results) transfer(queue, result.first, result.second);
  }

  // Callers pass memory of any type, so a kernel gets all whole elements from the pointer on.
  static ucl_arg memory_for(const Parameter &parameter, Pointer memory, Queue &queue, Temporaries &temporaries) {
    const size_t bytes = memory.bytes_left() / parameter.element_bytes * parameter.element_bytes;
    if (bytes == 0) return ucl_null();
    if (memory.address()) {
      const Rows on_host = {memory, 1, bytes, bytes};
      if (allocate(queue, Place::device, bytes, memory) != UCL_SUCCESS) fail("a kernel cannot reach the host's memory");
      const Rows on_device = {memory, 1, bytes, bytes};
      transfer(queue, on_device, on_host);
      if (!parameter.is_read_only) temporaries.results.emplace_back(on_host, on_device);
      temporaries.views.push_back(memory.allocation->buffer);
    }
    if (bytes == memory.allocation->bytes) return ucl_cast(ucl_memory(memory.buffer()));
    temporaries.views.push_back(make<ucl_buffer>(ucl_buffer_slice, memory.buffer(), memory.offset, bytes));
    return ucl_cast(ucl_memory(temporaries.views.back().get()));
  }

  std::shared_ptr<ucl_kernel> kernel_;
  std::vector<Parameter> parameters_;
  std::vector<Argument> arguments_;
  // The index that `add_arg` sets.
  size_t next_ = 0;
  // Kept between launches only for its capacity.
  std::vector<ucl_arg> args_;
  ucl_shape shape_ = ucl_shape();
};

}  // namespace ucl_parts

#endif
