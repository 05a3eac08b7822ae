# What scripts/lammps adds to LAMMPS's build, once that has defined its targets.
function(add_to_lammps)
  # Reading these headers again for each file is most of the build's time.
  target_precompile_headers(lammps PRIVATE ${LAMMPS_SOURCE_DIR}/pointers.h <algorithm> <cmath> <map> <sstream>)
  target_precompile_headers(gpu PRIVATE ${LAMMPS_LIB_SOURCE_DIR}/gpu/lal_device.h)

  # Without shuffles, the kernels of sph/heatconduction define this macro under another name than they use.
  target_compile_definitions(gpu PRIVATE LAL_OCL_EXTRA_ARGS=-Dstore_drhoE=store_dE)
  set_source_files_properties(${LAMMPS_LIB_SOURCE_DIR}/gpu/lal_tersoff.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-include;${CMAKE_CURRENT_FUNCTION_LIST_DIR}/general_tersoff.h")
  target_include_directories(gpu PRIVATE ${LAMMPS_LIB_SOURCE_DIR}/gpu)

  add_executable(build_kernels ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/build_kernels.cpp)
  target_compile_definitions(build_kernels PRIVATE $<TARGET_PROPERTY:gpu,COMPILE_DEFINITIONS>)
  target_include_directories(build_kernels PRIVATE $<TARGET_PROPERTY:gpu,INCLUDE_DIRECTORIES>)
  target_link_libraries(build_kernels PRIVATE gpu)
endfunction()

cmake_language(DEFER CALL add_to_lammps)
