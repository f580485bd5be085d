-- What a loop has inlined dies while that loop is still running, and its address fools no guard.
local weak = setmetatable({}, { __mode = "v" })
local current = {}
local function connect(round)
	local payload = { round }
	current.listener = loadstring("local payload = ... return function() return payload[1] end")(payload)
	local Class = { get = loadstring(`return {round}`) }
	Class.__index = Class
	current.object = setmetatable({}, Class)
	weak.payload, weak.listener, weak.class = payload, current.listener, Class
end
local function use(count)
	local sum = 0
	for _ = 1, count do sum += current.listener() + current.object:get() end
	return sum
end
for round = 1, 12 do
	connect(round)
	local sum = use(3000)
	for _ = 1, 3000 do sum += current.listener() + current.object:get() end
	assert(sum == 12000 * round)
	current.listener, current.object = nil, nil
	collectgarbage("collect")
	assert(next(weak) == nil, round)
end
print("OK")
