# plait.hpp, with exceptions and without.
if(NOT PLAIT_WITH_CSHARP OR NOT PLAIT_WITH_LUA OR NOT PLAIT_WITH_SNAKE)
  return()
endif()

plait_harness(cpp_header header.cpp strict.cpp)
plait_cases(cpp cpp_header header.cpp)
plait_valgrind(cpp.functions cpp_header functions_are_kept_for_as_long_as_their_copies)

plait_harness(cpp_no_exceptions header.cpp strict.cpp)
target_compile_options(cpp_no_exceptions PRIVATE -fno-exceptions -fno-rtti)
plait_cases(cpp.no_exceptions cpp_no_exceptions header.cpp)

plait_harness(cpp_types types.cpp)
plait_cases(cpp cpp_types types.cpp)
plait_valgrind(cpp.objects cpp_types shared_pointers_live_while_scripts_hold_them)

set_source_files_properties(strict.cpp PROPERTIES
  COMPILE_OPTIONS "-Wpedantic;-Wshadow;-Wconversion;-Wold-style-cast;-Wunused-parameter")

plait_harness(cpp_exceptions exceptions.cpp)
foreach(language ${PLAIT_TEST_LANGUAGES})
  plait_cases(${language}.cpp cpp_exceptions exceptions.cpp ${language})
endforeach()
