# Offers plait::plait (shared), plait::static and plait::cli. Cargo does the building, below this build folder.
cmake_minimum_required(VERSION 3.21)

file(STRINGS Cargo.toml version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(plait VERSION ${version} LANGUAGES C DESCRIPTION "Scripts in C#, Lua and Snake for game engines")

option(PLAIT_WITH_CSHARP "Run C# scripts" ON)
option(PLAIT_WITH_LUA "Run Lua scripts" ON)
option(PLAIT_WITH_SNAKE "Run Snake scripts" ON)
option(PLAIT_WITH_JIT "Compile hot Snake code to machine code" ON)
option(PLAIT_INSTALL "Add Plait's files to the install target" ON)
option(PLAIT_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
set(PLAIT_LUA_LIBRARY "" CACHE FILEPATH "The engine's own Lua 5.4 library, to use in place of the bundled one")
set(PLAIT_LUA_INCLUDE_DIR "" CACHE PATH "The headers of PLAIT_LUA_LIBRARY")
set(PLAIT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Cargo's build folder; several builds may share one")
set(PLAIT_CARGO_TARGET "" CACHE STRING "The Rust target triple, when cross-compiling")
set(PLAIT_CARGO_FLAGS "" CACHE STRING "More arguments for cargo build")

include(cmake/Cargo.cmake)
include(cmake/PlaitCSharp.cmake OPTIONAL)

if(PLAIT_INSTALL)
  include(cmake/Install.cmake)
endif()

if(PLAIT_BUILD_TESTS)
  enable_language(CXX)
  enable_testing()
  add_subdirectory(c_tests)
endif()
