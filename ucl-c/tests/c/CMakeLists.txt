# C's tests, solver and page.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
if(UCL_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
link_libraries(m pthread dl)

foreach(topic algorithms checking devices fft grids interop launches memory misuse npy programs queues random)
  ucl_test(c_${topic} ${topic}.c)
endforeach()

add_subdirectory(../../examples/c solver)
ucl_test(c_poisson)

ucl_page(README.md c c)
set_tests_properties(readme_c_1 PROPERTIES PASS_REGULAR_EXPRESSION "^1 2 3\n$")

ucl_page(docs/c.md c c "${CMAKE_CURRENT_SOURCE_DIR}/page.c.in")
set(first "${CMAKE_CURRENT_BINARY_DIR}/page_c_1.c")

# The other ways to build, with the page's first program.
add_executable(c_static "${first}")
target_link_libraries(c_static ucl::static)
add_test(NAME c_static COMMAND c_static WORKING_DIRECTORY "${ROOT}")
add_test(NAME c_pkg_config WORKING_DIRECTORY "${ROOT}" COMMAND sh -c
  [[export PKG_CONFIG_PATH="$1/lib/pkgconfig"; eval "cc \"\$2\" -o \"\$2.out\" $(pkg-config --cflags --libs ucl)" && "$2.out"]]
  sh "${ucl_PREFIX}" "${first}")
set_tests_properties(page_c_1 c_static c_pkg_config PROPERTIES PASS_REGULAR_EXPRESSION "^12 24 36\n$")

# The oldest standards that the header serves.
ucl_test(c_99 oldest.c)
set_target_properties(c_99 PROPERTIES C_STANDARD 99)
configure_file(oldest.c oldest.cpp COPYONLY)
ucl_test(c_as_cpp_11 "${CMAKE_CURRENT_BINARY_DIR}/oldest.cpp")
set_target_properties(c_as_cpp_11 PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
