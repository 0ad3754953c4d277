# What C# may do to the engine's process, its thread and its heap.
foreach(name process waits leaks)
  plait_harness(csharp_host_${name} ${name}.c)
  plait_cases(csharp.${name} csharp_host_${name} ${name}.c)
endforeach()
plait_test(coreclr.waits.what_only_dotnet_has csharp_host_waits what_only_dotnet_has)

plait_harness(csharp_host_installations installations.c)
target_link_libraries(csharp_host_installations PRIVATE ${CMAKE_DL_LIBS})
plait_cases(coreclr.installations csharp_host_installations installations.c)

plait_test(csharp.process.null_in_the_command sh -c
  "\"$0\" run scripts/Null.cs --frames 1 2>&1 | grep -q 'Null.cs:9'" $<TARGET_FILE:plait::cli>)
