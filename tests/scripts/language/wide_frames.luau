-- Functions with more than 255 registers, as deeply nested calls need.
local function nested(open, depth, middle, close)
	return loadstring("local f, x = ... return " .. open:rep(depth) .. middle .. close:rep(depth))
end

local function step(n)
	return n + 1
end
local calls = nested("f(", 254, "x", ")")
local builtins = nested("math.max(x, ", 80, "f(x)", ")")
local captures = nested("f(", 200, "(function() return x end)()", ")")
local tree = nested("f('Frame', { size = x }, { child = ", 63, "nil", " })")

local function element(_, props, children)
	return props.size + (children.child or 0)
end
local function yielding(n)
	return coroutine.yield(n) + 1
end

for round = 1, 30 do
	local x = if round < 25 then round else round + 0.5
	assert(calls(step, x) == x + 254)
	assert(builtins(step, x) == x + 1)
	assert(captures(step, x) == x + 200)
	assert(tree(element, x) == 63 * x)
end

local thread = coroutine.wrap(calls)
local value = thread(yielding, 0)
for _ = 1, 254 do
	value = thread(value)
end
assert(value == 254)

local targets = {}
for index = 1, 255 do
	targets[index] = `t.k{index}`
end
local filled = loadstring(`local t = \{} {table.concat(targets, ", ")} = 1, 2 return t`)()
assert(filled.k2 == 2 and filled.k255 == nil)
