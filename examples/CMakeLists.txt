# Each folder is a project of its own, to copy. Here they are built against this checkout, and tested.
if(NOT PLAIT_WITH_CSHARP OR NOT PLAIT_WITH_LUA OR NOT PLAIT_WITH_SNAKE)
  return()
endif()

function(check_lua_of program scripts)
  if(NOT CMAKE_CROSSCOMPILING)
    lua_language_server_test(${program} -DPROGRAM=$<TARGET_FILE:${program}>
      "-DSCRIPTS=${CMAKE_CURRENT_SOURCE_DIR}/${scripts}")
  endif()
endfunction()

add_subdirectory(hello)
plait_test(csharp.example.hello ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:hello>
  -P "${PROJECT_SOURCE_DIR}/c_tests/packages/hello.cmake")

find_package(SDL2 QUIET)
find_package(EnTT QUIET)
if(SDL2_FOUND AND EnTT_FOUND)
  add_subdirectory(arena)
  plait_test(csharp.example.arena ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:arena>
    -DPLAIT=$<TARGET_FILE:plait::cli> "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/arena/check.cmake")
  check_lua_of(arena arena/scripts)
elseif(DEFINED ENV{PLAIT_WERROR})
  message(FATAL_ERROR "examples/arena needs SDL2 and EnTT")
else()
  message(STATUS "examples/arena is left out: it needs SDL2 and EnTT, which scripts/demo installs")
endif()

find_package(box2d QUIET)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(imgui QUIET imgui stb)
endif()
if(SDL2_FOUND AND box2d_FOUND AND imgui_FOUND)
  add_subdirectory(editor)
  plait_test(csharp.example.editor ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:editor>
    -DPLAIT=$<TARGET_FILE:plait::cli> "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/editor/check.cmake")
  check_lua_of(editor editor/project/scripts)
elseif(DEFINED ENV{PLAIT_WERROR})
  message(FATAL_ERROR "examples/editor needs SDL2, Box2D and Dear ImGui")
else()
  message(STATUS "examples/editor is left out: it needs SDL2, Box2D and Dear ImGui, which scripts/demo installs")
endif()
