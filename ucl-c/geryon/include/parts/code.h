// Telling what a program is from its bytes, since Geryon's callers pass all kinds as one pointer.
#ifndef UCL_GERYON_CODE_H
#define UCL_GERYON_CODE_H

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <string>

namespace ucl_parts {

template <class T>
size_t field_at(const char *binary, size_t offset) {
  T field;
  std::memcpy(&field, binary + offset, sizeof field);
  return field;
}

// The length that a cubin or fatbin states in its header, or 0 for text.
inline size_t binary_length(const char *code) {
  if (std::strncmp(code, "\x50\xed\x55\xba", 4) == 0) return field_at<uint16_t>(code, 6) + field_at<uint64_t>(code, 8);
  if (std::strncmp(code, "\177ELF", 4) != 0) return 0;
  // A cubin ends with its table of segments, or with that of sections.
  return std::max(field_at<uint64_t>(code, 32) + field_at<uint16_t>(code, 54) * field_at<uint16_t>(code, 56),
                  field_at<uint64_t>(code, 40) + field_at<uint16_t>(code, 58) * field_at<uint16_t>(code, 60));
}

// Whether the first word outside comments is `.version`.
inline bool is_ptx(const std::string &text) {
  size_t at = text.compare(0, 3, "\xef\xbb\xbf") == 0 ? 3 : 0;
  while ((at = text.find_first_not_of(" \t\r\n", at)) != std::string::npos) {
    const char *end = text.compare(at, 2, "//") == 0 ? "\n" : text.compare(at, 2, "/*") == 0 ? "*/" : nullptr;
    if (!end) return text.compare(at, 8, ".version") == 0;
    if ((at = text.find(end, at + 2)) == std::string::npos) break;
    at += std::strlen(end);
  }
  return false;
}

// Whether source names Intel's sub-group functions, and only in the forms that one of ucl's shuffles
// can stand for: by index, by xor, and up or down within one value.
inline bool has_only_plain_intel_shuffles(const std::string &text) {
  const std::string prefix = "intel_sub_group_";
  size_t at = text.find(prefix);
  if (at == std::string::npos) return false;
  for (; at != std::string::npos; at = text.find(prefix, at + 1)) {
    std::string call = text.substr(at + prefix.size(), 256);
    call.erase(std::remove_if(call.begin(), call.end(), [](unsigned char c) { return std::isspace(c); }), call.end());
    const std::string name = call.substr(0, call.find('('));
    if (name == "shuffle" || name == "shuffle_xor") continue;
    if (name != "shuffle_down" && name != "shuffle_up") return false;
    const size_t first = name.size() + 1, second = call.find(',') + 1;
    if (second <= first || call.compare(first, second - first, call, second, second - first) != 0) return false;
  }
  return true;
}

}  // namespace ucl_parts

#endif
