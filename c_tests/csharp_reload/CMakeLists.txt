# What a reload of C# keeps, changes and names. The basics are in ../csharp/reload.c.
set(built "${CMAKE_CURRENT_BINARY_DIR}/built")

foreach(name state work graphs)
  plait_harness(csharp_reload_${name} ${name}.c)
  plait_cases(csharp.reload_${name} csharp_reload_${name} ${name}.c "${built}")
endforeach()

# Mono's compiler, since the tests load it on both runtimes.
plait_add_csharp_library(Serializer SOURCES library/Serializer.cs OUTPUT_DIRECTORY "${built}" RUNTIME mono)
add_dependencies(csharp_reload_state Serializer)
