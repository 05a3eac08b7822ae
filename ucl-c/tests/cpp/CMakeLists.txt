# C++'s tests, solver and page.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

ucl_test(cpp_tests tests.cpp)
target_link_options(cpp_tests PRIVATE -Wl,--wrap=_Znwm)
if(UCL_SANITIZE)
  target_compile_options(cpp_tests PRIVATE -fsanitize=address)
  target_link_options(cpp_tests PRIVATE -fsanitize=address)
endif()

add_subdirectory(../../examples/cpp solver)
ucl_test(cpp_orbits)

ucl_page(README.md cpp cpp)
set_tests_properties(readme_cpp_1 PROPERTIES PASS_REGULAR_EXPRESSION "^72\n$")
ucl_page(docs/cpp.md cpp cpp "${CMAKE_CURRENT_SOURCE_DIR}/page.cpp.in")
set_tests_properties(page_cpp_1 PROPERTIES PASS_REGULAR_EXPRESSION "^12 24 36 \n$")

ucl_refusals(cpp_refusals refusals.cpp "${CMAKE_CXX_COMPILER}" -std=c++17 "-I${ucl_PREFIX}/include")
ucl_mentions(cpp_header_reaches_all_of_c "${ucl_PREFIX}/include/ucl.h" "s/^[a-z].*[ *]\\(ucl_[a-z_]*\\)(.*[,;]$/\\1/p"
  "${ucl_PREFIX}/include/ucl.hpp")
