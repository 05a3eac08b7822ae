// Untyped memory: allocating it, pointing into it, and moving rows of its bytes.
#ifndef UCL_GERYON_MEMORY_H
#define UCL_GERYON_MEMORY_H

#include <algorithm>
#include <cstring>

#include "queue.h"

// Only UCL_NOT_PINNED has an effect. The others are hints, which Geryon's callers do not keep to.
enum UCL_MEMOPT {
  UCL_WRITE_ONLY,
  UCL_READ_ONLY,
  UCL_READ_WRITE,
  UCL_NOT_PINNED,
  UCL_VIEW,
  UCL_NOT_SPECIFIED,
  UCL_WRITE_OPTIMIZED = UCL_WRITE_ONLY,
  UCL_RW_OPTIMIZED = UCL_READ_WRITE
};

namespace ucl_parts {

// Device memory has a buffer, the host's ordinary memory an address, and pinned memory both.
struct Allocation {
  std::shared_ptr<ucl_buffer> buffer;
  char *address;
  size_t bytes;
  // Set if ordinary memory is not the caller's.
  std::shared_ptr<void> owned;
};

// A place in memory, which it keeps alive.
struct Pointer {
  std::shared_ptr<Allocation> allocation;
  size_t offset;

  Pointer(std::shared_ptr<Allocation> in = nullptr, size_t at = 0) : allocation(std::move(in)), offset(at) {}

  Pointer advanced(size_t bytes) const { return {allocation, offset + bytes}; }
  ucl_buffer *buffer() const { return allocation ? allocation->buffer.get() : nullptr; }
  char *address() const { return allocation && allocation->address ? allocation->address + offset : nullptr; }
  size_t bytes_left() const { return allocation ? allocation->bytes - std::min(offset, allocation->bytes) : 0; }
};

inline Pointer over_buffer(ucl_buffer *buffer) {
  auto info = blank<ucl_buffer_info>();
  require(ucl_buffer_describe(buffer, &info));
  return std::make_shared<Allocation>(Allocation{own(buffer), static_cast<char *>(info.host_address), info.count, {}});
}

inline Pointer over_address(const void *address, size_t bytes, std::shared_ptr<void> owned = nullptr) {
  return std::make_shared<Allocation>(Allocation{{}, static_cast<char *>(const_cast<void *>(address)), bytes, owned});
}

enum class Place { device, pinned, ordinary };

// Sets `start` to that many zeros, and gives Geryon's status.
inline int allocate(Queue &queue, Place place, size_t bytes, Pointer &start) {
  if (place == Place::ordinary) {
    void *address = std::calloc(std::max<size_t>(bytes, 1), 1);
    if (!address) return refuse(UCL_MEMORY_ERROR, "the host cannot allocate " + std::to_string(bytes) + " bytes");
    start = over_address(address, bytes, std::shared_ptr<void>(address, std::free));
    return UCL_SUCCESS;
  }
  ucl_buffer *buffer = nullptr;
  const uint32_t flags = place == Place::pinned ? UCL_MEMORY_PINNED : 0;
  if (ucl_buffer_new(queue.submit(), UCL_U8, bytes, flags, &buffer) != UCL_OK) {
    return refuse(UCL_MEMORY_ERROR, ucl_last_message());
  }
  start = over_buffer(buffer);
  return UCL_SUCCESS;
}

// Rows of `width` bytes, each `pitch` bytes after the last.
struct Rows {
  Pointer start;
  size_t count, width, pitch;

  bool is_empty() const { return count == 0 || width == 0; }
  bool is_dense() const { return count == 1 || pitch == width; }
  char *address(size_t row) const { return start.address() + row * pitch; }

  void require_inside() const {
    const size_t left = start.bytes_left();
    if (is_empty() || (width <= left && (pitch == 0 || count - 1 <= (left - width) / pitch))) return;
    fail(std::to_string(count) + " row(s) of " + std::to_string(width) + " bytes do not fit the " +
         std::to_string(left) + " bytes that a container has; allocate more, or give a smaller count");
  }

  std::shared_ptr<ucl_buffer> view() const {
    return make<ucl_buffer>(ucl_buffer_view, start.buffer(), start.offset, count, width, count == 1 ? width : pitch);
  }

  ucl_host_rows on_host() const {
    return {sizeof(ucl_host_rows), start.address(), UCL_U8, 0, count, width, count == 1 ? width : pitch};
  }
};

inline void copy_on_host(const Rows &to, const Rows &from) {
  for (size_t row = 0; row < from.count; row++) std::memmove(to.address(row), from.address(row), from.width);
}

// Copies in the queue's order. It is done with ordinary memory when it returns.
inline void transfer(Queue &queue, const Rows &to, const Rows &from) {
  ucl_buffer *const target = to.start.buffer(), *const source = from.start.buffer();
  if (target && target == source && to.start.offset == from.start.offset && to.pitch == from.pitch) return;
  if (target && source && to.is_dense() && from.is_dense()) {
    const size_t bytes = from.count * from.width;
    require(ucl_buffer_copy_part(queue.submit(), source, from.start.offset, target, to.start.offset, bytes));
  } else if (target && source) {
    require(ucl_buffer_copy(queue.submit(), from.view().get(), to.view().get()));
  } else if (target) {
    const ucl_host_rows rows = from.on_host();
    require(ucl_write_rows(queue.submit(), &rows, to.view().get()));
  } else if (source) {
    const ucl_host_rows rows = to.on_host();
    require(ucl_read_rows(queue.submit(), from.view().get(), &rows));
  } else {
    copy_on_host(to, from);
  }
}

}  // namespace ucl_parts

namespace ucl_geryon {
using device_ptr = ucl_parts::Pointer;
}

#endif
