add_library(lua_twice MODULE twice.c)

foreach(topic calls components modules tasks reload identity failed_edits classes saves faults leaks snapshots)
  plait_harness(lua_${topic} ${topic}.c)
  plait_cases(lua.${topic} lua_${topic} ${topic}.c $<TARGET_FILE:lua_twice>)
endforeach()

foreach(topic require libraries stock copies listeners allocator determinism profiler)
  plait_harness(lua_${topic} ${topic}.c)
  plait_cases(lua.${topic} lua_${topic} ${topic}.c)
endforeach()

foreach(topic worlds saved_tasks patched_worlds patched_effects)
  plait_harness(lua_${topic} ${topic}.c)
  plait_cases(lua.${topic} lua_${topic} ${topic}.c ${CMAKE_CURRENT_SOURCE_DIR}/worlds)
endforeach()

plait_harness(lua_retries retries.c)
foreach(way reload watch)
  plait_cases(lua.retries.${way} lua_retries retries.c ${way})
endforeach()

plait_harness(lua_graphs graphs.c)
plait_cases(lua.graphs lua_graphs graphs.c ${CMAKE_CURRENT_SOURCE_DIR}/graphs.lua)

foreach(topic stubs annotations)
  plait_harness(lua_${topic} ${topic}.c)
  plait_cases(lua.${topic} lua_${topic} ${topic}.c $<TARGET_FILE:plait::cli>)
endforeach()

foreach(test
    calls.every_type_both_ways tasks.failures reload.modules_and_their_objects faults.finalizers
    faults.memory_comes_back copies.a_copy_keeps_its_values_and_passes_writes_on
    snapshots.files_stay_as_they_are snapshots.types_that_are_first_met_later)
  string(REPLACE "." ";" parts ${test})
  plait_valgrind(lua.${test} lua_${parts})
endforeach()
