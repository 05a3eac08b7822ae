# cmake -S ucl-c/examples/cpp -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(cpp_orbits CXX)
find_package(ucl 0.1 REQUIRED)

add_executable(cpp_orbits orbits.cpp)
target_compile_features(cpp_orbits PRIVATE cxx_std_17)
target_link_libraries(cpp_orbits PRIVATE ucl::ucl)
