# The tests that run on Windows, or under Wine. The other harnesses need POSIX.
if(NOT WIN32)
  return()
endif()

# The programs, the library and the scripts all sit in a folder with spaces and Chinese in its name.
set(game "${CMAKE_CURRENT_BINARY_DIR}/a game 脚本")
set(acceptance "${PROJECT_SOURCE_DIR}/c_tests/acceptance")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${game}>")
file(COPY "${acceptance}/csharp" "${acceptance}/lua" "${acceptance}/snake" DESTINATION "${game}")
add_custom_target(windows_game ALL VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:plait::plait> $<TARGET_FILE:plait::cli>
          "${game}")
add_dependencies(windows_game plait_cargo)

function(windows_test name)
  add_test(NAME windows.${name} COMMAND ${ARGN} WORKING_DIRECTORY "${game}")
  set_tests_properties(windows.${name} PROPERTIES TIMEOUT 180 ENVIRONMENT PLAIT_CSHARP=coreclr)
endfunction()

foreach(link plait static)
  add_executable(engine_${link} "${acceptance}/engine.c")
  target_compile_options(engine_${link} PRIVATE "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/posix.h\"")
  target_link_libraries(engine_${link} PRIVATE plait::${link})
endforeach()

foreach(language lua snake csharp)
  foreach(case frame calls messages worlds tasks reload faults)
    windows_test(${language}.${case} engine_plait ${case} ${language})
  endforeach()
endforeach()
windows_test(mixed engine_plait mixed lua)
windows_test(static.mixed engine_static mixed lua)

# Each script overflows the stack in its own way, and the frame must get through them all.
windows_test(csharp.overflows ${CMAKE_CROSSCOMPILING_EMULATOR} "${game}/plait.exe" run --frames 1
  "${PROJECT_SOURCE_DIR}/c_tests/csharp_guards/scripts/Recursion.cs")
set_tests_properties(windows.csharp.overflows PROPERTIES FAIL_REGULAR_EXPRESSION "Fatal error"
  PASS_REGULAR_EXPRESSION "overflow .script ThroughReflection.*overflow .script ThroughNew.*overflow .script StackAllocates")
