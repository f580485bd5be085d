-- flags: --max-memory=16M
-- Each needs far less than the limit once old garbage has gone, even after it has run a script.
local big = string.rep("x", 1.5e6)
local shown = setmetatable({}, { __tostring = function() return big end })
for index, make in {
	function() return string.gsub("ab", ".", function() return big end) end,
	function() return string.gsub("ab", ".", big) end,
	function() return string.match(big, "x(.*)") end,
	function() return big:gmatch("x(.*)")() end,
	function() return string.format("%*%*", shown, shown) end,
	function() return select(2, pcall(function() error(big) end)) end,
	function() return os.date(big) end,
} do
	collectgarbage("collect")
	local garbage = buffer.create(13e6)
	collectgarbage("collect")
	garbage = nil
	assert(#make() >= #big - 1, index)
end
local _, message = pcall(string.gsub, ("a"):rep(1000), ".", big)
assert(message == "not enough memory", message)

-- The set of short strings gives back the room that it took.
pcall(function()
	local names = {}
	for i = 1, math.huge do names[i] = "s" .. i end
end)
big = nil
buffer.create(12e6)
print("OK")
