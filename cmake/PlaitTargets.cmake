# Plait's files and imported targets, the same in a source tree and once installed.

macro(plait_name_files)
  set(PLAIT_CLI_FILE plait${CMAKE_EXECUTABLE_SUFFIX})
  set(PLAIT_STATIC_FILE ${CMAKE_STATIC_LIBRARY_PREFIX}plait${CMAKE_STATIC_LIBRARY_SUFFIX})
  if(WIN32)
    set(PLAIT_SHARED_FILE plait.dll)
    if(MSVC)
      set(PLAIT_LINK_FILE plait.dll.lib)
    else()
      set(PLAIT_LINK_FILE libplait.dll.a)
    endif()
    set(PLAIT_BIN_FILES ${PLAIT_CLI_FILE} ${PLAIT_SHARED_FILE})
    set(PLAIT_SYSTEM_LIBRARIES kernel32 ntdll userenv ws2_32 dbghelp)
  else()
    set(PLAIT_SHARED_FILE libplait${CMAKE_SHARED_LIBRARY_SUFFIX})
    set(PLAIT_LINK_FILE ${PLAIT_SHARED_FILE})
    set(PLAIT_BIN_FILES ${PLAIT_CLI_FILE})
    set(PLAIT_SYSTEM_LIBRARIES pthread dl m)
  endif()
  set(PLAIT_LIB_FILES ${PLAIT_LINK_FILE} ${PLAIT_STATIC_FILE})
endmacro()

function(plait_add_targets bin lib include engine_lua)
  plait_name_files()
  add_library(plait::plait SHARED IMPORTED GLOBAL)
  if(WIN32)
    set_target_properties(plait::plait PROPERTIES
      IMPORTED_LOCATION "${bin}/${PLAIT_SHARED_FILE}" IMPORTED_IMPLIB "${lib}/${PLAIT_LINK_FILE}")
  else()
    set_target_properties(plait::plait PROPERTIES
      IMPORTED_LOCATION "${lib}/${PLAIT_SHARED_FILE}" IMPORTED_SONAME ${PLAIT_SHARED_FILE})
  endif()

  add_library(plait::static STATIC IMPORTED GLOBAL)
  set(needs ${engine_lua} ${PLAIT_SYSTEM_LIBRARIES})
  set_target_properties(plait::static PROPERTIES
    IMPORTED_LOCATION "${lib}/${PLAIT_STATIC_FILE}" INTERFACE_LINK_LIBRARIES "${needs}")
  set_target_properties(plait::plait plait::static PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include}")

  add_executable(plait::cli IMPORTED GLOBAL)
  set_target_properties(plait::cli PROPERTIES IMPORTED_LOCATION "${bin}/${PLAIT_CLI_FILE}")
endfunction()
