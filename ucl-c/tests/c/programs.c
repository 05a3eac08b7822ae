// Building, saving and describing programs.

#include "harness.h"

#define ANSWER "__kernel void answer(__global int *out) { *out = ANSWER; }\n"

static int answer_of(ucl_program *program) {
  int found;
  MAKE(ucl_kernel, answer, ucl_program_kernel, program, "answer");
  UPLOAD(out, int, 0);
  OK(UCL_LAUNCH(queue, answer, ucl_exact(1), out));
  OK(UCL_READ(queue, out, &found, 1));
  return found;
}

static void options_are_one_string_and_a_saved_program_loads(void) {
  const char *options = "-D \"ANSWER=A * B + C\" -DA=4  -DB=10 -DC -cl-mad-enable";
  MAKE(ucl_program, program, ucl_program_from_text, device, ANSWER, options);
  REQUIRE(answer_of(program) == 41);

  const void *binary;
  size_t bytes;
  OK(ucl_program_binary(program, &binary, &bytes));
  MAKE(ucl_program, loaded, ucl_program_from_binary, device, binary, bytes);
  ucl_program_info about = {.size = sizeof about};
  OK(ucl_program_describe(loaded, &about));
  REQUIRE(answer_of(loaded) == 41 && about.was_reused && about.kernel_count == 1);
  const char *path = temporary_file("");
  OK(ucl_program_save(program, path));
  MAKE(ucl_program, stored, ucl_program_from_binary_file, device, path);
  REQUIRE(answer_of(stored) == 41 && remove(path) == 0);

  FAILS(ucl_program_from_binary(device, binary, bytes - 1, &loaded), UCL_ERROR_FORMAT, "damaged");
  FAILS(ucl_program_save(program, path = temporary_file("notes")), UCL_ERROR_IO, "not a saved program");
  REQUIRE(remove(path) == 0);
}

static void failed_build_says_why(void) {
  ucl_program *program;
  FAILS(ucl_program_from_text(device, ANSWER, NULL, &program), UCL_ERROR_BUILD, "`ANSWER` is not declared");
  REQUIRE(program == NULL && strstr(ucl_last_log(), "<source>:1") && ucl_last_driver_code() == 0);
  FAILS(ucl_program_from_text(device, ANSWER, "-I \"a b", &program), UCL_ERROR_BUILD, "not closed");
  FAILS(ucl_program_from_text(device, ANSWER, "-O9", &program), UCL_ERROR_BUILD, "-O9");
  FAILS(ucl_program_from_text(device, ANSWER, "-DA=\xe9", &program), UCL_ERROR_INVALID, "utf-8");
  FAILS(ucl_program_from_text(device, "__global__ void k() {}", "", &program), UCL_ERROR_BUILD, "UCL_LANGUAGE_CUDA");
  FAILS(ucl_program_from_file(device, "absent.cl", "", &program), UCL_ERROR_IO, "absent.cl");
}

static void source_gathers_its_parts(void) {
  typedef struct { double mass; int id; } Item;
  const ucl_field fields[] = {UCL_FIELD(Item, mass, UCL_F64), UCL_FIELD(Item, id, UCL_I32)};
  ucl_type item;
  OK(ucl_struct_type("Item", sizeof(Item), fields, 2, &item));
  MAKE(ucl_source, source, ucl_source_from_text, "#include \"a.h\"\n#warning careful\n");
  OK(ucl_source_embed(source, "a.h", "#define A 1"));
  const char *path = temporary_file("\xef\xbb\xbf#define B 20\r\n");
  OK(ucl_source_add_file(source, path));
  OK(ucl_source_add_text(source, ANSWER));
  OK(ucl_source_add_options(source, "-DC=300"));
  OK(ucl_source_define(source, "ANSWER", "A + B + C + 1000 * sizeof(Item)"));
  OK(ucl_source_declare(source, item));
  OK(ucl_source_set_language(source, UCL_LANGUAGE_PORTABLE));
  OK(ucl_source_set_flags(source, UCL_BUILD_STRICT_MATH));
  MAKE(ucl_program, program, ucl_program_build, device, source);
  ucl_program_info about = {.size = sizeof about};
  OK(ucl_program_describe(program, &about));
  REQUIRE(answer_of(program) == 16321 && strstr(about.log, "careful"));
  REQUIRE(remove(path) == 0);

  MAKE(ucl_source, relaxed, ucl_source_from_file, KERNELS);
  OK(ucl_source_set_flags(relaxed, UCL_BUILD_STRICT_MATH | UCL_BUILD_DEBUG));
  OK(ucl_source_add_options(relaxed, "-cl-mad-enable"));
  FAILS(ucl_program_build(device, relaxed, &program), UCL_ERROR_BUILD, "strict");
  MAKE(ucl_source, flagged, ucl_source_from_file, KERNELS);
  OK(ucl_source_add_raw_flag(flagged, "--no-such-flag"));
  REQUIRE(ucl_program_build(device, flagged, &program) == UCL_ERROR_BUILD);
}

static void variant_serves_its_backend(void) {
  MAKE(ucl_source, source, ucl_source_from_text, "#error the variant was not taken");
  MAKE(ucl_source, variant, ucl_source_from_text, ANSWER);
  OK(ucl_source_define(source, "ANSWER", "7"));
  OK(ucl_source_add_variant(source, info.backend, variant));
  MAKE(ucl_program, program, ucl_program_build, device, source);
  REQUIRE(answer_of(program) == 7);
}

static void stored_winner_gives_its_macros_and_block(void) {
  char winners[1024];
  snprintf(winners, sizeof winners,
           "{\"version\": 1, \"winners\": [{\"backend\": \"%s\", \"device\": \"%s\","
           "\"label\": \"answer\", \"block\": [8, 4], \"defines\": {\"ANSWER\": \"7\"}}]}", info.backend, info.name);
  const char *path = temporary_file(winners);
  MAKE(ucl_source, source, ucl_source_from_text, ANSWER);
  size_t block[3] = {0};
  int32_t was_found;
  OK(ucl_source_apply_winner(source, device, path, "other", block, &was_found));
  REQUIRE(!was_found && block[0] == 0);
  OK(ucl_source_apply_winner(source, device, path, "answer", block, &was_found));
  REQUIRE(was_found && block[0] == 8 && block[1] == 4 && block[2] == 1 && remove(path) == 0);
  size_t items;
  OK(ucl_source_evaluate(source, "100/ANSWER", &items));
  REQUIRE(items == 15);
  FAILS(ucl_source_evaluate(source, "100/QUESTION", &items), UCL_ERROR_INVALID, "`QUESTION` is no macro");
  MAKE(ucl_program, program, ucl_program_build, device, source);
  REQUIRE(answer_of(program) == 7);
}

static void kernel_tells_its_signature_and_limits(void) {
  KERNEL(swap);
  ucl_kernel_info about = {.size = sizeof about};
  OK(ucl_kernel_describe(swap, &about));
  REQUIRE(!strcmp(about.name, "swap") && !strcmp(about.signature, "swap(__global int *x, __local int *pair)"));
  REQUIRE(about.parameter_count == 2 && about.detail == UCL_DETAIL_TYPES && about.depends_on_block);
  REQUIRE(about.required_block[0] == 2 && about.required_block[2] == 1 && about.largest_block >= 2);

  KERNEL(scale);
  ucl_parameter all[3] = {{.size = sizeof *all}};
  size_t count, bytes;
  OK(ucl_kernel_parameters(scale, all, 3, &count));
  REQUIRE(count == 3 && all[0].kind == UCL_PARAMETER_VALUE && all[0].element == UCL_F32 && !all[2].is_read_only);
  REQUIRE(all[1].kind == UCL_PARAMETER_GLOBAL && all[1].is_read_only && !strcmp(all[1].name, "x"));
  REQUIRE(!strcmp(all[1].type_name, "__global const float *"));
  KERNEL(weigh);
  OK(ucl_kernel_parameters(weigh, all, 3, &count));
  OK(ucl_type_bytes(all[0].element, &bytes));
  REQUIRE(bytes == 24 && all[0].element == all[1].element);

  const char *name;
  OK(ucl_program_kernel_name(swap_program, 0, &name));
  REQUIRE(!strcmp(name, "add"));
  FAILS(ucl_program_kernel_name(swap_program, 99, &name), UCL_ERROR_INVALID, "99");
  FAILS(ucl_program_kernel(swap_program, "swop", &swap), UCL_ERROR_NOT_FOUND, "`swap`");
}

static void cuda_cpp_has_templates_and_variables(void) {
  MAKE(ucl_source, source, ucl_source_from_text,
       "__constant__ int table[2];\n"
       "template <class T> __global__ void pick(T *out) { *out = table[1]; }");
  OK(ucl_source_set_language(source, UCL_LANGUAGE_CUDA));
  OK(ucl_source_instantiate(source, "pick<float>"));
  if (is_backend("opencl")) {
    ucl_program *program;
    ucl_buffer *table;
    FAILS(ucl_program_build(device, source, &program), UCL_ERROR_BUILD, "`host` and `cuda`");
    KERNEL(add);
    REQUIRE(ucl_program_variable(add_program, "table", UCL_I32, &table) != UCL_OK && table == NULL);
    return;
  }
  MAKE(ucl_program, program, ucl_program_build, device, source);
  MAKE(ucl_kernel, pick, ucl_program_kernel, program, "pick<float>");
  MAKE(ucl_buffer, table, ucl_program_variable, program, "table", UCL_I32);
  UPLOAD(out, float, 0);
  OK(UCL_WRITE(queue, ((int[]){3, 5}), 2, table));
  OK(UCL_LAUNCH(queue, pick, ucl_exact(1), out));
  HOLDS(out, float, 5);
  FAILS(ucl_program_variable(program, "table", UCL_F32, &table), UCL_ERROR_INVALID, "does not hold `f32`");
}

int main(void) {
  RUN(options_are_one_string_and_a_saved_program_loads);
  RUN(failed_build_says_why);
  RUN(source_gathers_its_parts);
  RUN(variant_serves_its_backend);
  RUN(stored_winner_gives_its_macros_and_block);
  RUN(kernel_tells_its_signature_and_limits);
  RUN(cuda_cpp_has_templates_and_variables);
}
