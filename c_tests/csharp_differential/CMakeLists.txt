# The same programs, woven and unwoven. `run` says how they are built.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

plait_harness(csharp_differential differential.c)
set(run "${CMAKE_CURRENT_SOURCE_DIR}/run" $<TARGET_FILE:csharp_differential> $<TARGET_FILE:plait::cli>)

# What Mono's compiler builds runs on both runtimes.
plait_test(csharp.differential.mcs ${run} mcs optimized)
plait_test(mono.differential.mcs_debug ${run} mcs debug)
plait_test(mono.differential.roslyn ${run} roslyn_for_mono optimized)
plait_test(coreclr.differential.roslyn ${run} roslyn optimized)
plait_test(coreclr.differential.roslyn_debug ${run} roslyn debug)

# Most of this is Roslyn, which on a busy machine takes minutes.
set_tests_properties(mono.differential.roslyn coreclr.differential.roslyn coreclr.differential.roslyn_debug
  PROPERTIES TIMEOUT 600)
