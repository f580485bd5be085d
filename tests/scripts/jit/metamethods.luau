-- Metamethods are inlined once hot. `disturb` makes a guard fail inside each of them, after which
-- the instruction that called it must still be finished as it would have been.
local disturb = 0
local Box = {}
local function box(value)
	return setmetatable({ value = value }, Box)
end
function Box.__add(a, b) return box(a.value + b.value + disturb) end
function Box.__lt(a, b) return a.value + disturb < b.value end
function Box.__le(a, b) return a.value + disturb <= b.value end
function Box.__eq(a, b) return a.value + disturb == b.value and "yes" or nil end
function Box.__len(a) return if a.value + disturb > 0 then a.value else "none" end
function Box.__call(a, b) return a.value + disturb + b end
function Box.__index(a, key) return #key + disturb end
function Box.__newindex(a, key, value) a.value = value + disturb end

local checks = {
	function(n) assert((box(n) + box(1)).value == n + 1) end,
	function(n) assert((box(n % 3) < box(1)) == (n % 3 < 1)) end,
	function(n) assert((not (box(n % 3) <= box(1))) == (n % 3 > 1)) end,
	function(n) assert((box(n % 2) == box(1)) == (n % 2 == 1)) end,
	function(n) assert((box(n % 2) ~= box(1)) == (n % 2 == 0)) end,
	function(n) assert(#box(n) == n) end,
	function(n) assert(box(n)(2) == n + 2) end,
	function(n) assert(box(n).four == 4 and box(n)[tostring(n % 10)] == 1) end,
	function(n)
		local target = box(0)
		target.other = n
		assert(target.value == n and rawget(target, "other") == nil)
		target[n] = -n
		assert(target.value == -n and rawget(target, n) == nil)
	end,
}

for _, check in checks do
	disturb = 0
	for n = 1, 1500 do
		check(n)
	end
	disturb = "0"
	for n = 1, 6 do
		check(n)
	end
end

disturb = 0
local function lengthOf(n)
	return #box(n)
end
for n = 1, 1500 do
	assert(lengthOf(n) == n)
end
local ok, message = pcall(lengthOf, 0)
assert(not ok and string.find(message, "'__len' must return a number", 1, true))

-- Tables with different metatables share no comparison.
local function isLess(a, b)
	return a < b
end
for n = 1, 1500 do
	assert(isLess(box(0), box(n)))
end
assert(not pcall(isLess, box(0), setmetatable({ value = 1 }, { __lt = function() return true end })))
