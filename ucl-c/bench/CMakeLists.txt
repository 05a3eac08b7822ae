# The modules that `ucl-bench languages` loads: launch_LANGUAGE.so for each launch.* here.

function(launch_module language source)
  add_library(launch_${language} MODULE ${source})
  target_link_libraries(launch_${language} PRIVATE ${ARGN})
  target_compile_options(launch_${language} PRIVATE -O2)
  set_target_properties(launch_${language} PROPERTIES PREFIX "")
endfunction()

launch_module(c launch.c ucl::ucl)
launch_module(fortran launch.f90 ucl::fortran)
