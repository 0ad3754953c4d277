# The C and C++ harnesses. Each folder here adds its own.

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
if(NOT MSVC)
  # The harnesses are quicker to compile so, and their own speed does not matter.
  add_compile_options(-O0)
endif()
find_package(Threads REQUIRED)
find_program(PLAIT_VALGRIND valgrind)

set(PLAIT_TEST_LANGUAGES "")
foreach(language lua snake csharp)
  string(TOUPPER ${language} upper)
  if(PLAIT_WITH_${upper})
    list(APPEND PLAIT_TEST_LANGUAGES ${language})
  endif()
endforeach()

# plait_harness(NAME SOURCE...): a program that links Plait and can include harness.h.
function(plait_harness name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_link_libraries(${name} PRIVATE plait::plait Threads::Threads m)
endfunction()

# plait_test(NAME COMMAND...): one test, run in its source folder. A name that starts with "csharp" runs on
# Mono and on .NET, one that starts with "snake" with the JIT on, off and forced; "mono" and "coreclr" run on
# that one alone. Mono's compiler is Roslyn, but for a name that starts with "mcs".
function(plait_test name)
  set(ways plain)
  if(name MATCHES "^csharp")
    set(ways PLAIT_CSHARP=mono PLAIT_CSHARP=coreclr)
  elseif(name MATCHES "^(mono|coreclr)")
    set(ways PLAIT_CSHARP=${CMAKE_MATCH_1})
  elseif(name MATCHES "^mcs")
    set(ways PLAIT_CSHARP=mono)
  elseif(name MATCHES "^snake" AND PLAIT_WITH_JIT)
    set(ways PLAIT_JIT=on PLAIT_JIT=off PLAIT_JIT=forced)
  endif()
  foreach(way ${ways})
    set(full_name ${name})
    if(way MATCHES "=(.*)" AND NOT ways STREQUAL way)
      set(full_name ${name}.${CMAKE_MATCH_1})
    endif()
    add_test(NAME ${full_name} COMMAND ${ARGN} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${full_name} PROPERTIES TIMEOUT 180)
    if(NOT way STREQUAL plain)
      set_tests_properties(${full_name} PROPERTIES ENVIRONMENT ${way})
    endif()
    if(name MATCHES "^mcs")
      set_property(TEST ${full_name} APPEND PROPERTY ENVIRONMENT PLAIT_MONO_COMPILER=mcs)
    endif()
  endforeach()
endfunction()

# plait_slow(NAME...): leaves tests to `scripts/test --all`, so that CI stays well under half an hour.
function(plait_slow)
  foreach(name ${ARGN})
    if(TEST ${name})
      set_tests_properties(${name} PROPERTIES LABELS slow)
    endif()
  endforeach()
endfunction()

# plait_cases(PREFIX HARNESS SOURCE [ARGUMENT...]): the test PREFIX.case for each CASE(case) in SOURCE.
function(plait_cases prefix harness source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} lines REGEX "^CASE\\(")
  string(REGEX MATCHALL "CASE\\([A-Za-z0-9_]+" cases "${lines}")
  list(TRANSFORM cases REPLACE "CASE\\(" "")
  foreach(case ${cases})
    plait_test(${prefix}.${case} ${harness} ${case} ${ARGN})
  endforeach()
endfunction()

# plait_valgrind(NAME HARNESS [ARGUMENT...]): one run under valgrind, which fails on a bad access or a leak.
function(plait_valgrind name harness)
  if(PLAIT_VALGRIND AND NOT CMAKE_CROSSCOMPILING)
    plait_test(valgrind.${name} "${PLAIT_VALGRIND}" --quiet --error-exitcode=9 --fair-sched=yes
      --smc-check=all-non-file --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite
      $<TARGET_FILE:${harness}> ${ARGN})
    set_property(TEST valgrind.${name} APPEND PROPERTY ENVIRONMENT PLAIT_LUA_HEAP=blocks)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  if(NOT folder MATCHES "^(lua|snake|csharp)" OR CMAKE_MATCH_1 IN_LIST PLAIT_TEST_LANGUAGES)
    add_subdirectory(${folder})
  endif()
endforeach()
