# The tests, example and page of Geryon's interface.

ucl_test(geryon main.cpp containers.cpp devices.cpp kernels.cpp)
target_link_libraries(geryon PRIVATE ucl::geryon)
set_target_properties(geryon PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)

add_subdirectory(../../examples/geryon example)
ucl_test(springs)
ucl_page(docs/geryon.md cpp cc)
target_link_libraries(page_cc_1 PRIVATE ucl::geryon)
set_tests_properties(page_cc_1 PROPERTIES PASS_REGULAR_EXPRESSION "^2 4 6\n$")

# Without UCL_NO_EXIT, a failure ends the program.
add_test(NAME geryon_exit COMMAND sh -c [[! UCL_DEVICE=abacus "$1" 2>"$2" && grep abacus "$2"]] sh $<TARGET_FILE:springs> message)

# Text comes out of file_to_cstr.sh's header as it went in, but for a byte-order mark and CRLF.
add_test(NAME geryon_file_to_cstr COMMAND sh -ec [[
  printf '\357\273\277a "b" \\\r\n??/\n' >'first file'; printf last >second
  sh "$1/include/geryon/file_to_cstr.sh" text 'first file' second text.c
  echo 'int puts(const char *); int main(void) { puts(text); }' >>text.c
  cc -std=c11 text.c -o text; [ "$(./text)" = "$(printf 'a "b" \\\n??/\nlast')" ]
  ]] sh "${ucl_PREFIX}")
