-- Luacheck lints its own sources.
local luacheck = require("../libs/luacheck/_shim/luacheck")
local files = require("../libs/luacheck/_shim/files")
local names, sources = {}, {}
for name in files do table.insert(names, name) end
table.sort(names)
for i, name in names do sources[i] = files[name] end
local warnings, errors = 0, 0
for _, std in { "min", "lua51", "max" } do
	local report = luacheck.check_strings(sources, { std = std, max_line_length = 90 })
	warnings += report.warnings
	errors += report.errors + report.fatals
end
print("luacheck", #sources, warnings, errors)
