-- Dumb Lua Parser reads its own source and tests, and writes them back: as they are, and simplified.
local parser = require("../libs/DumbLuaParser/_shim/dumbParser")
local files = require("../libs/DumbLuaParser/_shim/files")
local nodes, bytes = 0, 0
for _, name in { "./dumbParser.lua", "./testsuite.lua" } do
	local text = files[name]
	for round = 1, 3 do
		local tree = assert(parser.parse(text, name))
		parser.updateReferences(tree)
		parser.traverseTree(tree, function() nodes += 1 end)
		if round == 2 then parser.simplify(tree) end
		text = assert(parser.toLua(tree, round ~= 3))
		bytes += #text
	end
end
print("dumbparser", nodes, bytes)
