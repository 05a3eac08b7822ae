// ucl for C++17: owning types, typed buffers and exceptions over ucl.h, whose comments give the rules
// of each call. The manual is docs/cpp.md.

#ifndef UCL_HPP
#define UCL_HPP

#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <exception>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ucl.h"

// Describes a struct by its fields, which launches then compare with the kernel's. Write it in the
// struct's namespace: UCL_STRUCT(Particle, position, mass).
#define UCL_STRUCT(record, ...)                                                            \
  [[maybe_unused]] inline ucl_type ucl_type_of(const record *) {                           \
    struct ucl_probe : record {                                                            \
      ucl_type ucl_describe() const {                                                      \
        return ::ucl::detail::describe<record>(#record, #__VA_ARGS__, *this, __VA_ARGS__); \
      }                                                                                    \
    };                                                                                     \
    static const ucl_type type = std::make_unique<ucl_probe>()->ucl_describe();            \
    return type;                                                                           \
  }                                                                                        \
  static_assert(std::is_trivially_copyable_v<record>, "a kernel takes only plain data")

namespace ucl {

// ---- Errors ----

class error : public std::runtime_error {
 public:
  error(ucl_status status, const std::string &message, const std::string &log = "", int64_t driver_code = 0)
      : std::runtime_error(message), status_(status), log_(log), driver_code_(driver_code) {}

  ucl_status status() const noexcept { return status_; }
  // The compiler's log alone, if a build failed.
  const char *log() const noexcept { return log_.what(); }
  int64_t driver_code() const noexcept { return driver_code_; }

 private:
  ucl_status status_;
  std::runtime_error log_;  // A string whose copy cannot throw.
  int64_t driver_code_;
};

namespace detail {
[[noreturn]] inline void fail(ucl_status status) {
  throw error(status, ucl_last_message(), ucl_last_log(), ucl_last_driver_code());
}
}  // namespace detail

// Throws unless a call of ucl.h succeeded.
inline void check(ucl_status status) {
  if (status != UCL_OK) detail::fail(status);
}

namespace detail {

// What a function of ucl.h stores through its last parameter.
template <class Result, class Function, class... Inputs>
Result result(Function function, Inputs... inputs) {
  Result result{};
  if constexpr (std::is_class_v<Result>) result.size = sizeof result;
  check(function(inputs..., &result));
  return result;
}

// The same for one that counts structs, and stores as many as there is room for.
template <class Struct, class Function, class Input>
std::vector<Struct> results(Function function, Input input) {
  std::vector<Struct> all(result<size_t>(function, input, nullptr, size_t{0}));
  for (Struct &each : all) each.size = sizeof each;
  size_t count = result<size_t>(function, input, all.data(), all.size());
  if (count < all.size()) all.resize(count);
  return all;
}

// The same for a handle, which `Object` then owns.
template <class Object, class Function, class... Inputs>
Object make(Function function, Inputs... inputs) {
  return Object(result<decltype(std::declval<Object>().get())>(function, inputs...));
}

// No exception may pass through the library.
template <class Function>
int32_t status_of(Function &&function) noexcept {
  try {
    function();
    return UCL_OK;
  } catch (const std::exception &thrown) {
    return ucl_fail(UCL_ERROR_USER, thrown.what());
  } catch (...) {
    return ucl_fail(UCL_ERROR_USER, "it threw something that is no std::exception");
  }
}

}  // namespace detail

inline std::string version() { return ucl_version(); }
inline size_t live_handles() { return detail::result<size_t>(ucl_live_handles); }

// ---- Types ----

// OpenCL's vectors: vec<float, 4> is float4. 3 lanes take the room of 4.
template <class T, int Lanes>
struct alignas(sizeof(T) * (Lanes == 3 ? 4 : Lanes)) vec {
  static_assert(Lanes == 2 || Lanes == 3 || Lanes == 4 || Lanes == 8 || Lanes == 16);
  T lanes[Lanes == 3 ? 4 : Lanes];

  T &operator[](size_t lane) { return lanes[lane]; }
  const T &operator[](size_t lane) const { return lanes[lane]; }
};

// The bits of a `half`.
enum class half : uint16_t {};

namespace detail {
template <class T, class = void>
inline constexpr bool is_described = false;
template <class T>
inline constexpr bool is_described<T, std::void_t<decltype(ucl_type_of(std::declval<const T *>()))>> = true;
}  // namespace detail

// The ucl_type of a number, an enum, or a T for which there is a function ucl_type_of(const T *).
template <class T>
ucl_type type_of() {
  if constexpr (detail::is_described<T>) {
    return ucl_type_of(static_cast<const T *>(nullptr));
  } else if constexpr (std::is_enum_v<T>) {
    return type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_floating_point_v<T> && sizeof(T) <= 8) {
    return sizeof(T) == 4 ? UCL_F32 : UCL_F64;
  } else {
    static_assert(std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                  "kernels take numbers, ucl::vec, std::complex, buffers and structs that have a UCL_STRUCT; "
                  "they take no host pointers or containers, no bool and no long double");
    constexpr ucl_type is_unsigned = std::is_unsigned_v<T> && !std::is_same_v<T, char>;
    return (sizeof(T) == 1 ? UCL_I8 : sizeof(T) == 2 ? UCL_I16 : sizeof(T) == 4 ? UCL_I32 : UCL_I64) + is_unsigned;
  }
}

inline ucl_type ucl_type_of(const half *) { return UCL_F16; }
template <class T, int Lanes>
ucl_type ucl_type_of(const vec<T, Lanes> *) {
  return UCL_VECTOR(type_of<T>(), Lanes);
}
template <>
inline ucl_type type_of<std::complex<float>>() {
  return UCL_VECTOR(UCL_F32, 2);
}
template <>
inline ucl_type type_of<std::complex<double>>() {
  return UCL_VECTOR(UCL_F64, 2);
}

inline size_t type_bytes(ucl_type type) { return detail::result<size_t>(ucl_type_bytes, type); }

namespace detail {

// What a field that may be an array of arrays consists of.
template <class T>
struct innermost {
  using type = T;
};
template <class T, size_t N>
struct innermost<T[N]> : innermost<T> {};
template <class T, size_t N>
struct innermost<std::array<T, N>> : innermost<T> {};

template <class T>
ucl_field field(const void *record, const T &member) {
  using Element = typename innermost<T>::type;
  size_t offset = reinterpret_cast<uintptr_t>(&member) - reinterpret_cast<uintptr_t>(record);
  uint32_t count = std::is_same_v<T, Element> ? 0 : sizeof(T) / (sizeof(Element));
  return {sizeof(ucl_field), nullptr, offset, count, type_of<Element>()};
}

// `names` is the members' names with commas between them.
template <class Record, class... Members>
ucl_type describe(const char *name, std::string names, const Record &record, const Members &...members) {
  ucl_field fields[] = {field(&record, members)...};
  size_t at = 0;
  for (ucl_field &each : fields) {
    at = names.find_first_not_of(", ", at);
    each.name = &names[at];
    at = names.find_first_of(", ", at);
    if (at != std::string::npos) names[at++] = '\0';
  }
  return result<ucl_type>(ucl_struct_type, name, sizeof record, fields, sizeof...(members));
}

}  // namespace detail

// ---- Handles ----

// Owns one count of a handle. A copy refers to the same object, as with std::shared_ptr.
template <class Raw>
class handle {
 public:
  handle() = default;
  // Takes a count over from C.
  explicit handle(Raw *raw) noexcept : raw_(raw) {}
  handle(const handle &other) noexcept : raw_(other.raw_) {
    if (raw_) ucl_retain(raw_);
  }
  handle(handle &&other) noexcept : raw_(other.release()) {}
  handle &operator=(handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~handle() { reset(); }

  Raw *get() const noexcept { return raw_; }
  explicit operator bool() const noexcept { return raw_ != nullptr; }
  // Hands its count over to C.
  [[nodiscard]] Raw *release() noexcept { return std::exchange(raw_, nullptr); }
  void reset() noexcept {
    if (raw_) ucl_release(release());
  }

 private:
  Raw *raw_ = nullptr;
};

using image = handle<ucl_image>;
using node = handle<ucl_node>;

// ---- Memory ----

template <class T>
class view;

// A buffer or a part of one, whose type is known at run time.
class any_view : public handle<ucl_buffer> {
 public:
  using handle::handle;

  ucl_buffer_info info() const { return detail::result<ucl_buffer_info>(ucl_buffer_describe, get()); }
  size_t size() const { return get() ? info().count : 0; }
  size_t rows() const { return info().rows; }
  size_t columns() const { return info().columns; }
  size_t pitch() const { return info().pitch; }

  // The same bytes as elements of another type.
  template <class U>
  view<U> as() const {
    return detail::make<view<U>>(ucl_buffer_as_type, get(), type_of<U>());
  }
  image texture() const { return detail::make<image>(ucl_texture_new, get()); }
  // Waits for the work that writes pinned or managed memory, and with `to_write`, for all its work.
  void wait(bool to_write = true) const { check(ucl_buffer_wait(get(), to_write)); }
};

// The host's turn on pinned or managed memory, until it is destroyed or reset.
template <class T>
class guard {
 public:
  explicit guard(const view<std::remove_const_t<T>> &held) : info_(held.info()) {
    void *address = nullptr;
    handle_ = detail::make<handle<ucl_guard>>(ucl_buffer_hold, held.get(), !std::is_const_v<T>, &address);
    data_ = static_cast<T *>(address);
  }

  T *data() const { return handle_ ? data_ : nullptr; }
  // Rows with gaps are no range; index them by row and column.
  size_t size() const {
    if (info_.rows > 1 && info_.pitch != info_.columns)
      throw error(UCL_ERROR_INVALID, "the rows have gaps between them; use guard(row, column)");
    return handle_ ? info_.count : 0;
  }
  T *begin() const { return data(); }
  T *end() const { return data() + size(); }
  T &operator[](size_t index) const { return data_[index]; }
  T &operator()(size_t row, size_t column) const { return data_[row * info_.pitch + column]; }
  void reset() noexcept { handle_.reset(); }

 private:
  ucl_buffer_info info_;
  handle<ucl_guard> handle_;
  T *data_;
};

// Elements of a buffer, whose memory it keeps alive. Every buffer is one too.
template <class T>
class view : public any_view {
 public:
  using value_type = T;
  using any_view::any_view;

  view slice(size_t first, size_t count) const { return detail::make<view>(ucl_buffer_slice, get(), first, count); }
  view block(size_t first_row, size_t first_column, size_t rows, size_t columns) const {
    return detail::make<view>(ucl_buffer_block, get(), first_row, first_column, rows, columns);
  }
  view row(size_t index) const { return block(index, 0, 1, columns()); }
  view column(size_t index) const { return block(0, index, rows(), 1); }
  // Rows that start `pitch` elements of memory apart, from the element `first` on.
  view strided(size_t first, size_t rows, size_t columns, size_t pitch) const {
    return detail::make<view>(ucl_buffer_view, get(), first, rows, columns, pitch);
  }

  guard<T> hold() const { return guard<T>(*this); }
  guard<const T> hold_to_read() const { return guard<const T>(*this); }
  // The first element of pinned memory, with no guard and no wait; else null.
  T *host_address() const { return static_cast<T *>(info().host_address); }
};

// A vector or matrix in device, pinned or managed memory. It moves, since a copy would seem to have
// elements of its own. Convert it to a view<T> to share it.
template <class T>
class buffer : public view<T> {
 public:
  using view<T>::view;
  buffer() = default;
  buffer(buffer &&) = default;
  buffer &operator=(buffer &&) = default;
};

// Elements of the host's ordinary memory. Transfers take this, or any container with data() and size().
template <class T, bool Converts = false>
struct host_rows {
  T *data;
  size_t rows, columns, pitch;
};

template <class T>
host_rows<T> elements(T *first, size_t count) {
  return {first, 1, count, count};
}
template <class T>
host_rows<T> rows(T *first, size_t rows, size_t columns, size_t pitch) {
  return {first, rows, columns, pitch};
}

namespace detail {

template <class Range>
auto rows_of(Range &range) -> decltype(elements(std::data(range), std::size(range))) {
  return elements(std::data(range), std::size(range));
}
template <class T, bool Converts>
host_rows<T, Converts> rows_of(host_rows<T, Converts> rows) {
  return rows;
}

template <class Range>
using element_of = std::remove_const_t<std::remove_pointer_t<decltype(rows_of(std::declval<Range &>()).data)>>;

// `Wanted` is the buffer's type, or void if that is known only at run time.
template <class Wanted, class T, bool Converts>
ucl_host_rows raw_rows(host_rows<T, Converts> rows) {
  using Own = std::remove_const_t<T>;
  static_assert(Converts || std::is_void_v<Wanted> || std::is_same_v<Own, Wanted>,
                "the host's elements have another type than the buffer's; to convert them, use ucl::converting");
  return {sizeof(ucl_host_rows),
          const_cast<Own *>(rows.data),
          type_of<Own>(),
          Converts ? UCL_TRANSFER_CONVERTING : 0u,
          rows.rows,
          rows.columns,
          rows.pitch};
}

template <class T>
T element(const view<T> &);
void element(const any_view &);
template <class View>
using element_in = decltype(element(std::declval<View>()));

// Keeps a parameter out of deduction, so that its argument converts.
template <class T>
using same = typename std::enable_if<true, T>::type;

}  // namespace detail

// The same elements, for a transfer that converts each number.
template <class Range>
auto converting(Range &&range) {
  auto rows = detail::rows_of(range);
  return host_rows<std::remove_pointer_t<decltype(rows.data)>, true>{rows.data, rows.rows, rows.columns, rows.pitch};
}

// One buffer of queue::lend.
struct loan {
  any_view buffer;
  bool is_written = true;
};

// ---- Shapes and arguments ----

struct shape : ucl_shape {
  shape in_blocks(size_t x, size_t y = 1, size_t z = 1) const { return {ucl_in_blocks(*this, x, y, z)}; }
  shape with_offset(size_t x, size_t y = 0, size_t z = 0) const { return {ucl_with_offset(*this, x, y, z)}; }
};

namespace detail {
template <class... Extents>
shape shape_of(uint32_t counting, Extents... extents) {
  static_assert(sizeof...(extents) >= 1 && sizeof...(extents) <= 3 && (std::is_integral_v<Extents> && ...),
                "a shape has 1 to 3 extents, which are integers");
  size_t all[5] = {static_cast<size_t>(extents)..., 1, 1};
  return {ucl_shape_of(counting, sizeof...(extents), all[0], all[1], all[2])};
}
}  // namespace detail

// The lengths of a Fourier transform: integers of any types in braces, or a vector.
struct fft_lengths {
  std::vector<size_t> all;

  template <class... Lengths, class = std::enable_if_t<(std::is_integral_v<Lengths> && ...)>>
  fft_lengths(Lengths... lengths) : all{static_cast<size_t>(lengths)...} {}
  fft_lengths(std::vector<size_t> lengths) : all(std::move(lengths)) {}
};

// At least so many items, exactly so many, or so many blocks, in 1 to 3 dimensions.
template <class... Extents>
shape covering(Extents... items) {
  return detail::shape_of(UCL_SHAPE_COVERING, items...);
}
template <class... Extents>
shape exact(Extents... items) {
  return detail::shape_of(UCL_SHAPE_EXACT, items...);
}
template <class... Extents>
shape grid(Extents... blocks) {
  return detail::shape_of(UCL_SHAPE_GRID, blocks...);
}

// What a launch makes of each argument. It holds a value of up to 8 bytes, and refers to anything else.
template <class T>
ucl_arg arg(const T &given) {
  if constexpr (std::is_same_v<T, ucl_arg>) {
    return given;
  } else if constexpr (std::is_base_of_v<any_view, T>) {
    return ucl_memory(given.get());
  } else if constexpr (std::is_same_v<T, image>) {
    return ucl_texels(given.get());
  } else if constexpr (std::is_null_pointer_v<T>) {
    return ucl_null();
  } else if constexpr (sizeof(T) <= 8) {
    ucl_arg number = ucl_arg_of(UCL_ARG_NUMBER, type_of<T>(), nullptr, 0);
    memcpy(&number.bits, &given, sizeof given);
    return number;
  } else {
    return ucl_value(type_of<T>(), &given);
  }
}

// A buffer that an algorithm's code may assign to.
inline ucl_arg output(const any_view &buffer) { return ucl_output(buffer.get()); }
template <class T>
ucl_arg local(size_t count) {
  return ucl_local(type_of<T>(), count);
}
inline ucl_arg sampler(uint32_t flags = 0) { return ucl_sampler(flags); }
// An image as CUDA's texture object with a sampler, or as its surface object.
inline ucl_arg sampled(const image &texels, uint32_t flags) { return ucl_sampled(texels.get(), flags); }
inline ucl_arg surface(const image &texels) { return ucl_surface(texels.get()); }

// A buffer, or any plain value, whose bytes the kernel reads as its own type.
template <class T>
ucl_arg cast(const T &given) {
  if constexpr (std::is_base_of_v<any_view, T> || std::is_same_v<T, ucl_arg>) {
    return ucl_cast(arg(given));
  } else {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel takes only plain data");
    return ucl_value(UCL_BYTES(sizeof given), &given);
  }
}

namespace detail {
// Wherever arguments go, one vector of them does too.
template <class... Args>
std::array<ucl_arg, sizeof...(Args)> list(const Args &...args) {
  return {ucl::arg(args)...};
}
inline const std::vector<ucl_arg> &list(const std::vector<ucl_arg> &args) { return args; }
}  // namespace detail

// ---- Programs and kernels ----

class device;

// Sources and options, tied to no device. Each call changes it, and gives it back.
class source : public handle<ucl_source> {
 public:
  using handle::handle;
  static source file(const std::string &path) { return detail::make<source>(ucl_source_from_file, path.c_str()); }
  static source text(const std::string &text) { return detail::make<source>(ucl_source_from_text, text.c_str()); }

  source add_file(const std::string &path) const { return with(ucl_source_add_file, path.c_str()); }
  source add_text(const std::string &text) const { return with(ucl_source_add_text, text.c_str()); }
  source embed(const std::string &path, const std::string &text) const {
    return with(ucl_source_embed, path.c_str(), text.c_str());
  }
  template <class Struct>
  source declare() const {
    return with(ucl_source_declare, type_of<Struct>());
  }
  source options(const std::string &options) const { return with(ucl_source_add_options, options.c_str()); }
  source define(const std::string &name, const std::string &value) const {
    return with(ucl_source_define, name.c_str(), value.c_str());
  }
  // A number keeps every digit, and the type that it has in arithmetic.
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  source define(const std::string &name, Number value) const {
    if constexpr (std::is_integral_v<Number>) {
      using Wide = decltype(+value);
      const std::string suffix = std::string(std::is_unsigned_v<Wide> ? "u" : "") + (sizeof(Wide) > 4 ? "L" : "");
      // The digits of the lowest value are past the highest.
      if (std::is_signed_v<Wide> && +value == std::numeric_limits<Wide>::min())
        return define(name, "(" + std::to_string(value + 1) + suffix + " - 1)");
      return define(name, std::to_string(value) + suffix);
    } else {
      if (!std::isfinite(value)) {
        const std::string special = std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
        return define(name, std::is_same_v<Number, float> ? special : "((double)" + special + ")");
      }
      char digits[32];
      char *end = std::to_chars(digits, std::end(digits), value, std::chars_format::scientific).ptr;
      return define(name, std::string(digits, end) + (std::is_same_v<Number, float> ? "f" : ""));
    }
  }
  source strict_math() const { return with(ucl_source_set_flags, UCL_BUILD_STRICT_MATH); }
  source debug() const { return with(ucl_source_set_flags, UCL_BUILD_DEBUG); }
  source checked() const { return with(ucl_source_set_flags, UCL_BUILD_CHECKED); }
  source language(uint32_t language) const { return with(ucl_source_set_language, language); }
  source instantiate(const std::string &name) const { return with(ucl_source_instantiate, name.c_str()); }
  source variant(const std::string &backend, const source &variant) const {
    return with(ucl_source_add_variant, backend.c_str(), variant.get());
  }
  source raw_flag(const std::string &flag) const { return with(ucl_source_add_raw_flag, flag.c_str()); }
  // The block of the winner whose macros it has defined, or zeros if that has none; or no winner.
  std::optional<std::array<size_t, 3>> apply_winner(const device &device, const std::string &path,
                                                    const std::string &label) const;
  // A size that depends on its macros, such as "4194304/PER".
  size_t evaluate(const std::string &formula) const {
    return detail::result<size_t>(ucl_source_evaluate, get(), formula.c_str());
  }

 private:
  template <class Function, class... Inputs>
  source with(Function function, Inputs... inputs) const {
    check(function(get(), inputs...));
    return *this;
  }
};

// A kernel with arguments and a shape that it keeps between runs.
class bound : public handle<ucl_bound> {
 public:
  using handle::handle;

  template <class... Args>
  void set_args(const Args &...args) const {
    const auto &all = detail::list(args...);
    check(ucl_bound_set_args(get(), all.data(), all.size()));
  }
  template <class T>
  void add_arg(const T &given) const {
    check(ucl_bound_add_arg(get(), detail::list(given).data()));
  }
  template <class T>
  void set_arg(size_t index, const T &given) const {
    check(ucl_bound_set_arg(get(), index, detail::list(given).data()));
  }
  void set_shape(const shape &shape) const { check(ucl_bound_set_shape(get(), &shape)); }
};

// The strings of an info last as long as the object that gave it.
class kernel : public handle<ucl_kernel> {
 public:
  using handle::handle;

  ucl_kernel_info info() const { return detail::result<ucl_kernel_info>(ucl_kernel_describe, get()); }
  std::vector<ucl_parameter> parameters() const { return detail::results<ucl_parameter>(ucl_kernel_parameters, get()); }
  template <class... Args>
  bound bind(const Args &...args) const {
    auto made = detail::make<bound>(ucl_bind, get());
    made.set_args(args...);
    return made;
  }
};

class program : public handle<ucl_program> {
 public:
  using handle::handle;

  ucl::kernel kernel(const std::string &name) const {
    return detail::make<ucl::kernel>(ucl_program_kernel, get(), name.c_str());
  }
  ucl_program_info info() const { return detail::result<ucl_program_info>(ucl_program_describe, get()); }
  std::vector<std::string> kernel_names() const {
    std::vector<std::string> names(info().kernel_count);
    for (size_t i = 0; i < names.size(); i++)
      names[i] = detail::result<const char *>(ucl_program_kernel_name, get(), i);
    return names;
  }
  template <class T>
  view<T> variable(const std::string &name) const {
    return detail::make<view<T>>(ucl_program_variable, get(), name.c_str(), type_of<T>());
  }
  std::vector<unsigned char> binary() const {
    const void *first = nullptr;
    size_t bytes = detail::result<size_t>(ucl_program_binary, get(), &first);
    return {static_cast<const unsigned char *>(first), static_cast<const unsigned char *>(first) + bytes};
  }
  void save(const std::string &path) const { check(ucl_program_save(get(), path.c_str())); }
};

// ---- Queues and graphs ----

class event : public handle<ucl_event> {
 public:
  using handle::handle;

  void wait() const { check(ucl_event_wait(get())); }
  bool is_done() const { return detail::result<int32_t>(ucl_event_is_done, get()); }
  // In seconds.
  double elapsed_since(const event &earlier) const {
    return detail::result<double>(ucl_event_elapsed, earlier.get(), get());
  }
};

class timer : public handle<ucl_timer> {
 public:
  using handle::handle;

  void start() const { check(ucl_timer_start(get())); }
  void stop() const { check(ucl_timer_stop(get())); }
  double total() const { return detail::result<double>(ucl_timer_total, get()); }
  double so_far() const { return detail::result<double>(ucl_timer_so_far, get()); }
  // Sets it back to zero. To release it, assign {}.
  void reset() const { check(ucl_timer_reset(get())); }
};

// The axis that a reduction removes. A matrix has 0, for a result for each column, and 1. In a shape,
// the last is that of neighbouring elements.
struct axis {
  axis(size_t number) : index(number) {}
  axis(std::vector<size_t> extents, size_t number) : shape(std::move(extents)), index(number) {}

  std::vector<size_t> shape;
  size_t index;
};

// A queue, which runs work, or a graph, which records it.
class target : public handle<ucl_target> {
 public:
  using handle::handle;

  template <class... Args>
  void launch(const kernel &kernel, const shape &shape, const Args &...args) const {
    const auto &all = detail::list(args...);
    check(ucl_launch(get(), kernel.get(), &shape, all.data(), all.size()));
  }
  void launch(const bound &bound) const { check(ucl_bound_run(get(), bound.get())); }

  template <class From, class To>
  void copy(const From &from, const To &to) const {
    require_same<From, To>();
    check(ucl_buffer_copy(get(), from.get(), to.get()));
  }
  // The same for a slice of each, with no views to make.
  template <class From, class To>
  void copy(const From &from, size_t from_first, const To &to, size_t to_first, size_t count) const {
    require_same<From, To>();
    check(ucl_buffer_copy_part(get(), from.get(), from_first, to.get(), to_first, count));
  }
  template <class T>
  void fill(const view<T> &to, const detail::same<T> &value) const {
    check(ucl_fill(get(), to.get(), type_of<T>(), &value));
  }
  void zero(const any_view &to) const { check(ucl_zero(get(), to.get())); }
  void will_overwrite(const any_view &buffer) const { check(ucl_will_overwrite(get(), buffer.get())); }
  void fail_if_set(const view<uint32_t> &flag, const any_view &output, const std::string &message) const {
    check(ucl_fail_if_set(get(), flag.get(), output.get(), message.c_str()));
  }

  // Fills with random numbers, from a queue's random_generator. A range of integers has both its ends.
  void random_bits(const view<uint64_t> &generator, const any_view &x) const {
    check(ucl_random_bits(get(), generator.get(), x.get()));
  }
  void random_integers(const view<uint64_t> &generator, const any_view &x, int64_t least, int64_t greatest) const {
    check(ucl_random_integers(get(), generator.get(), x.get(), least, greatest));
  }
  void random_uniform(const view<uint64_t> &generator, const any_view &x, double low = 0, double high = 1) const {
    check(ucl_random_uniform(get(), generator.get(), x.get(), low, high));
  }
  void random_normal(const view<uint64_t> &generator, const any_view &x, double mean = 0, double deviation = 1) const {
    check(ucl_random_normal(get(), generator.get(), x.get(), mean, deviation));
  }

  // Histograms, segments and indices. Each is the function of its name in ucl.h.
  void histogram_keys(const any_view &keys, const any_view &sums, const any_view &weights = {}) const {
    check(ucl_histogram_keys(get(), keys.get(), weights.get(), sums.get()));
  }
  void histogram_even(const any_view &x, double low, double high, const any_view &sums, const any_view &weights = {}) const {
    check(ucl_histogram_even(get(), x.get(), low, high, weights.get(), sums.get()));
  }
  void histogram_edges(const any_view &x, const any_view &edges, const any_view &sums, const any_view &weights = {}) const {
    check(ucl_histogram_edges(get(), x.get(), edges.get(), weights.get(), sums.get()));
  }
  void reduce_segments(uint32_t op, const any_view &x, const any_view &offsets, const any_view &results) const {
    check(ucl_reduce_segments(get(), op, x.get(), offsets.get(), results.get()));
  }
  void scan_segments(uint32_t op, const any_view &x, const any_view &offsets, const any_view &results, uint32_t flags = 0) const {
    check(ucl_scan_segments(get(), op, flags, x.get(), offsets.get(), results.get()));
  }
  template <class K>
  void unique_into(const view<K> &keys, const view<K> &unique, const view<uint64_t> &count) const {
    check(ucl_unique_into(get(), keys.get(), unique.get(), count.get()));
  }
  template <class K>
  void reduce_by_key_into(uint32_t op, const view<K> &keys, const any_view &x, const view<K> &unique, const any_view &results,
                          const view<uint64_t> &count) const {
    check(ucl_reduce_by_key_into(get(), op, keys.get(), x.get(), unique.get(), results.get(), count.get()));
  }
  template <class T>
  void lower_bound(const view<T> &sorted, const view<T> &x, const any_view &places) const {
    check(ucl_lower_bound(get(), sorted.get(), x.get(), places.get()));
  }
  template <class T>
  void upper_bound(const view<T> &sorted, const view<T> &x, const any_view &places) const {
    check(ucl_upper_bound(get(), sorted.get(), x.get(), places.get()));
  }
  template <class T>
  void gather(const view<T> &x, const any_view &indices, const view<T> &output) const {
    check(ucl_gather(get(), x.get(), indices.get(), output.get()));
  }
  template <class T>
  void scatter(const view<T> &x, const any_view &indices, const view<T> &output) const {
    check(ucl_scatter(get(), x.get(), indices.get(), output.get()));
  }
  template <class T>
  void scatter_add(const view<T> &x, const any_view &indices, const view<T> &output) const {
    check(ucl_scatter_add(get(), x.get(), indices.get(), output.get()));
  }
  void accumulator_take(const view<int64_t> &accumulator, const any_view &sums) const {
    check(ucl_accumulator_take(get(), accumulator.get(), sums.get()));
  }

  // Fourier transforms, with UCL_FFT_ flags. The lengths are those of one signal, the slowest first.
  void fft(const fft_lengths &lengths, const any_view &from, const any_view &to, uint32_t flags = 0) const {
    check(ucl_fft(get(), flags, lengths.all.data(), lengths.all.size(), from.get(), to.get()));
  }
  template <class Signal>
  std::string fft_plan(const fft_lengths &lengths, size_t batch = 1, uint32_t flags = 0) const {
    return detail::result<const char *>(ucl_fft_plan, get(), flags, lengths.all.data(), lengths.all.size(),
                                        type_of<Signal>(), batch);
  }

  // The built-in algorithms that do not wait. `op` is a UCL_OP_ constant, and `flags` has UCL_ALGO_ ones.
  void reduce_into(uint32_t op, const any_view &x, const any_view &result) const {
    check(ucl_reduce_into(get(), op, x.get(), result.get()));
  }
  void reduce_axis(uint32_t op, const any_view &x, const axis &along, const any_view &results) const {
    check(ucl_reduce_axis(get(), op, x.get(), along.shape.data(), along.shape.size(), along.index, results.get()));
  }
  template <class T>
  void dot_into(const view<T> &x, const view<T> &y, const view<T> &result, uint32_t flags = 0) const {
    check(ucl_dot_into(get(), flags, x.get(), y.get(), result.get()));
  }
  // An output may be its input. With no `bits`, all from `first_bit` up count.
  template <class T>
  void sort(const view<T> &keys, const view<T> &sorted, uint32_t flags = 0, uint32_t first_bit = 0,
            uint32_t bits = 0) const {
    check(ucl_sort(get(), flags, first_bit, bits, keys.get(), sorted.get()));
  }
  template <class K, class V>
  void sort_pairs(const view<K> &keys, const view<V> &values, const view<K> &sorted_keys, const view<V> &sorted_values,
                  uint32_t flags = 0, uint32_t first_bit = 0, uint32_t bits = 0) const {
    check(ucl_sort_pairs(get(), flags, first_bit, bits, keys.get(), values.get(), sorted_keys.get(),
                         sorted_values.get()));
  }
  void argsort(const any_view &keys, const any_view &indices, uint32_t flags = 0, uint32_t first_bit = 0,
               uint32_t bits = 0) const {
    check(ucl_argsort(get(), flags, first_bit, bits, keys.get(), indices.get()));
  }
  template <class T>
  void inclusive_sum(const view<T> &x, const view<T> &sums, uint32_t flags = 0) const {
    check(ucl_inclusive_sum(get(), flags, x.get(), sums.get()));
  }
  template <class T>
  void exclusive_sum(const view<T> &x, const view<T> &sums, uint32_t flags = 0) const {
    check(ucl_exclusive_sum(get(), flags, x.get(), sums.get()));
  }
  template <class T>
  void compact_into(const view<T> &x, const any_view &keep, const view<T> &output, const view<uint64_t> &count) const {
    check(ucl_compact_into(get(), x.get(), keep.get(), output.get(), count.get()));
  }

 private:
  template <class From, class To, class One = detail::element_in<From>, class Other = detail::element_in<To>>
  static void require_same() {
    static_assert(std::is_same_v<One, Other> || std::is_void_v<One> || std::is_void_v<Other>,
                  "the buffers have different types; to convert, use copy_converting");
  }
};

class graph : public target {
 public:
  graph() = default;
  explicit graph(ucl_graph *raw) noexcept : target(raw) {}
  ucl_graph *get() const noexcept { return static_cast<ucl_graph *>(target::get()); }

  // It also gives the node by which the launch can be changed.
  template <class... Args>
  node launch(const kernel &kernel, const shape &shape, const Args &...args) const {
    const auto &all = detail::list(args...);
    return detail::make<node>(ucl_graph_launch, get(), kernel.get(), &shape, all.data(), all.size());
  }
  void launch(const bound &bound) const { target::launch(bound); }
  template <class T>
  void set_arg(const node &launch, size_t index, const T &given) const {
    check(ucl_graph_set_arg(get(), launch.get(), index, detail::list(given).data()));
  }
  void set_shape(const node &launch, const shape &shape) const { check(ucl_graph_set_shape(get(), launch.get(), &shape)); }
};

class queue : public target {
 public:
  queue() = default;
  explicit queue(ucl_queue *raw) noexcept : target(raw) {}
  ucl_queue *get() const noexcept { return static_cast<ucl_queue *>(target::get()); }

  ucl::device device() const;
  void finish() const { check(ucl_queue_finish(get())); }
  event record() const { return detail::make<event>(ucl_queue_record, get()); }
  void wait_for(const event &event) const { check(ucl_queue_wait_for(get(), event.get())); }
  ucl::timer timer() const { return detail::make<ucl::timer>(ucl_timer_new, get()); }
  void replay(const graph &graph) const { check(ucl_queue_replay(get(), graph.get())); }

  // Runs `function()` on a thread of ucl's, in the queue's order. The next wait reports what it throws.
  template <class Function>
  void call(Function function) const {
    auto run = [](void *own) { return detail::status_of(*static_cast<Function *>(own)); };
    auto dispose = [](void *own) { delete static_cast<Function *>(own); };
    check(ucl_queue_call(get(), run, new Function(std::move(function)), dispose));
  }

  // New memory. `flags` has UCL_MEMORY_ constants.
  template <class T>
  buffer<T> zeros(size_t count, uint32_t flags = 0) const {
    return detail::make<buffer<T>>(ucl_buffer_new, get(), type_of<T>(), count, flags);
  }
  any_view zeros(ucl_type type, size_t count, uint32_t flags = 0) const {
    return detail::make<any_view>(ucl_buffer_new, get(), type, count, flags);
  }
  template <class T>
  buffer<T> pinned(size_t count) const {
    return zeros<T>(count, UCL_MEMORY_PINNED);
  }
  template <class T>
  buffer<T> managed(size_t count) const {
    return zeros<T>(count, UCL_MEMORY_MANAGED);
  }
  template <class T>
  buffer<T> matrix(size_t rows, size_t columns, uint32_t flags = 0) const {
    return detail::make<buffer<T>>(ucl_matrix_new, get(), type_of<T>(), rows, columns, flags);
  }

  // Transfers. They are done with the host's elements when they return.
  template <class Range, class T = detail::element_of<const Range>>
  buffer<T> upload(const Range &from) const {
    auto rows = detail::rows_of(from);
    auto made = matrix<T>(rows.rows, rows.columns, UCL_MEMORY_UNINITIALIZED);
    write(rows, made);
    return made;
  }
  template <class T>
  buffer<T> upload(std::initializer_list<T> from) const {
    return detail::make<buffer<T>>(ucl_upload, get(), type_of<T>(), from.begin(), from.size());
  }
  template <class Range, class View>
  void write(const Range &from, const View &to) const {
    ucl_host_rows rows = detail::raw_rows<detail::element_in<View>>(detail::rows_of(from));
    check(ucl_write_rows(get(), &rows, to.get()));
  }
  template <class T>
  void write(std::initializer_list<detail::same<T>> from, const view<T> &to) const {
    check(ucl_write(get(), type_of<T>(), from.begin(), from.size(), to.get()));
  }
  template <class View, class Range>
  void read(const View &from, Range &&to) const {
    auto rows = detail::rows_of(to);
    static_assert(!std::is_const_v<std::remove_pointer_t<decltype(rows.data)>>,
                  "a read cannot store into const elements");
    ucl_host_rows raw = detail::raw_rows<detail::element_in<View>>(rows);
    check(ucl_read_rows(get(), from.get(), &raw));
  }
  template <class T>
  std::vector<T> download(const view<T> &from) const {
    std::vector<T> all(from.size());
    check(ucl_read(get(), from.get(), type_of<T>(), all.data(), all.size()));
    return all;
  }
  void copy_converting(const any_view &from, const any_view &to) const {
    check(ucl_buffer_copy_converting(get(), from.get(), to.get()));
  }
  void prefetch_to_device(const any_view &managed) const { check(ucl_prefetch(get(), managed.get(), false)); }
  void prefetch_to_host(const any_view &managed) const { check(ucl_prefetch(get(), managed.get(), true)); }

  // An image of texels, row after row, with a width and perhaps a height and a depth.
  template <class Range, class... Extents>
  ucl::image image(const Range &texels, Extents... extents) const {
    const shape size = exact(extents...);
    const auto [width, height, depth] = size.extent;
    if (double(width) * double(height) * double(depth) != double(std::size(texels)))
      throw error(UCL_ERROR_INVALID, std::to_string(std::size(texels)) + " texels are no image of " +
                                         ((" x " + std::to_string(extents)) + ...).substr(3));
    return detail::make<ucl::image>(ucl_image_new, get(), type_of<detail::element_of<const Range>>(),
                                    std::data(texels), size.dimensions, width, height, depth);
  }
  void copy_from_image(const ucl::image &from, const any_view &to) const {
    check(ucl_copy_from_image(get(), from.get(), to.get()));
  }
  void copy_to_image(const any_view &from, const ucl::image &to) const {
    check(ucl_copy_to_image(get(), from.get(), to.get()));
  }

  // The state of a generator of random numbers, which each fill moves on.
  buffer<uint64_t> random_generator(uint64_t seed, uint64_t stream = 0, uint64_t position = 0) const {
    return detail::make<buffer<uint64_t>>(ucl_random_new, get(), seed, stream, position);
  }

  // Cells that kernels add to with <ucl/scatter.h>, for terms whose magnitude is at most `limit`.
  buffer<int64_t> accumulator(size_t count, double limit) const {
    return detail::make<buffer<int64_t>>(ucl_accumulator_new, get(), count, limit);
  }

  // The exact sum of floats, rounded once; and the same in two steps, between which words can be added.
  template <class T>
  T reproducible_sum(const view<T> &x) const {
    return reduce<T>(UCL_OP_REPRODUCIBLE_SUM, x);
  }
  std::array<int64_t, UCL_SUM_WORD_COUNT> sum_words(const any_view &x) const {
    std::array<int64_t, UCL_SUM_WORD_COUNT> words{};
    check(ucl_sum_words(get(), x.get(), words.data()));
    return words;
  }
  template <class T>
  T round_sum_words(const std::array<int64_t, UCL_SUM_WORD_COUNT> &words) const {
    return detail::result<T>(ucl_round_sum_words, get(), words.data(), type_of<T>());
  }

  // The built-in algorithms that wait for their result.
  template <class T>
  T sum(const view<T> &x) const {
    return reduce<T>(UCL_OP_SUM, x);
  }
  template <class T>
  T wrapping_sum(const view<T> &x) const {
    return reduce<T>(UCL_OP_WRAPPING_SUM, x);
  }
  template <class T>
  T min(const view<T> &x) const {
    return reduce<T>(UCL_OP_MIN, x);
  }
  template <class T>
  T max(const view<T> &x) const {
    return reduce<T>(UCL_OP_MAX, x);
  }
  template <class T>
  T norm(const view<T> &x) const {
    return reduce<T>(UCL_OP_NORM, x);
  }
  uint64_t argmin(const any_view &x) const { return reduce<uint64_t>(UCL_OP_ARGMIN, x); }
  uint64_t argmax(const any_view &x) const { return reduce<uint64_t>(UCL_OP_ARGMAX, x); }
  template <class T>
  T dot(const view<T> &x, const view<T> &y, uint32_t flags = 0) const {
    return detail::result<T>(ucl_dot, get(), flags, x.get(), y.get(), type_of<T>());
  }
  template <class K>
  size_t unique(const view<K> &keys, const view<K> &unique) const {
    return detail::result<size_t>(ucl_unique, get(), keys.get(), unique.get());
  }
  template <class K>
  size_t reduce_by_key(uint32_t op, const view<K> &keys, const any_view &x, const view<K> &unique, const any_view &results) const {
    return detail::result<size_t>(ucl_reduce_by_key, get(), op, keys.get(), x.get(), unique.get(), results.get());
  }
  template <class T>
  size_t compact(const view<T> &x, const any_view &keep, const view<T> &output) const {
    return detail::result<size_t>(ucl_compact, get(), x.get(), keep.get(), output.get());
  }

  // Its `CUstream` or `cl_command_queue`.
  void *raw() const { return detail::result<void *>(ucl_queue_raw, get()); }
  // Calls `borrower(raw_queue, loans)` at once, with a ucl_loan for each buffer. What that throws arrives here.
  template <class Borrower>
  void lend(const std::vector<loan> &buffers, Borrower borrower) const {
    struct lending {
      Borrower &borrower;
      std::vector<ucl_loan> loans;
      std::exception_ptr thrown;
    } state{borrower, {}, {}};
    for (const loan &each : buffers)
      state.loans.push_back({sizeof(ucl_loan), each.buffer.get(), each.is_written, nullptr, 0});
    auto run = [](void *context, void *raw_queue) {
      return detail::status_of([&state = *static_cast<lending *>(context), raw_queue] {
        try {
          state.borrower(raw_queue, std::as_const(state.loans));
        } catch (...) {
          state.thrown = std::current_exception();
          throw;
        }
      });
    };
    ucl_status status = ucl_lend(get(), state.loans.data(), state.loans.size(), run, &state);
    if (state.thrown) std::rethrow_exception(state.thrown);
    check(status);
  }

 private:
  template <class T>
  T reduce(uint32_t op, const any_view &x) const {
    T result{};
    check(ucl_reduce(get(), op, x.get(), type_of<T>(), &result));
    return result;
  }
};

// ---- Algorithms with your own code ----

// How a reduction or scan combines values of type T: by a UCL_OP_ constant, or by an associative
// operator of your own, such as {"a, b", "a * b", "1"}.
template <class T>
class combining {
 public:
  combining(uint32_t op) : op_(op) {}
  combining(std::string parameters, std::string expression, std::string identity)
      : texts_{std::move(parameters), std::move(expression), std::move(identity)} {}

  ucl_operator raw() const {
    auto text = [this](int index) { return op_ ? nullptr : texts_[index].c_str(); };
    return {sizeof(ucl_operator), op_, type_of<T>(), text(0), text(1), text(2)};
  }

 private:
  uint32_t op_ = 0;
  std::string texts_[3];
};

namespace detail {

// One that stores its results in its outputs. Call it with a queue or graph and its arguments.
class storing : public handle<ucl_algorithm> {
 public:
  using handle::handle;

  template <class... Args>
  void operator()(const target &on, const Args &...args) const {
    const auto &all = list(args...);
    check(ucl_algorithm_run(on.get(), get(), all.data(), all.size(), nullptr));
  }
};

// One that has a result. A call waits for that, and `into` stores it in a buffer of one element.
template <class Result>
class giving : public handle<ucl_algorithm> {
 public:
  using handle::handle;

  template <class... Args>
  Result operator()(const queue &on, const Args &...args) const {
    const auto &all = list(args...);
    Result result{};
    check(ucl_algorithm_result(on.get(), get(), all.data(), all.size(), type_of<Result>(), &result));
    return result;
  }
  template <class... Args>
  void into(const target &on, const view<Result> &result, const Args &...args) const {
    const auto &all = list(args...);
    check(ucl_algorithm_run(on.get(), get(), all.data(), all.size(), result.get()));
  }
};

}  // namespace detail

struct map : detail::storing {
  using storing::storing;
  map(const std::string &parameters, const std::string &statements, const source &helpers = {})
      : storing(detail::result<ucl_algorithm *>(ucl_map_new, parameters.c_str(), statements.c_str(), helpers.get())) {}
};

// `Result` is uint64_t for UCL_OP_ARGMIN and UCL_OP_ARGMAX.
template <class T, class Result = T>
struct reduction : detail::giving<Result> {
  using detail::giving<Result>::giving;
  reduction(const std::string &parameters, const std::string &expression, const combining<T> &op,
            const source &helpers = {})
      : detail::giving<Result>(detail::result<ucl_algorithm *>(
            ucl_reduction_new, parameters.c_str(), expression.c_str(), std::array{op.raw()}.data(), helpers.get())) {}

  template <class... Args>
  void run_axis(const target &on, const axis &along, const view<Result> &results, const Args &...args) const {
    const auto &all = detail::list(args...);
    check(ucl_algorithm_run_axis(on.get(), this->get(), all.data(), all.size(), along.shape.data(), along.shape.size(),
                                 along.index, results.get()));
  }
};

template <class T>
struct scan : detail::storing {
  using storing::storing;
  scan(const std::string &parameters, const std::string &expression, const combining<T> &op, uint32_t flags = 0,
       const source &helpers = {})
      : storing(detail::result<ucl_algorithm *>(ucl_scan_new, parameters.c_str(), expression.c_str(),
                                                std::array{op.raw()}.data(), flags, helpers.get())) {}
};

// With no `keeping`, it keeps its first argument's element. Its result is their count.
struct compaction : detail::giving<uint64_t> {
  using giving::giving;
  compaction(const std::string &parameters, const std::string &condition, const std::string &keeping = "",
             uint32_t flags = 0, const source &helpers = {})
      : giving(detail::result<ucl_algorithm *>(ucl_compaction_new, parameters.c_str(), condition.c_str(),
                                               keeping.empty() ? nullptr : keeping.c_str(), flags, helpers.get())) {}
};

// ---- NumPy's files ----

namespace npy {

// An array to save, or the place for one to load. It refers to what it is given, so use it at once.
class data {
 public:
  template <class View>
  static data device(const queue &on, const View &memory) {
    data made = of<detail::element_in<View>>();
    made.queue_ = on.get();
    made.raw_.buffer = memory.get();
    return made;
  }
  // Any container with data() and size().
  template <class Range>
  static data host(Range &&range) {
    return at(std::data(range)).shape({std::size(range)});
  }
  template <class T>
  static data value(T &&one) {
    data made = at(&one);
    made.is_const_ |= !std::is_lvalue_reference_v<T>;
    return made;
  }

  // Another shape, whose last axis varies fastest.
  data shape(const std::vector<size_t> &lengths) const {
    data made = *this;
    made.raw_.rank = lengths.size();
    for (size_t i = 0; i < lengths.size() && i < std::size(raw_.shape); i++) made.raw_.shape[i] = lengths[i];
    return made;
  }
  // Saves vectors of two as complex numbers, as std::complex is anyway.
  data complex() const { return with(UCL_DATA_COMPLEX); }
  // Lets a number that is loaded become the nearest one of a floating-point type.
  data rounding() const { return with(UCL_DATA_ROUNDING); }

 private:
  friend class archive;
  friend class new_archive;
  friend void save(const std::string &path, const data &from);

  data() = default;
  template <class T>
  static data of() {
    constexpr bool is_complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
    data made;
    made.raw_.size = sizeof made.raw_;
    return made.with(is_complex ? UCL_DATA_COMPLEX : 0);
  }
  template <class T, class Own = std::remove_const_t<T>>
  static data at(T *first) {
    data made = of<Own>();
    made.raw_.address = const_cast<Own *>(first);
    made.raw_.element = type_of<Own>();
    made.is_const_ = std::is_const_v<T>;
    return made;
  }
  data with(uint32_t flag) const {
    data made = *this;
    made.raw_.flags |= flag;
    return made;
  }

  ucl_data raw_{};
  ucl_queue *queue_ = nullptr;
  bool is_const_ = false;
};

inline void save(const std::string &path, const data &from) { check(ucl_npy_save(path.c_str(), from.queue_, &from.raw_)); }

// A .npz file that takes its name only at finish(), and only if every array was added.
class new_archive : public handle<ucl_new_archive> {
 public:
  using handle::handle;
  static new_archive create(const std::string &path) { return detail::make<new_archive>(ucl_archive_create, path.c_str()); }

  void add(const std::string &name, const data &from) const {
    check(ucl_archive_add(get(), name.c_str(), from.queue_, &from.raw_));
  }
  void finish() const { check(ucl_archive_finish(get())); }
};

// The arrays of a .npz file, or the one of a .npy file, for which any name will do.
class archive : public handle<ucl_archive> {
 public:
  using handle::handle;
  static archive open(const std::string &path) { return detail::make<archive>(ucl_archive_open, path.c_str()); }

  std::vector<std::string> names() const {
    std::vector<std::string> all(detail::result<size_t>(ucl_archive_count, get()));
    for (size_t i = 0; i < all.size(); i++) all[i] = detail::result<const char *>(ucl_archive_name, get(), i);
    return all;
  }
  // The shape that an array has as `type`, or by default as its own.
  std::vector<size_t> shape(const std::string &name, ucl_type type = 0) const {
    auto info = detail::result<ucl_data>(ucl_archive_describe, get(), name.c_str(), type);
    return {info.shape, info.shape + info.rank};
  }
  // `flags` has UCL_MEMORY_ constants, and perhaps UCL_DATA_ROUNDING.
  template <class T>
  buffer<T> load(const std::string &name, const queue &on, uint32_t flags = 0) const {
    return detail::make<buffer<T>>(ucl_archive_load, get(), name.c_str(), on.get(), type_of<T>(), flags);
  }
  void load_into(const std::string &name, const data &to) const {
    if (to.is_const_) throw error(UCL_ERROR_INVALID, "an array cannot be loaded into elements that are const or temporary");
    check(ucl_archive_load_into(get(), name.c_str(), to.queue_, &to.raw_));
  }
  template <class T>
  std::vector<T> to_vector(const std::string &name) const {
    size_t count = 1;
    for (size_t length : shape(name, type_of<T>())) count *= length;
    std::vector<T> all(count);
    load_into(name, data::host(all));
    return all;
  }
  template <class T>
  T value(const std::string &name) const {
    T one{};
    load_into(name, data::value(one));
    return one;
  }
};

inline archive open(const std::string &path) { return detail::make<archive>(ucl_npy_open, path.c_str()); }

}  // namespace npy

// ---- Devices ----

class trace : public handle<ucl_trace> {
 public:
  using handle::handle;
  static trace create() { return detail::make<trace>(ucl_trace_new); }

  std::vector<ucl_profile_entry> profile() const {
    return detail::results<ucl_profile_entry>(ucl_trace_profile, get());
  }
  std::string report() const { return detail::result<const char *>(ucl_trace_report, get()); }
  void save(const std::string &path) const { check(ucl_trace_save(get(), path.c_str())); }
};

// As ucl_settings.
struct settings {
  uint32_t flags = 0;
  uint32_t threads = 0;
  ucl::trace trace{};
  std::string cache_folder{};
};

enum class pool { device, pinned };

class device : public handle<ucl_device> {
 public:
  using handle::handle;

  ucl_device_info info() const { return detail::result<ucl_device_info>(ucl_device_describe, get()); }
  // Whether it has all these UCL_HAS_ abilities.
  bool has(uint32_t abilities) const { return (info().abilities & abilities) == abilities; }
  void finish() const { check(ucl_device_finish(get())); }
  uint64_t free_memory() const { return detail::result<uint64_t>(ucl_device_free_memory, get()); }
  bool copies_directly_from(const device &other) const {
    return detail::result<int32_t>(ucl_device_copies_directly_from, get(), other.get());
  }
  ucl_pool_usage pool_usage(pool which = pool::device) const {
    return detail::result<ucl_pool_usage>(ucl_pool_describe, get(), which == pool::pinned);
  }
  void set_pool_limit(uint64_t bytes, pool which = pool::device) const {
    check(ucl_pool_set_limit(get(), which == pool::pinned, bytes));
  }
  void trim_pool(pool which = pool::device) const { check(ucl_pool_trim(get(), which == pool::pinned)); }

  // A new queue. `flags` has UCL_QUEUE_ constants.
  ucl::queue queue(uint32_t flags = 0) const { return detail::make<ucl::queue>(ucl_queue_new, get(), flags); }
  ucl::queue default_queue() const { return detail::make<ucl::queue>(ucl_default_queue, get()); }
  ucl::queue null_queue() const { return detail::make<ucl::queue>(ucl_null_queue, get()); }
  ucl::graph graph() const { return detail::make<ucl::graph>(ucl_graph_new, get()); }

  program program_from_file(const std::string &path, const std::string &options = "") const {
    return detail::make<program>(ucl_program_from_file, get(), path.c_str(), options.c_str());
  }
  program program_from_text(const std::string &text, const std::string &options = "") const {
    return detail::make<program>(ucl_program_from_text, get(), text.c_str(), options.c_str());
  }
  program build(const source &source) const { return detail::make<program>(ucl_program_build, get(), source.get()); }
  template <class Bytes>
  program program_from_binary(const Bytes &binary) const {
    return detail::make<program>(ucl_program_from_binary, get(), std::data(binary),
                                 std::size(binary) * sizeof *std::data(binary));
  }
  program program_from_binary_file(const std::string &path) const {
    return detail::make<program>(ucl_program_from_binary_file, get(), path.c_str());
  }

  // Page-locks your own elements. They have to stay where they are while the buffer or a view of it lives.
  template <class T>
  buffer<T> pin(T *first, size_t count) const {
    return detail::make<buffer<T>>(ucl_pin, get(), type_of<T>(), first, count);
  }
  template <class Range>
  auto pin(Range &range) const {
    return pin(std::data(range), std::size(range));
  }
  template <class T>
  view<T> wrap_buffer(void *raw, size_t count) const {
    return detail::make<view<T>>(ucl_wrap_buffer, get(), type_of<T>(), raw, count);
  }
  ucl::queue wrap_queue(void *raw) const { return detail::make<ucl::queue>(ucl_wrap_queue, get(), raw); }
  // Its `CUcontext` or `cl_context`.
  void *raw() const { return detail::result<void *>(ucl_device_raw, get()); }
};

// All devices, or those among which to share out work. None is opened.
inline std::vector<ucl_device_info> devices() { return detail::results<ucl_device_info>(ucl_devices, nullptr); }
inline std::vector<ucl_device_info> devices_like(const std::string &name) {
  return detail::results<ucl_device_info>(ucl_devices, name.c_str());
}

// By default, the device that UCL_DEVICE names, or else the best.
inline device open(const std::string &name = "default") { return detail::make<device>(ucl_open, name.c_str()); }
// A separate device, which shares no buffers with any other.
inline device open(const std::string &name, const settings &with) {
  const char *folder = with.cache_folder.empty() ? nullptr : with.cache_folder.c_str();
  ucl_settings raw = {sizeof raw, with.flags, with.threads, with.trace.get(), folder};
  return detail::make<device>(ucl_open_with, name.c_str(), &raw);
}

inline device queue::device() const { return detail::make<ucl::device>(ucl_queue_device, get()); }

inline std::optional<std::array<size_t, 3>> source::apply_winner(const device &device, const std::string &path,
                                                                 const std::string &label) const {
  std::array<size_t, 3> block{};
  if (!detail::result<int32_t>(ucl_source_apply_winner, get(), device.get(), path.c_str(), label.c_str(), block.data()))
    return std::nullopt;
  return block;
}

}  // namespace ucl

#endif  // UCL_HPP
