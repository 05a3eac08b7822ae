# cmake -S ucl-c/examples/geryon -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(springs CXX)
find_package(ucl 0.1 REQUIRED)

add_executable(springs springs.cpp)
target_link_libraries(springs PRIVATE ucl::geryon)
