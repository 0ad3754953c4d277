# Runs PROGRAM, a build of examples/hello, and checks what its three scripts say.
execute_process(COMMAND "${PROGRAM}" "${CMAKE_CURRENT_LIST_DIR}/../../examples/hello/scripts"
                OUTPUT_VARIABLE said COMMAND_ERROR_IS_FATAL ANY)
file(READ "${CMAKE_CURRENT_LIST_DIR}/../../examples/hello/output.txt" expected)
if(NOT said STREQUAL expected)
  message(FATAL_ERROR "expected:\n${expected}\nbut it said:\n${said}")
endif()
