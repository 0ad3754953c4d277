cmake_minimum_required(VERSION 3.21)
project(editor CXX)

if(NOT TARGET plait::plait)
  find_package(plait REQUIRED)
endif()
find_package(SDL2 REQUIRED)
find_package(box2d REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui stb)

add_executable(editor main.cpp
  engine/assets.cpp engine/declarations.cpp engine/physics.cpp engine/saving.cpp engine/scene.cpp
  tools/console.cpp tools/describe.cpp tools/editor.cpp tools/inspector.cpp tools/screen.cpp tools/viewport.cpp)
target_compile_features(editor PRIVATE cxx_std_17)
target_compile_definitions(editor PRIVATE SDL_MAIN_HANDLED
  "EDITOR_PROJECT=\"${CMAKE_CURRENT_SOURCE_DIR}/project\"")
target_link_libraries(editor PRIVATE plait::plait SDL2::SDL2 box2d::box2d PkgConfig::imgui Threads::Threads)
# Most of the time to compile each file would go to the same headers.
set_target_properties(editor PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
