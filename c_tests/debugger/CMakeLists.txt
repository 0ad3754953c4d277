# The debugger, driven by VS Code's own test client: launched, and attached to a C engine. `need_node` in scripts/setup
# installs what these need.
if(NOT PLAIT_WITH_CSHARP OR NOT PLAIT_WITH_LUA OR NOT PLAIT_WITH_SNAKE OR CMAKE_CROSSCOMPILING)
  return()
endif()

plait_harness(debugger_engine engine.c)

# debugger_test(NAME FILE [VARIABLE=VALUE...]): the tests in FILE.test.ts. NAME says how they run, as for plait_test.
function(debugger_test name file)
  plait_test(${name} ${CMAKE_COMMAND} -E env PLAIT=$<TARGET_FILE:plait::cli>
    PLAIT_TEST_ENGINE=$<TARGET_FILE:debugger_engine> ${ARGN} node --test-force-exit --test ${file}.test.ts)
endfunction()

debugger_test(debugger.connections connections)
debugger_test(csharp.debugger.together together)
foreach(language lua snake)
  foreach(file breakpoints stepping)
    debugger_test(${language}.debugger.${file} ${file} PLAIT_TEST_LANGUAGE=${language})
  endforeach()
endforeach()

foreach(topic lines variables faults)
  debugger_test(lua.debugger.${topic} lua_${topic})
endforeach()
debugger_test(csharp.debugger.frames csharp)
debugger_test(snake.debugger.lines snake)
debugger_test(snake.debugger.variables snake_variables)
debugger_test(debugger.snake_under_gc_stress snake_variables PLAIT_SNAKE_GC=stress)
