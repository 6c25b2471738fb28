-- Headless Neovim as a client of `bundle lsp`, on the job of the `python` template. It prints what it saw.
local function see(what, holds)
  assert(vim.wait(60000, holds, 10), "gave up waiting for " .. what)
end

local function trial()
  local client = vim.lsp.start_client({ cmd = { "bundle", "lsp" }, root_dir = vim.fn.getcwd() })
  vim.lsp.buf_attach_client(0, client)
  see("the server", function() return vim.lsp.get_client_by_id(client) ~= nil end)

  local line = vim.fn.search("depends_on:") + 1
  vim.fn.setline(line, "            - task_key: ex")
  see("a diagnostic", function() return #vim.diagnostic.get(0, { lnum = line - 1 }) > 0 end)
  io.write("diagnostic: ", vim.diagnostic.get(0, { lnum = line - 1 })[1].message, "\n")

  local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = line - 1, character = #vim.fn.getline(line) } }
  local offered = vim.lsp.buf_request_sync(0, "textDocument/completion", place, 60000)[client].result
  vim.lsp.util.apply_text_edits({ offered[1].textEdit }, vim.api.nvim_get_current_buf(), "utf-16")
  io.write("completed: ", vim.trim(vim.fn.getline(line)), "\n")
  see("no diagnostics", function() return #vim.diagnostic.get(0) == 0 end)

  vim.fn.cursor(line, 26)
  vim.lsp.buf.definition()
  see("the jump", function() return vim.fn.line(".") ~= line end)
  io.write("jumped to: ", vim.fn.getline("."), "\n")
end

local is_good, problem = pcall(trial)
io.write(problem or "", "\n")
vim.cmd(is_good and "qall!" or "cquit!")
