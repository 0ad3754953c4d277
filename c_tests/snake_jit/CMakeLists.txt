# What the JIT does to the process's memory, and what native tools see of it.
# The cases read /proc, and choose the JIT's mode themselves.
if(PLAIT_WITH_JIT AND CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  plait_harness(code_memory code_memory.c)
  set_target_properties(code_memory PROPERTIES ENABLE_EXPORTS ON)
  plait_cases(jit code_memory code_memory.c)

  plait_harness(native_tools native_tools.c)
  set_target_properties(native_tools PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(native_tools PRIVATE ${CMAKE_DL_LIBS})
  plait_cases(jit native_tools native_tools.c)
endif()
