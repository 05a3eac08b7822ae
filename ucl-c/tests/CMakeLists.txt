# The tests of every language, as users of the installed package. ../check builds and runs them.

cmake_minimum_required(VERSION 3.20)
project(ucl_tests C CXX Fortran)
option(UCL_SANITIZE "Run C's tests and solver under AddressSanitizer and UBSan")
find_package(ucl 0.1 REQUIRED)
enable_testing()

get_filename_component(ROOT "${PROJECT_SOURCE_DIR}/../.." ABSOLUTE)
set(WARNINGS "$<$<NOT:$<COMPILE_LANG_AND_ID:Fortran,LLVMFlang>>:-Wall;-Wextra;-pedantic;-Werror>")
add_compile_options("${WARNINGS}")
# Warnings in our own headers count too.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

# A test is an executable in bin/ that takes no arguments, opens the default device, runs in the
# repository's root, and passes by ending with 0. With no sources, NAME is a target already.
function(ucl_test name)
  if(ARGN)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE ucl::ucl)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ucl_tests_BINARY_DIR}/bin")
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY "${ROOT}")
endfunction()

# Makes the tests page_EXTENSION_1, _2 and so on of a page's blocks in one language, or for the README,
# readme_EXTENSION_1. With a fourth argument, each block after the first takes the place of @BLOCK@ in that file.
function(ucl_page page language extension)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${ROOT}/${page}" ${ARGN})
  file(READ "${ROOT}/${page}" rest)
  set(tests)
  set(stem page)
  if(page STREQUAL README.md)
    set(stem readme)
  endif()
  while(rest MATCHES "\n```${language}\n(.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} BLOCK)
    set(frame "@BLOCK@")
    if(ARGN AND tests)
      file(READ ${ARGN} frame)
    endif()
    list(LENGTH tests earlier)
    math(EXPR number "${earlier} + 1")
    set(name ${stem}_${extension}_${number})
    file(CONFIGURE OUTPUT ${name}.${extension} CONTENT "${frame}" @ONLY)
    ucl_test(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.${extension}")
    list(APPEND tests ${name})
  endwhile()
  if(NOT tests)
    message(FATAL_ERROR "${page} has no ${language} block")
  endif()
endfunction()

# Passes if a compiler's messages for a file have the words after each `says: ` in it.
function(ucl_refusals name file)
  add_test(NAME ${name} COMMAND sh -c [[said=$("$@" -fsyntax-only "$0" 2>&1) && exit 1
    sed -n 's/.* says: //p' "$0" | while read -r words; do
      printf %s "$said" | grep -i error: | grep -qF "$words" || { echo "no error says: $words"; exit 1; }
    done]] "${CMAKE_CURRENT_SOURCE_DIR}/${file}" ${ARGN})
endfunction()

# Passes if the other files mention each of the names that a sed script finds in the first.
function(ucl_mentions name file script)
  add_test(NAME ${name} COMMAND sh -c [[names=$(sed -n "$1" "$0") && shift && [ -n "$names" ] || exit 1
    for name in $names; do grep -qw "$name" "$@" || { echo "$name is missing"; exit 1; }; done]] "${file}" "${script}" ${ARGN})
endfunction()

add_subdirectory(../bench bench)
add_subdirectory(c)
add_subdirectory(../geryon/tests geryon)
add_subdirectory(cpp)
add_subdirectory(fortran)
