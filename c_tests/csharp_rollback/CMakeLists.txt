# Snapshots, saved worlds and determinism in C#. What is the same in every language is in ../runtime.
foreach(name determinism snapshots worlds)
  plait_harness(csharp_rollback_${name} ${name}.c)
  plait_cases(csharp.rollback csharp_rollback_${name} ${name}.c)
endforeach()

plait_test(csharp.rollback.what_only_current_csharp_has_is_saved csharp_rollback_worlds
  what_only_current_csharp_has_is_saved)
foreach(case a_game_goes_on_as_if_it_had_not_been_saved a_patch_keeps_to_the_rules_of_a_reload)
  plait_test(mcs.rollback.${case} csharp_rollback_worlds ${case})
endforeach()
plait_test(rollback.csharp_crossing "${CMAKE_CURRENT_SOURCE_DIR}/crossing" $<TARGET_FILE:plait::cli>
  $<TARGET_FILE:csharp_rollback_worlds>)
