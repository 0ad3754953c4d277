# A game is the same in every process, and so is one that is saved in one process and loaded in another. Takes PROGRAM
# and FOLDER.
function(play case csharp jit)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env PLAIT_CSHARP=${csharp} PLAIT_JIT=${jit} "${PROGRAM}" ${case} "${FOLDER}/${ARGN}.game"
    OUTPUT_VARIABLE said COMMAND_ERROR_IS_FATAL ANY)
  if(NOT DEFINED first)
    set(first "${said}" PARENT_SCOPE)
  elseif(NOT said STREQUAL first OR NOT said MATCHES "\n180: ")
    message(FATAL_ERROR "${case} on ${csharp}, with the JIT ${jit}, gave\n${said}and not\n${first}")
  endif()
endfunction()

play(save_to_a_file mono off mono)
play(save_to_a_file coreclr forced coreclr)
play(load_from_a_file coreclr on mono)
play(load_from_a_file mono forced coreclr)
