# What the JIT does to the process's memory. The cases read /proc, and choose the JIT's mode themselves.
if(PLAIT_WITH_JIT AND CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  plait_harness(code_memory code_memory.c)
  set_target_properties(code_memory PROPERTIES ENABLE_EXPORTS ON)
  plait_cases(jit code_memory code_memory.c)
endif()
