# What is the same in every language. Each case runs once for each, and gets its name as the argument.
foreach(subject
    values functions frame messages tasks faults crowds floods reentry engine files loading watching editor saves
    phases switches events waits structs declarations objects queries inspector prefabs vectors snapshots worlds
    profiler)
  plait_harness(runtime_${subject} ${subject}.c)
  foreach(language ${PLAIT_TEST_LANGUAGES})
    plait_cases(${language}.${subject} runtime_${subject} ${subject}.c ${language})
  endforeach()
endforeach()

# C# has no such cases, since it is never preempted and has a heap of its own.
foreach(subject steps memory fuel_limits)
  plait_harness(runtime_${subject} ${subject}.c)
  foreach(language lua snake)
    if(language IN_LIST PLAIT_TEST_LANGUAGES)
      plait_cases(${language}.${subject} runtime_${subject} ${subject}.c ${language})
    endif()
  endforeach()
endforeach()

if(PLAIT_WITH_LUA)
  plait_harness(runtime_watching_folders watching_folders.c)
  plait_cases(lua.watching_folders runtime_watching_folders watching_folders.c)
endif()

# Tracy's real header, with a stand-in for its library, which would open a port.
find_path(PLAIT_TRACY_INCLUDE tracy/TracyC.h PATH_SUFFIXES tracy)
if(PLAIT_WITH_LUA AND PLAIT_TRACY_INCLUDE)
  plait_harness(runtime_tracy tracy.c)
  target_include_directories(runtime_tracy SYSTEM PRIVATE "${PLAIT_TRACY_INCLUDE}")
  plait_cases(tracy runtime_tracy tracy.c)
elseif(PLAIT_WITH_LUA AND DEFINED ENV{PLAIT_WERROR} AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "the test of plait/tracy.h needs Tracy's headers")
endif()

plait_harness(runtime_arguments arguments.c)
plait_cases(arguments runtime_arguments arguments.c)

if(PLAIT_WITH_CSHARP AND PLAIT_WITH_LUA AND PLAIT_WITH_SNAKE)
  plait_harness(runtime_together together.c)
  plait_cases(csharp.together runtime_together together.c)
endif()

# It must not link Plait, or dlclose would have nothing to do.
add_executable(runtime_dlopen dlopen.c)
target_include_directories(runtime_dlopen
  PRIVATE $<TARGET_PROPERTY:plait::plait,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(runtime_dlopen PRIVATE ${CMAKE_DL_LIBS})
foreach(language ${PLAIT_TEST_LANGUAGES})
  plait_test(${language}.engine.dlopen runtime_dlopen $<TARGET_FILE:plait::plait> ${language})
  if(NOT language STREQUAL csharp)
    plait_test(${language}.engine.a_fiber_with_a_256_kib_stack runtime_engine a_fiber_with_a_256_kib_stack
      ${language})
    foreach(case values.functions_are_kept_and_released
                 frame.detaching_in_the_middle
                 engine.freed_from_a_callback
                 engine.many_runtimes_leak_nothing
                 tasks.end_with_their_instance
                 snapshots.bring_back_all_that_scripts_own
                 worlds.meet_snapshots_reloads_and_saved_entities
                 editor.a_saved_entity_comes_back
                 reentry.loading_a_removed_file_under_its_own_function)
      string(REPLACE "." ";" parts ${case})
      list(POP_FRONT parts subject)
      plait_valgrind(${language}.${case} runtime_${subject} ${parts} ${language})
    endforeach()
  endif()
endforeach()

# A locale with decimal commas, built here so that the system need not have one.
set(locales "${CMAKE_CURRENT_BINARY_DIR}/locales")
add_custom_command(OUTPUT "${locales}/de_DE.ISO-8859-1/LC_NUMERIC"
  COMMAND ${CMAKE_COMMAND} -E make_directory "${locales}"
  COMMAND localedef -i de_DE -f ISO-8859-1 "${locales}/de_DE.ISO-8859-1" VERBATIM)
target_sources(runtime_engine PRIVATE "${locales}/de_DE.ISO-8859-1/LC_NUMERIC")
target_compile_definitions(runtime_engine PRIVATE "LOCALES=\"${locales}\"")
