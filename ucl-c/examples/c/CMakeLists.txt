# cmake -S ucl-c/examples/c -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(c_poisson C)
find_package(ucl 0.1 REQUIRED)

add_executable(c_poisson poisson.c)
target_compile_features(c_poisson PRIVATE c_std_11)
target_link_libraries(c_poisson PRIVATE ucl::ucl m)
