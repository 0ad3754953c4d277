-- Works on a small project as a user of Neovim would, with Neovim's own client of the protocol.
-- usage: PLAIT=path/to/plait nvim --clean --headless -u editors/neovim/plait.lua -l neovim.lua

-- Only a server that hangs takes this long.
local PATIENCE_MS = 60000

vim.env.PATH = vim.fs.dirname(vim.env.PLAIT) .. ":" .. vim.env.PATH
local root = vim.fn.tempname() .. " 游戏"

local function write(name, text)
  local path = root .. "/" .. name
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  vim.fn.writefile(vim.split(text, "\n"), path, "b")
end

local function await(what, condition)
  assert(vim.wait(PATIENCE_MS, condition, 5), "this never happened: " .. what)
end

local function same(found, expected)
  assert(vim.deep_equal(found, expected), vim.inspect({ found = found, expected = expected }))
end

local function lines_of(name)
  return vim.api.nvim_buf_get_lines(vim.fn.bufadd(root .. "/" .. name), 0, -1, true)
end

local function open(name)
  vim.cmd.edit(vim.fn.fnameescape(root .. "/" .. name))
  await("the server attaches", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 1
  end)
  return vim.lsp.get_clients({ bufnr = 0 })[1]
end

-- Puts the cursor just after the first place that has this text.
local function go_after(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text .. "\\zs", "c") > 0, text)
end

local function ask(method, more_params)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  params = vim.tbl_extend("force", params, more_params or {})
  local response = assert(client:request_sync(method, params, PATIENCE_MS, 0))
  assert(not response.err, vim.inspect(response.err))
  return response.result
end

local function field_of_each(items, field)
  return vim.tbl_map(function(item)
    return item[field]
  end, items)
end

-- Waits until the problems of the current buffer underline just these texts.
local function await_underlined(expected)
  await("the underlines are " .. vim.inspect(expected), function()
    local underlined = vim.tbl_map(function(it)
      return vim.api.nvim_buf_get_text(0, it.lnum, it.col, it.end_lnum, it.end_col, {})[1]
    end, vim.diagnostic.get(0))
    return vim.deep_equal(underlined, expected)
  end)
end

local ENGINE = [[
plait declarations 1
component Body(vec2 Position, f32 Mass)
function Game.Add(int a, int b = 1) -> int
doc Game.Add "Adds two numbers."
]]

write("plait.json", "{}")
write("game.api", ENGINE)
write("lib/ledger.snk", "\u{feff}// Earns some 金币.\r\nfunc earn(coins) { return coins; }\r\n")
write("Smith.snk", 'import "lib/ledger" as ledger;\nvar paid = ledger.earn(2);\n')
write(
  "Shop.snk",
  [[
import "lib/ledger";

func OnCreate() {
    var body = get_component(self, "Body");
    print("你好🐍", earn(Game.Add(1, 2)), body.Mass, 价格);
}
]]
)

local exit_code
vim.lsp.config("plait", {
  on_exit = function(code)
    exit_code = code
  end,
})

local client = open("Shop.snk")
await_underlined({ "价格" })

-- Typing, which Neovim sends as changes of ranges.
go_after("body.Mass, ")
vim.cmd('normal! cw"🐍" $ 金币')
await_underlined({ "金币" })
go_after("$ ")
vim.cmd("normal! cwbody.Position")
await_underlined({})

go_after("body.")
same(field_of_each(ask("textDocument/completion"), "label"), { "Position", "Mass" })

go_after("Game.A")
local hover = vim.lsp.util.convert_input_to_markdown_lines(ask("textDocument/hover").contents)
same(hover, { "```snake", "Game.Add(int a, int b = 1) -> int", "```", "", "Adds two numbers." })

go_after("Add(1, ")
local help = ask("textDocument/signatureHelp")
local shown, marked = vim.lsp.util.convert_signature_help_to_markdown_lines(help, "snake")
same(shown[marked[1] + 1]:sub(marked[2] + 1, marked[4]), "int b = 1")

go_after('", ea')
local references = ask("textDocument/references", { context = { includeDeclaration = true } })
same(#references, 3)
same(field_of_each(ask("textDocument/documentSymbol"), "name"), { "OnCreate" })
same(field_of_each(ask("workspace/symbol", { query = "pai" }), "name"), { "paid" })

vim.lsp.buf.definition()
await("the definition is shown", function()
  return vim.endswith(vim.api.nvim_buf_get_name(0), "lib/ledger.snk")
end)
same(vim.api.nvim_win_get_cursor(0), { 2, 5 })

open("Shop.snk")
go_after('", ea')
vim.lsp.buf.rename("赚")
await("the rename is applied", function()
  return vim.api.nvim_get_current_line():find('"你好🐍", 赚(Game', 1, true) ~= nil
end)
same(lines_of("Smith.snk")[2], "var paid = ledger.赚(2);")
same(lines_of("lib/ledger.snk")[2], "func 赚(coins) { return coins; }")

-- An edit of a module that is not saved shows in the files that import it.
open("lib/ledger.snk")
go_after("(coins")
vim.cmd("normal! i, _tax")
open("Smith.snk")
await_underlined({ "ledger.赚(2)" })
go_after("(2")
vim.cmd("normal! i, Game.Pay()")
await_underlined({ "Game.Pay" })

-- The engine writes its declarations again.
write("game.api", ENGINE .. "function Game.Pay() -> int\n")
await_underlined({})

vim.api.nvim_buf_set_lines(0, 1, 2, true, { "var paid=ledger.赚( 2,Game.Pay() ) ; // 🐍" })
vim.lsp.buf.format({ timeout_ms = PATIENCE_MS })
same(lines_of("Smith.snk")[2], "var paid = ledger.赚(2, Game.Pay()); // 🐍")

client:stop()
await("the server ends", function()
  return exit_code ~= nil
end)
same(exit_code, 0)
