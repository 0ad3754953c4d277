cmake_minimum_required(VERSION 3.21)
project(arena CXX)

if(NOT TARGET plait::plait)
  find_package(plait REQUIRED)
endif()
find_package(SDL2 REQUIRED)
find_package(EnTT REQUIRED)

add_executable(arena main.cpp screen.cpp)
target_compile_features(arena PRIVATE cxx_std_17)
target_compile_definitions(arena PRIVATE SDL_MAIN_HANDLED
  "ARENA_SCRIPTS=\"${CMAKE_CURRENT_SOURCE_DIR}/scripts\"")
target_link_libraries(arena PRIVATE plait::plait SDL2::SDL2 EnTT::EnTT)
