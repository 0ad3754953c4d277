vim.filetype.add({ extension = { snk = "snake", xss = "snake", sasm = "snake-assembly" } })
vim.lsp.config("plait", {
  cmd = { "plait", "lsp" },
  filetypes = { "snake", "snake-assembly" },
  root_markers = { "plait.json", ".git" },
})
vim.lsp.enable("plait")
