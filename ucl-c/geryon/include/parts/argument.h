// A kernel's argument, which Geryon's callers give by its address.
#ifndef UCL_GERYON_ARGUMENT_H
#define UCL_GERYON_ARGUMENT_H

#include "mirrored.h"

namespace ucl_parts {

// Geryon's OpenCL kernels copy an argument, and its CUDA kernels keep the address.
enum class Reads { when_bound, at_each_run };

// The memory that an argument stands for, or null for a value.
inline const Pointer *memory_of(const void *) { return nullptr; }
inline const Pointer *memory_of(const Pointer *pointer) { return pointer; }

template <class T>
const Pointer *memory_of(const OnDevice<T> *container) {
  return &container->begin();
}

template <class Host, class Device>
const Pointer *memory_of(const Mirrored<Host, Device> *container) {
  return &container->device.begin();
}

// A kernel cannot take a host container. Copy it to the device, or view it from a device container.
template <class T>
const Pointer *memory_of(const OnHost<T> *) = delete;

// Of a struct, only the size is known.
template <class T>
constexpr ucl_type type_of() {
  return sizeof(T) > 8 || !(std::is_arithmetic<T>::value || std::is_enum<T>::value) ? UCL_BYTES(sizeof(T))
         : std::is_floating_point<T>::value
             ? (sizeof(T) == 4 ? UCL_F32 : UCL_F64)
             : UCL_I8 + 2 * ((sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4)) + std::is_unsigned<T>::value;
}

class Argument {
 public:
  template <class T>
  Argument(const T *address, Reads reads) : type_(type_of<T>()) {
    const Pointer *const memory = memory_of(address);
    is_memory_ = memory != nullptr;
    if (reads == Reads::at_each_run) {
      address_ = memory ? static_cast<const void *>(memory) : address;
    } else if (memory) {
      allocation_ = memory->allocation;
      offset_ = memory->offset;
    } else {
      bytes_.assign(reinterpret_cast<const char *>(address), sizeof(T));
    }
  }

  bool is_memory() const { return is_memory_; }

  // Null if it has been freed since it was bound.
  Pointer memory() const {
    return address_ ? *static_cast<const Pointer *>(address_) : Pointer(allocation_.lock(), offset_);
  }

  // As in C, an integer passes for the other sign, whatever its value.
  ucl_arg value_for(ucl_type parameter) const {
    const bool is_twin = type_ <= UCL_U64 && (type_ + 1) / 2 == (parameter + 1) / 2;
    return ucl_value(is_twin ? parameter : type_, address_ ? address_ : bytes_.data());
  }

 private:
  ucl_type type_;
  bool is_memory_;
  const void *address_ = nullptr;
  std::string bytes_;
  // A kernel must not keep the memory of a container that was cleared to make room.
  std::weak_ptr<Allocation> allocation_;
  size_t offset_ = 0;
};

}  // namespace ucl_parts

#endif
