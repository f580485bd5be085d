-- Each loop gets hot on one assumption, which then breaks in the middle of inlined code.
local Point = {}
Point.__index = Point

function Point.new(x, y)
	return setmetatable({ x = x, y = y }, Point)
end

function Point:plus(other)
	return Point.new(self.x + other.x, self.y + other.y)
end

-- A removed object is made real, and stays one object.
local kept
local function walk(steps, odd)
	local total = 0
	for index = 1, steps do
		local point = Point.new(index, 1)
		local alias = point
		local moved = point:plus(Point.new(if index == odd then "2" else 2, 0))
		if index == odd then
			kept = { point, alias, moved }
		end
		total += moved.x
	end
	return total
end
assert(walk(3000, 2900) == 4501500 + 6000)
assert(kept[1] == kept[2] and kept[3].x == 2902 and getmetatable(kept[3]) == Point)

-- A method is replaced while code that has inlined it is on the stack.
local function replaceAt(index)
	if index == 2000 then
		Point.plus = function()
			return Point.new(0, 0)
		end
	end
end
local reached = 0
for index = 1, 3000 do
	replaceAt(index)
	reached += Point.new(1, 0):plus(Point.new(1, 0)).x
end
assert(reached == 2 * 1999)

-- The same for a suspended coroutine, whose class gains a method that hides an inherited one.
local Base = { value = function() return 1 end }
local Derived = setmetatable({}, { __index = Base })
local object = setmetatable({}, { __index = Derived })
local producer = coroutine.wrap(function()
	while true do
		coroutine.yield(object:value())
	end
end)
for _ = 1, 2000 do
	assert(producer() == 1)
end
Derived.value = function() return 2 end
assert(producer() == 2)

-- Whole numbers leave their range exactly.
local function grow(steps, factor)
	local value = 1
	for _ = 1, steps do
		value = value * factor % 2 ^ 60 + 1
	end
	return value
end
for _ = 1, 10 do
	assert(grow(500, 1) == 501)
end
assert(grow(52, 2) == 2 ^ 53 - 1 and grow(53, 2) == 2 ^ 54)
local zeros = 0
for index = -2000, 2000 do
	if 1 / (index * 0) < 0 then
		zeros += 1
	end
end
assert(zeros == 2000)

-- A variable that enters its loop as nil and comes round as a number.
local function lastOf(first, last, step)
	local final = nil
	for position = first, last, step do
		final = position
	end
	return final
end
for _ = 1, 500 do
	assert(lastOf(1, 2, 0.25) == 2 and lastOf(1, 0, 1) == nil)
end

-- A traceback from inlined calls has each of them.
local function inner(fails)
	return if fails then debug.traceback() else ""
end
local function outer(fails)
	return #inner(fails) > 0 and inner(fails)
end
local trace
for index = 1, 3000 do
	trace = outer(index == 3000)
end
assert(string.find(trace, "function inner\n.*function outer\n"))

-- An exit builds a table in a layout that no real table has kept alive.
local function fill(from, to)
	for turn = from, to do
		local bag = {}
		bag.onlyHere = turn
		bag.norHere = math.clamp(turn, -5, 50)
		if turn % 707 == 0 then
			collectgarbage()
		end
	end
end
for from = 1, 9000, 10 do
	assert(pcall(fill, from, from + 9))
end

-- A variable that may enter its loop as a number, and comes round as something else.
local function flagAfter(start, turns)
	local flag = -start
	for _ = 1, turns do
		flag = false
	end
	return flag
end
for _ = 1, 500 do
	assert(flagAfter(2, 0) == -2 and flagAfter(2, 3) == false)
end

-- A vector or an integer that has no box yet meets numbers where paths join.
local function lastPicked(picksVector, picksInteger)
	local picked = 1.25
	for turn = 1, 3 do
		if turn == 2 then
			picked = if picksVector then vector.create(turn, 2, 3) elseif picksInteger then integer.add(1i, 2i) else 3
		end
	end
	return picked
end
for _ = 1, 500 do
	assert(lastPicked(true) == vector.create(2, 2, 3))
	assert(lastPicked(false, true) == 3i and lastPicked() == 3)
end
