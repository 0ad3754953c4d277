# Snapshots, saved worlds and determinism in C#. What is the same in every language is in ../runtime.
foreach(name determinism snapshots worlds)
  plait_harness(csharp_rollback_${name} ${name}.c)
  plait_cases(csharp.rollback csharp_rollback_${name} ${name}.c)
endforeach()

plait_test(csharp.rollback.what_only_current_csharp_has_is_saved csharp_rollback_worlds
  what_only_current_csharp_has_is_saved)
set(built "${CMAKE_CURRENT_BINARY_DIR}/built")
plait_add_csharp_library(csharp_rollback_library OUTPUT_NAME Serializer
  SOURCES ../csharp_reload/library/Serializer.cs OUTPUT_DIRECTORY "${built}" RUNTIME mono)
plait_test(csharp.rollback.a_library_keeps_its_settings_and_fills_its_caches_again csharp_rollback_worlds
  a_library_keeps_its_settings_and_fills_its_caches_again "${built}")

if(PLAIT_WITH_LUA)
  plait_test(csharp.rollback.a_function_of_another_language_is_saved csharp_rollback_worlds
    a_function_of_another_language_is_saved)
endif()
foreach(case a_game_goes_on_as_if_it_had_not_been_saved a_patch_keeps_to_the_rules_of_a_reload)
  plait_test(mcs.rollback.${case} csharp_rollback_worlds ${case})
endforeach()
plait_test(rollback.csharp_crossing "${CMAKE_CURRENT_SOURCE_DIR}/crossing" $<TARGET_FILE:plait::cli>
  $<TARGET_FILE:csharp_rollback_worlds>)
