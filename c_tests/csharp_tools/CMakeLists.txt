foreach(name debugging profiler)
  plait_harness(csharp_tools_${name} ${name}.c)
endforeach()

# For Mono, since the tests load it on both runtimes.
set(built "${CMAKE_CURRENT_BINARY_DIR}/built")
plait_add_csharp_library(Mill SOURCES scripts/Mill.cs OUTPUT_DIRECTORY "${built}" RUNTIME mono UNOPTIMIZED)

plait_cases(csharp.profiled csharp_tools_profiler profiler.c "${built}/Mill.dll")
# The compilers name lambdas and state machines differently.
plait_test(mcs.profiled.methods_have_their_source_names csharp_tools_profiler methods_have_their_source_names)
plait_cases(csharp.debugging csharp_tools_debugging debugging.c)
plait_test(csharp.debugging.symbols "${CMAKE_CURRENT_SOURCE_DIR}/symbols" $<TARGET_FILE:plait::cli>)
plait_test(mcs.debugging.symbols "${CMAKE_CURRENT_SOURCE_DIR}/symbols" $<TARGET_FILE:plait::cli>)
