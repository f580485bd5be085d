-- Metamethods count towards the limit on calls through C, whether they are inlined or not.
local meta, deepest = {}, 0
local function down(object, depth)
	deepest = depth
	return object + (depth + 1)
end
function meta.__add(object, depth) return (down(object, depth)) end
function meta.__index(object, depth)
	deepest = depth
	return object[depth + 1]
end
function meta.__lt(a, b)
	deepest += 1
	return not pcall(function() return a < b end)
end
local object = setmetatable({}, meta)

for _, start in { function() return object + 1 end, function() return object[1] end,
	function() return object < object end } do
	local first
	for _ = 1, 40 do
		deepest = 0
		pcall(start)
		first = first or deepest
		assert(deepest == first and first > 190 and first <= 200, deepest)
	end
end

-- Nothing stays counted after an error, or the thread could not yield.
local thread = coroutine.wrap(function()
	for _ = 1, 40 do
		assert(not pcall(down, object, 1))
		coroutine.yield(true)
	end
end)
for _ = 1, 40 do assert(thread()) end
print("OK")
