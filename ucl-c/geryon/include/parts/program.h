// UCL_Program: builds OpenCL C for any device, and loads PTX, cubins and fatbins on CUDA.
#ifndef UCL_GERYON_PROGRAM_H
#define UCL_GERYON_PROGRAM_H

#include <fstream>
#include <sstream>

#include "code.h"
#include "device.h"

namespace ucl_geryon {

class UCL_Program : public ucl_parts::OnQueue {
 public:
  UCL_Program() = default;
  UCL_Program(UCL_Device &device) { init(device); }

  UCL_Program(UCL_Device &device, const void *code, const char *options = "", std::string *log = nullptr) {
    init(device);
    load_string(code, options, log);
  }

  void init(UCL_Device &device) {
    clear();
    queue_ = device.cq();
    has_shuffles_ = device.has_shuffle_support();
  }

  void clear() { program_.reset(); }

  // A failure is also written to `screen`, unless this `is_trial`, which only gives the status.
  int load_string(const void *code, const char *options = "", std::string *log = nullptr, FILE *screen = nullptr,
                  bool is_trial = false) {
    if (!code) return ucl_parts::refuse(UCL_COMPILE_ERROR, "the program is a null pointer; pass its source or PTX");
    const char *const text = static_cast<const char *>(code);
    const size_t length = ucl_parts::binary_length(text);
    if (length == 0) return conclude(build(text, nullptr, options), log, screen, is_trial);
    ucl_program *program = nullptr;
    ucl_program_from_binary(device(), code, length, &program);
    return conclude(program, log, screen, is_trial);
  }

  int load(const char *path, const char *options = "", std::string *log = nullptr, FILE *screen = nullptr) {
    std::ifstream file(path, std::ios::binary);
    if (!file) return ucl_parts::refuse(UCL_FILE_NOT_FOUND, std::string("cannot read ") + path);
    std::ostringstream contents;
    contents << file.rdbuf();
    const std::string text = contents.str();
    // PTX that was made to be embedded ends with a zero.
    if (text.find('\0') < text.size() - 1) return load_binary(path);
    return conclude(build(text, path, options), log, screen, false);
  }

  // A cubin, fatbin, OpenCL binary or saved program.
  int load_binary(const char *path) {
    ucl_program *program = nullptr;
    const bool is_missing = ucl_program_from_binary_file(device(), path, &program) == UCL_ERROR_IO;
    return is_missing ? ucl_parts::refuse(UCL_FILE_NOT_FOUND, ucl_last_message())
                      : conclude(program, nullptr, nullptr, false);
  }

  // Not Geryon's: null unless it has been built.
  ucl_program *handle() const { return program_.get(); }

 private:
  ucl_device *device() const { return ucl_parts::queue_of(queue_).device.get(); }

  // Null if it fails. With a `path`, the build reads that file, and finds the headers beside it.
  ucl_program *build(const std::string &text, const char *path, const char *options) const {
    using namespace ucl_parts;
    const bool is_assembly = is_ptx(text);
    if (is_assembly && text.find(".texref") != std::string::npos) {
      fail("this PTX has texture references, which CUDA 12 removed; read the memory through a kernel's parameter");
    }
    const auto source = path && !is_assembly ? make<ucl_source>(ucl_source_from_file, path)
                                             : make<ucl_source>(ucl_source_from_text, text.c_str());
    if (is_assembly) {
      require(ucl_source_set_language(source.get(), UCL_LANGUAGE_PTX));
    } else if (ucl_source_add_options(source.get(), without_later_standards(options).c_str()) != UCL_OK) {
      return nullptr;
    } else if (has_shuffles_ && has_only_plain_intel_shuffles(text)) {
      define_intel_shuffles(source.get());
    }
    ucl_program *program = nullptr;
    ucl_program_build(device(), source.get(), &program);
    return program;
  }

  // Callers ask for the version of the OpenCL headers that they happen to have. Their kernels are
  // written for 1.2, and under 2.0 would look for what a vendor's driver adds.
  static std::string without_later_standards(const char *options) {
    std::string kept = options ? options : "";
    for (const char *option : {"-cl-std=CL2.0", "-cl-std=CL3.0"}) {
      const size_t at = kept.find(option);
      if (at != std::string::npos) kept.erase(at, std::strlen(option));
    }
    return kept;
  }

  // Kernels for Geryon shuffle through Intel's extension, or else through PTX, which is not portable.
  static void define_intel_shuffles(ucl_source *source) {
    const char *const macros[][2] = {
        {"cl_intel_subgroups", "1"},
        {"intel_sub_group_shuffle(x, lane)", "sub_group_shuffle(x, lane)"},
        {"intel_sub_group_shuffle_xor(x, mask)", "sub_group_shuffle_xor(x, mask)"},
        {"intel_sub_group_shuffle_down(x, same, by)", "sub_group_shuffle(x, get_sub_group_local_id() + (by))"},
        {"intel_sub_group_shuffle_up(same, x, by)", "sub_group_shuffle(x, get_sub_group_local_id() - (by))"},
    };
    for (const auto &macro : macros) ucl_parts::require(ucl_source_define(source, macro[0], macro[1]));
  }

  int conclude(ucl_program *program, std::string *log, FILE *screen, bool is_trial) {
    const std::string message = program ? "" : ucl_last_message();
    program_ = ucl_parts::own(program);
    auto info = ucl_parts::blank<ucl_program_info>();
    if (program) ucl_parts::require(ucl_program_describe(program, &info));
    if (log) *log = program ? info.log : message;
    if (program) return UCL_SUCCESS;
    if (is_trial) return UCL_COMPILE_ERROR;
    if (screen && screen != stdout && screen != stderr) ucl_parts::report(message, screen);
    return ucl_parts::refuse(UCL_COMPILE_ERROR, message);
  }

  std::shared_ptr<ucl_program> program_;
  bool has_shuffles_ = false;
};

}  // namespace ucl_geryon

#endif
