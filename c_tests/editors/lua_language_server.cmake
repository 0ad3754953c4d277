# The Lua language server finds nothing wrong in a folder that `plait init` has made ready, and does find a mistake.
# Takes PLAIT and FOLDER, which is made anew. It gets the SCRIPTS if there are any, and else the starters. The
# declarations are the file API, or those that PROGRAM saves, or those of `plait run`.
file(REMOVE_RECURSE "${FOLDER}")
set(scripts "${FOLDER}/scripts")
file(MAKE_DIRECTORY "${scripts}")
if(SCRIPTS)
  file(COPY "${SCRIPTS}/" DESTINATION "${scripts}")
endif()
if(API)
  file(COPY "${API}" DESTINATION "${scripts}")
elseif(PROGRAM)
  execute_process(COMMAND "${PROGRAM}" --frames 1 --api "${scripts}/engine.api" COMMAND_ERROR_IS_FATAL ANY)
endif()
execute_process(COMMAND "${PLAIT}" init "${scripts}" COMMAND_ERROR_IS_FATAL ANY)

function(expect_from_server pattern)
  execute_process(COMMAND lua-language-server "--check=${scripts}" --checklevel=Information
      "--logpath=${FOLDER}/log" "--metapath=${FOLDER}/meta"
    OUTPUT_VARIABLE said RESULT_VARIABLE status)
  if(NOT said MATCHES "${pattern}")
    message(FATAL_ERROR "lua-language-server (${status}) has not said '${pattern}':\n${said}")
  endif()
endfunction()

expect_from_server("no problems found")

# Without the definitions, `plait` would be an unknown global, and nothing would be said of its parameter.
file(WRITE "${scripts}/Wrong.lua" "plait.wait('long')\n")
expect_from_server("Wrong.lua:1:12.*param-type-mismatch.*[^0-9]1 problems found")
