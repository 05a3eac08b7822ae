# Fortran's tests, solver and page.

set(standard $<$<Fortran_COMPILER_ID:GNU>:-std=f2008>)
add_compile_options(${standard})
target_compile_options(ucl_fortran PRIVATE ${standard} "${WARNINGS}")
link_libraries(ucl::fortran)

# Results are compared exactly, and a check may skip a call once it has failed.
add_library(fortran_harness STATIC harness.f90)
target_compile_options(fortran_harness PUBLIC $<$<Fortran_COMPILER_ID:GNU>:-Wno-compare-reals -Wno-function-elimination -fcheck=bounds>)
set(topics algorithms arrays fft grids handles launches npy programs queues random)
foreach(topic ${topics})
  ucl_test(fortran_${topic} ${topic}.f90)
  target_link_libraries(fortran_${topic} PRIVATE fortran_harness)
endforeach()
target_link_options(fortran_launches PRIVATE -Wl,--wrap=malloc)
add_test(NAME fortran_stops_without_stat COMMAND sh -c
  [[said=$("$0" stop 2>&1) && exit 1; echo "$said" | grep 'ucl: .*abacus']] $<TARGET_FILE:fortran_handles>)

add_subdirectory(../../examples/fortran solver)
ucl_test(fortran_heat)

ucl_page(README.md fortran f90)
set_tests_properties(readme_f90_1 PROPERTIES PASS_REGULAR_EXPRESSION "^1024\\.0\n$")
ucl_page(docs/fortran.md fortran f90)
set_tests_properties(page_f90_1 PROPERTIES PASS_REGULAR_EXPRESSION "^ *12\\.0* +24\\.0* +36\\.0* *\n$")

if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  add_test(NAME fortran_pkg_config COMMAND sh -c
    [[gfortran -fsyntax-only -J CMakeFiles "$(PKG_CONFIG_PATH="$0/lib/pkgconfig" pkg-config --variable=fortran_source ucl)"]] "${ucl_PREFIX}")
  get_target_property(modules ucl_fortran Fortran_MODULE_DIRECTORY)
  ucl_refusals(fortran_refusals refusals.f90 "${CMAKE_Fortran_COMPILER}" "-I${modules}")
endif()
list(TRANSFORM topics REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.f90")
ucl_mentions(fortran_tests_call_every_procedure "${ucl_PREFIX}/include/ucl.f90" "/ucl_hold_address/d; s/^public :: \\(ucl_[a-z_]*\\)$/\\1/p"
  ${topics} "${CMAKE_CURRENT_SOURCE_DIR}/harness.f90" "${CMAKE_CURRENT_SOURCE_DIR}/kind.inc")
