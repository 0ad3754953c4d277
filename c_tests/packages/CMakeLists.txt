# Each way of getting Plait into an engine, from a folder outside the checkout.
if(NOT PLAIT_WITH_CSHARP OR NOT PLAIT_WITH_LUA OR NOT PLAIT_WITH_SNAKE OR NOT PLAIT_WITH_JIT
   OR PLAIT_LUA_LIBRARY OR NOT PLAIT_INSTALL OR CMAKE_CROSSCOMPILING)
  return()
endif()

# The slow ones compile the crate again, with other features or from another folder.
set(slow fetch_content languages_left_out engines_own_lua)
foreach(way subdirectory multi_config moved_prefix pkg_config static_library cpack cargo_install another_lua
            ctypes ${slow})
  plait_test(package.${way} "${CMAKE_CURRENT_SOURCE_DIR}/run" ${way} "${PROJECT_BINARY_DIR}"
    "${PLAIT_CARGO_TARGET_DIR}")
  set_tests_properties(package.${way} PROPERTIES RESOURCE_LOCK cargo TIMEOUT 1200)
endforeach()
list(TRANSFORM slow PREPEND package.)
plait_slow(${slow})

plait_test(package.abi "${CMAKE_CURRENT_SOURCE_DIR}/abi.py" $<TARGET_FILE:plait::plait>)
