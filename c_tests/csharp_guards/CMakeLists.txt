# Mono's compiler makes these itself, as a game's own build would.
set(prebuilt "${CMAKE_CURRENT_BINARY_DIR}/Prebuilt.dll")
set(client "${CMAKE_CURRENT_BINARY_DIR}/DebuggerClient.exe")
find_program(PLAIT_MCS mcs REQUIRED)
add_custom_command(OUTPUT "${prebuilt}" DEPENDS scripts/Prebuilt.cs
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM
  COMMAND "${PLAIT_MCS}" -warnaserror -debug -optimize- -target:library "-out:${prebuilt}"
          scripts/Prebuilt.cs)
add_custom_command(OUTPUT "${client}" DEPENDS DebuggerClient.cs
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM
  COMMAND "${PLAIT_MCS}" -warnaserror -debug -r:Mono.Debugger.Soft "-out:${client}" DebuggerClient.cs)

foreach(topic loops recursion memory exceptions lifetimes lines ownership subscribers)
  plait_harness(csharp_guards_${topic} ${topic}.c)
  plait_cases(csharp.guards csharp_guards_${topic} ${topic}.c)
endforeach()
# These depend most on how a compiler lays out lambdas, async methods and symbols.
foreach(topic lines ownership subscribers)
  plait_cases(mcs.guards csharp_guards_${topic} ${topic}.c)
endforeach()

plait_harness(csharp_guards_prebuilt prebuilt.c "${prebuilt}")
plait_cases(csharp.guards csharp_guards_prebuilt prebuilt.c "${prebuilt}")

plait_harness(csharp_debugger debugger.c "${client}")
plait_cases(mono.debugger csharp_debugger debugger.c "${client}")

set(shipped "${CMAKE_CURRENT_BINARY_DIR}/shipped")
plait_add_csharp_library(Editor SOURCES scripts/Editor.cs
  OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/unshipped" RUNTIME mono)
foreach(name WithEditor NeedsEditor)
  plait_add_csharp_library(${name} SOURCES scripts/${name}.cs REFERENCES Editor
    OUTPUT_DIRECTORY "${shipped}" RUNTIME mono)
endforeach()
plait_harness(csharp_references references.c)
plait_cases(csharp.references csharp_references references.c "${shipped}")

# Under the plait command, a Main may end the process.
plait_test(csharp.guards.exit_in_main sh -c "\"$0\" run scripts/ExitsInMain.cs\; [ $? = 7 ]"
  $<TARGET_FILE:plait::cli>)
