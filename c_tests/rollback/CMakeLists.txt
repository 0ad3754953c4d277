# Snapshots and saved worlds of games that are in all three languages at once.
if(NOT PLAIT_WITH_CSHARP OR NOT PLAIT_WITH_LUA OR NOT PLAIT_WITH_SNAKE)
  return()
endif()

plait_harness(rollback_sync sync.c)
plait_test(mono.sync.rollback rollback_sync rollback 1:3:150)
plait_test(coreclr.sync.rollback rollback_sync rollback 4:3:150)
plait_test(csharp.sync.jumps rollback_sync jumps 7:2:180)
plait_test(csharp.sync.saves rollback_sync saves 9:2:180)
plait_test(sync.across_processes ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:rollback_sync>
  "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}" -P processes.cmake)
if(PLAIT_WITH_JIT)
  set_property(TEST mono.sync.rollback APPEND PROPERTY ENVIRONMENT PLAIT_JIT=forced)
endif()

plait_harness(rollback_fixtures fixtures.c)
plait_cases(csharp.worlds rollback_fixtures fixtures.c)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  plait_harness(rollback_fuzz fuzz.c)
  plait_cases(mono.worlds rollback_fuzz fuzz.c)
  plait_test(csharp.worlds.changed_worlds rollback_fuzz changed_worlds 1:2:300)

  plait_harness(rollback_allocations allocations.c)
  plait_cases(csharp.allocations rollback_allocations allocations.c)
endif()
