-- A hot `pcall` is inlined with its function. Errors, yields and exits must not show it.
local function checked(value, limit)
	if value > limit then
		error("too big: " .. value, 0)
	end
	return value, value * 2
end

local function sumUpTo(count, limit)
	local total, failures, last = 0, 0, nil
	for index = 1, count do
		local box = { index = index }
		local ok, value, twice = pcall(checked, index, limit)
		if ok then
			total += value + twice
		else
			failures += 1
			last = value
			assert(twice == nil and box.index == index)
		end
	end
	return total, failures, last
end

for _ = 1, 20 do
	assert(sumUpTo(500, 500) == 3 * 125250)
end
local total, failures, last = sumUpTo(530, 500)
assert(total == 3 * 125250 and failures == 30 and last == "too big: 530")

-- An error of the VM itself, after the function has changed an object that was never allocated.
local function addTo(values)
	local errors = 0
	local sum = 0
	for _, value in values do
		local state = { steps = 0 }
		local ok, message = pcall(function()
			state.steps += 1
			sum += value.amount
			state.steps += 1
		end)
		assert(state.steps == (if ok then 2 else 1))
		if not ok then
			assert(string.find(message, "attempt to", 1, true))
			errors += 1
		end
	end
	return sum, errors
end

local values = table.create(3000, { amount = 1 })
assert(addTo(values) == 3000)
values[2000], values[2500] = true, { amount = {} }
local sum, errors = addTo(values)
assert(sum == 2998 and errors == 2)

-- The innermost of two catches, and the error of a deep real call reaches it.
local function descend(depth, fails)
	if depth == 0 then
		assert(not fails, "bottom")
		return 0
	end
	return descend(depth - 1, fails) + 1
end

local function nested(fails)
	return pcall(function()
		local ok, result = pcall(function()
			return (descend(12, fails))
		end)
		return ok, result
	end)
end

for round = 1, 3000 do
	local fails = round % 1000 == 0
	local outer, inner, result = nested(fails)
	assert(outer and inner ~= fails)
	assert(if fails then string.find(result, "bottom$") else result == 12)
end

-- No catch may leave the count of calls changed.
local function deepest(depth)
	local ok, reached = pcall(deepest, depth + 1)
	return if ok then reached else depth
end
local before = deepest(0)
for _ = 1, 50 do
	nested(true)
end
assert(deepest(0) == before)

-- The frame of `pcall` is on the stack, and a yield crosses it.
local function callerName()
	return (debug.info(2, "n"))
end
local worker = coroutine.wrap(function()
	for index = 1, 3000 do
		assert(select(2, pcall(callerName)) == "pcall")
		local ok, answer = pcall(function()
			return assert(coroutine.yield(index), "refused") + 0
		end)
		assert(if index == 2900 then not ok else answer == index)
	end
	return "done"
end)
local step = worker()
while step ~= "done" do
	step = worker(step ~= 2900 and step)
end

-- The function need not be known.
local handlers = { callerName, tostring, math.sqrt, checked }
for index = 1, 3000 do
	local ok, first, second = pcall(handlers[index % 4 + 1], index, 2950)
	local expected = { "pcall", tostring(index), math.sqrt(index), index }
	if index % 4 == 3 and index > 2950 then
		assert(not ok and first == "too big: " .. index and second == nil)
	else
		assert(ok and first == expected[index % 4 + 1])
		assert(second == (if index % 4 == 3 then 2 * index else nil))
	end
end
assert(deepest(0) == before)
