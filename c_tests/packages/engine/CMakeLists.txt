# An engine with Plait's source in its folder `plait`.
cmake_minimum_required(VERSION 3.21)
project(engine C)

add_executable(engine hello/main.c)
add_subdirectory(plait)
target_link_libraries(engine PRIVATE plait::plait)
