# Editors' support, checked by the editors' own tools. `need_node` and `need_lua_language_server` in scripts/setup
# install those.
if(NOT PLAIT_WITH_CSHARP OR NOT PLAIT_WITH_LUA OR NOT PLAIT_WITH_SNAKE OR CMAKE_CROSSCOMPILING)
  return()
endif()

foreach(topic grammars package)
  plait_test(editors.vscode.${topic} ${CMAKE_COMMAND} -E env PLAIT=$<TARGET_FILE:plait::cli>
    node --test "${PROJECT_SOURCE_DIR}/editors/vscode/tests/${topic}.test.ts")
endforeach()

# lua_language_server_test(NAME [-DVARIABLE=VALUE...]): the variables are those of lua_language_server.cmake.
function(lua_language_server_test name)
  plait_test(editors.lua_language_server.${name} ${CMAKE_COMMAND} -DPLAIT=$<TARGET_FILE:plait::cli>
    "-DFOLDER=${PROJECT_BINARY_DIR}/c_tests/editors/${name}" ${ARGN}
    -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lua_language_server.cmake")
endfunction()

lua_language_server_test(starter)
lua_language_server_test(hello "-DSCRIPTS=${PROJECT_SOURCE_DIR}/examples/hello/scripts"
  "-DAPI=${CMAKE_CURRENT_SOURCE_DIR}/hello.api")
# examples/CMakeLists.txt adds those of the examples that it may have to leave out.
