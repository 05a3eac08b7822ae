# cmake -S ucl-c/examples/fortran -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(fortran_heat Fortran)
find_package(ucl 0.1 REQUIRED)

add_executable(fortran_heat heat.f90)
target_link_libraries(fortran_heat PRIVATE ucl::fortran)
