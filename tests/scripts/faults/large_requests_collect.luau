-- flags: --max-memory=48M
-- Each result fits only once the last one is collected, with no loop or Luau call between them.
local big = string.rep("a", 2 ^ 23)
for _, statement in { "_ = s .. s", "_ = `{s}{s}`", "_ = string.sub(s, 2)", "_ = s:rep(2)",
	"_ = table.create(2 ^ 21, 0)", "_ = buffer.fromstring(s)", "_ = table.concat({ s, s })" } do
	local run = loadstring("local s: string, _ = ... " .. string.rep(`{statement} _ = nil `, 8))
	for _ = 1, 2 do run(big) end
end

local function unwind(depth)
	if depth == 0 then return 0 end
	return unwind(depth - 1) + #big:upper()
end
assert(unwind(10) == 10 * #big)

-- An array doubles into the room that old garbage takes.
local garbage = string.rep("b", 24 * 2 ^ 20)
collectgarbage("collect")
garbage = nil
local list = {}
for i = 1, 2 ^ 21 do list[i] = i end
print("OK")
