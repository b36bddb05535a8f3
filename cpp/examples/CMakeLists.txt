cmake_minimum_required(VERSION 3.22)
project(stitch_ppm LANGUAGES CXX)

find_package(panoloom REQUIRED)
add_executable(stitch_ppm stitch_ppm.cc)
target_link_libraries(stitch_ppm PRIVATE panoloom::core)
