-- LuaMinify lays its own sources out afresh, and minifies the result.
local tool = require("../libs/LuaMinify/_shim/minify")
local files = require("../libs/LuaMinify/_shim/files")
math.randomseed(1) -- it picks the new names at random
local bytes = 0
for _ = 1, 4 do
	for _, name in { "ParseLua", "FormatMini", "FormatBeautiful", "FormatIdentity", "Scope", "Util" } do
		local _, tree = assert(tool.parse(files[`./{name}.lua`]))
		local _, again = assert(tool.parse(tool.beautify(tree)))
		bytes += #tool.minify(again)
	end
end
print("luaminify", bytes)
