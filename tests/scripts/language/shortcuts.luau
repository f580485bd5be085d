-- The interpreter's shortcuts give way to the plain instruction wherever their case does not hold.

local function fails(expected, f, ...)
	local ok, message = pcall(f, ...)
	assert(not ok and message:find(expected, 1, true), message)
end

-- A builtin, reached as an import, an upvalue and a local.
local band = bit32.band
local function masks(x)
	local own = bit32.band
	return bit32.band(x, 12), band(x, 12), own(x, 12), (bit32.band(if x then x else 1, if x then 12 else 3))
end
for _, x in { 7, "7", 7.9, 7 } do
	local a, b, c, d = masks(x)
	assert(a == 4 and b == 4 and c == 4 and d == 4)
end
fails("invalid argument #1 to 'band'", masks, {})

local function byteOf(text, index)
	local byte = string.byte(text, index)
	return byte
end
assert(byteOf("a", 1) == 97 and byteOf("a", 2) == nil)

local function floorOf(x)
	return (math.floor(x))
end
assert(floorOf(1.5) == 1 and floorOf(2.5) == 2)
local globals = getfenv(floorOf)
setfenv(floorOf, { math = { floor = coroutine.yield } })
local resume = coroutine.wrap(floorOf)
assert(resume(1.5) == 1.5 and resume("other") == "other")
setfenv(floorOf, {})
fails("attempt to index nil with 'floor'", floorOf, 1)
setfenv(floorOf, globals)
assert(floorOf(-1.5) == -2)

-- A builtin that has no shortcut is found before its arguments run.
local function replacing()
	getfenv().table = { create = error }
	return 2
end
local library = table
assert(#table.create((replacing()), 0) == 2)
getfenv().table = library

-- One instruction meets vectors, then other things, then vectors again.
local v = vector.create(1, 2, 4)
local answers = setmetatable({}, {
	__mul = function() return "product" end,
	__div = function() return "quotient" end,
	__index = function(_, key) return key end,
})
local function times(a, b) return a * b end
local function half(a) return a / 2 end
local function lane(a) return a.Y end
for _ = 1, 3 do
	assert(times(v, v) == vector.create(1, 4, 16) and times(answers, v) == "product")
	assert(times(v, 2) == vector.create(2, 4, 8) and times(3, 2) == 6)
	assert(times(2, v) == vector.create(2, 4, 8) and times("2", v) == vector.create(2, 4, 8))
	fails("attempt to perform arithmetic (mul) on vector and nil", times, v, nil)
	assert(half(v) == vector.create(0.5, 1, 2) and half(answers) == "quotient" and half(3) == 1.5)
	assert(lane(v) == 2 and lane(answers) == "Y" and lane({ Y = 5 }) == 5)
end

-- One result, for callers that want none, one, two and all.
local function one() return 1 end
one()
local first, second = one()
assert(one() == 1 and first == 1 and second == nil and select("#", one()) == 1)
