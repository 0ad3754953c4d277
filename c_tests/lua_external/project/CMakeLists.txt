# An engine that has a Lua 5.4 of its own, and bindings written for it.
# usage: cmake -S . -B out -DPLAIT_SOURCE=/path/to/plait && cmake --build out && ctest --test-dir out
cmake_minimum_required(VERSION 3.21)
project(engine_with_lua C)

find_package(Lua 5.4 EXACT REQUIRED)
list(GET LUA_LIBRARIES 0 lua_library)
set(PLAIT_LUA_LIBRARY "${lua_library}" CACHE FILEPATH "")
set(PLAIT_LUA_INCLUDE_DIR "${LUA_INCLUDE_DIR}" CACHE PATH "")
option(PLAIT_WITH_CSHARP "" OFF)
option(PLAIT_WITH_SNAKE "" OFF)
add_subdirectory("${PLAIT_SOURCE}" plait)

enable_testing()
foreach(library plait static)
  add_executable(engine_${library} engine.c)
  target_include_directories(engine_${library} PRIVATE "${LUA_INCLUDE_DIR}")
  target_link_libraries(engine_${library} PRIVATE plait::${library} ${LUA_LIBRARIES})
  if(NOT MSVC)
    target_compile_options(engine_${library} PRIVATE -Wall -Wextra -Werror)
  endif()
  add_test(NAME engine_${library} COMMAND engine_${library})
  set_tests_properties(engine_${library} PROPERTIES TIMEOUT 60)
endforeach()
