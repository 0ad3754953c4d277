foreach(name assemblies bindings callbacks compiling hosting inspecting mono_compilers reload scripting
    types)
  plait_harness(csharp_${name} ${name}.c)
endforeach()

set(built "${CMAKE_CURRENT_BINARY_DIR}/a game's 脚本")
set(api "${CMAKE_CURRENT_BINARY_DIR}/engine.api")

plait_cases(csharp.bindings csharp_bindings bindings.c)
plait_cases(csharp.types csharp_types types.c)
plait_cases(csharp.reload csharp_reload reload.c)
plait_cases(csharp.scripting csharp_scripting scripting.c)
plait_cases(csharp.callbacks csharp_callbacks callbacks.c)
plait_cases(mcs.callbacks csharp_callbacks callbacks.c)
plait_cases(csharp.inspecting csharp_inspecting inspecting.c)
plait_cases(mcs.inspecting csharp_inspecting inspecting.c)
plait_cases(csharp.compiling csharp_compiling compiling.c)
plait_cases(mcs.compiling csharp_compiling compiling.c)
plait_cases(mono.compilers csharp_mono_compilers mono_compilers.c)
plait_cases(csharp.assemblies csharp_assemblies assemblies.c "${built}")
plait_cases(csharp.hosting csharp_hosting hosting.c "${built}")

plait_test(csharp.shipping "${CMAKE_CURRENT_SOURCE_DIR}/shipping" $<TARGET_FILE:csharp_hosting>
  "${built}/Expect.dll")
plait_test(mono.generated_source "${CMAKE_CURRENT_SOURCE_DIR}/generated_source" $<TARGET_FILE:plait::cli>
  $<TARGET_FILE:csharp_types>)
plait_test(csharp.commands "${CMAKE_CURRENT_SOURCE_DIR}/commands" $<TARGET_FILE:plait::cli> "${api}"
  $<TARGET_FILE:csharp_bindings>)

add_custom_command(OUTPUT "${api}" COMMAND csharp_bindings save_declarations "${api}"
  DEPENDS csharp_bindings VERBATIM)
add_custom_target(csharp_api DEPENDS "${api}")

# For Mono, since the tests load these on both runtimes.
plait_add_csharp_library(Expect SOURCES scripts/Expect.cs OUTPUT_DIRECTORY "${built}" RUNTIME mono)
plait_add_csharp_library(Core SOURCES library/Core.cs API "${api}" NAMESPACE Hazel
  OUTPUT_DIRECTORY "${built}" RUNTIME mono)
add_dependencies(Core csharp_api)
foreach(release 1 2)
  plait_add_csharp_library(csharp_game_${release} OUTPUT_NAME Game
    SOURCES library/Player.cs library/Release${release}.cs REFERENCES Core
    API "${api}" NAMESPACE Hazel OUTPUT_DIRECTORY "${built}/${release}" RUNTIME mono)
endforeach()
plait_slow(csharp.commands.coreclr)
