-- An object that is never allocated keeps what it holds, and is garbage for a loop that waits.
local weak = setmetatable({}, { __mode = "v" })
local function fill() local object = {} weak[1] = object return object end
local function holds()
	local box = { fill() }
	collectgarbage("collect")
	return weak[1] ~= nil
end
for call = 1, 500 do assert(holds(), call) end

local function becomesWeak()
	local meta = {}
	local cache = setmetatable({}, meta)
	cache.value = {}
	meta.__mode = "v"
	collectgarbage("collect")
	return cache.value == nil
end
for call = 1, 500 do assert(becomesWeak(), call) end

holds()
local sum = 0
while weak[1] do
	local pair = { 1, 2 }
	sum += pair[1]
	assert(sum < 1e7)
end
print("OK")
