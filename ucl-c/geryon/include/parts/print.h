// Printing containers, and the names of types.
#ifndef UCL_GERYON_PRINT_H
#define UCL_GERYON_PRINT_H

#include "mirrored.h"

// A number's type, as kernels spell it.
template <class T>
const char *ucl_template_name() {
  static_assert(std::is_arithmetic<T>::value && sizeof(T) <= 8, "kernels have no name for this type");
  const char *const integers[][2] = {
      {"char", "unsigned char"}, {"short", "unsigned short"}, {"int", "unsigned"}, {"long", "unsigned long"}};
  if (std::is_floating_point<T>::value) return sizeof(T) == 4 ? "float" : "double";
  return integers[(sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4)][std::is_unsigned<T>::value];
}

namespace ucl_geryon {

// The first `columns` of the first `rows`.
template <class Container>
void ucl_print(const Container &container, size_t rows, size_t columns, std::ostream &out = std::cout,
               const std::string &between = " ", const std::string &between_rows = "\n") {
  if (rows == 0 || columns == 0) return;
  auto values = ucl_parts::scratch<typename Container::data_type>(rows, columns, container);
  ucl_copy(values, container, rows, columns, false);
  for (size_t row = 0; row < rows; row++) {
    for (size_t column = 0; column < columns; column++) {
      out << (column > 0 ? between : row > 0 ? between_rows : "") << values(row, column);
    }
  }
}

// The first `count` elements.
template <class Container>
void ucl_print(const Container &container, size_t count, std::ostream &out = std::cout,
               const std::string &between = " ") {
  ucl_print(container, 1, count, out, between);
}

template <class Container>
void ucl_print(const Container &container, std::ostream &out = std::cout, const std::string &between = " ",
               const std::string &between_rows = "\n") {
  ucl_print(container, container.rows(), container.cols(), out, between, between_rows);
}

// The same three, with a device that is not needed.
template <class Container>
void ucl_print(const Container &container, size_t rows, size_t columns, std::ostream &out, const std::string &between,
               const std::string &between_rows, UCL_Device &) {
  ucl_print(container, rows, columns, out, between, between_rows);
}

template <class Container>
void ucl_print(const Container &container, size_t count, std::ostream &out, const std::string &between, UCL_Device &) {
  ucl_print(container, count, out, between);
}

template <class Container>
void ucl_print(const Container &container, std::ostream &out, UCL_Device &) {
  ucl_print(container, out);
}

}  // namespace ucl_geryon

namespace ucl_parts {

template <class Side>
std::ostream &operator<<(std::ostream &out, const Viewing<Side> &container) {
  ucl_geryon::ucl_print(container, out);
  return out;
}

template <class Host, class Device>
std::ostream &operator<<(std::ostream &out, const Mirrored<Host, Device> &container) {
  return out << container.host;
}

}  // namespace ucl_parts

#endif
