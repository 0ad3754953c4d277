cmake_minimum_required(VERSION 3.21)
project(hello C)

if(NOT TARGET plait::plait)
  find_package(plait REQUIRED)
endif()

add_executable(hello main.c)
target_link_libraries(hello PRIVATE plait::plait)
