# What find_package(ucl) gives: ucl::ucl, ucl::static, ucl::geryon and, in a project with Fortran,
# ucl::fortran.

get_filename_component(ucl_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET ucl::ucl)
  add_library(ucl::ucl SHARED IMPORTED)
  set_target_properties(ucl::ucl PROPERTIES
    IMPORTED_LOCATION "${ucl_PREFIX}/lib/libucl.so.@VERSION@"
    IMPORTED_SONAME libucl.so.@MAJOR@
    INTERFACE_INCLUDE_DIRECTORIES "${ucl_PREFIX}/include")

  add_library(ucl::static STATIC IMPORTED)
  set_target_properties(ucl::static PROPERTIES
    IMPORTED_LOCATION "${ucl_PREFIX}/lib/libucl.a"
    INTERFACE_INCLUDE_DIRECTORIES "${ucl_PREFIX}/include"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m")

  add_library(ucl::geryon INTERFACE IMPORTED)
  set_target_properties(ucl::geryon PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${ucl_PREFIX}/include/geryon"
    INTERFACE_LINK_LIBRARIES ucl::ucl)
endif()

# A compiled module suits only its own compiler, so each project compiles it.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET ucl::fortran)
  add_library(ucl_fortran STATIC EXCLUDE_FROM_ALL "${ucl_PREFIX}/include/ucl.f90")
  set_target_properties(ucl_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/ucl_modules"
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(ucl_fortran PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/ucl_modules")
  target_link_libraries(ucl_fortran PUBLIC ucl::ucl)
  add_library(ucl::fortran ALIAS ucl_fortran)
endif()
