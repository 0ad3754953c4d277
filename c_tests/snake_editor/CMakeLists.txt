# Neovim against `plait lsp`, with the set-up that the manual gives. scripts/setup's need_neovim installs it.
find_program(PLAIT_NEOVIM nvim)
if(NOT PLAIT_NEOVIM)
  message(WARNING "Neovim was not found, so the language server will not be tested with it")
  return()
endif()

plait_test(language_server.neovim ${CMAKE_COMMAND} -E env
  "PLAIT=$<TARGET_FILE:plait::cli>" "XDG_STATE_HOME=${CMAKE_CURRENT_BINARY_DIR}"
  "${PLAIT_NEOVIM}" --clean --headless -n -u "${PROJECT_SOURCE_DIR}/editors/neovim/plait.lua" -l neovim.lua)
