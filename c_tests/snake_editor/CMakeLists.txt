# Neovim against `plait lsp`, with the set-up that the manual gives. scripts/setup's need_neovim installs it.
plait_test(language_server.neovim ${CMAKE_COMMAND} -E env
  "PLAIT=$<TARGET_FILE:plait::cli>" "XDG_STATE_HOME=${CMAKE_CURRENT_BINARY_DIR}"
  nvim --clean --headless -n -u "${PROJECT_SOURCE_DIR}/editors/neovim/plait.lua" -l neovim.lua)
