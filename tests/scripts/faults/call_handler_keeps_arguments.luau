-- A list that an inlined function passes on may reach beyond its frame.
local adder = setmetatable({}, { __call = function(_, a, b, c, d, e, f)
	return (a or 0) + (b or 0) + (c or 0) + (d or 0) + (e or 0) + (f or 0)
end })
local function pass(callee, ...)
	local result = callee(...)
	return result
end
local function run(i)
	local result = pass(adder, i, 2, 3, 4, 5, 6)
	return result
end
for i = 1, 5000 do assert(run(i) == i + 20, i) end
print("OK")
