-- `select` on `...`, both in a function of its own and in one that is inlined.
local function sum(...)
	local total = 0
	for index = 1, select("#", ...) do
		total += select(index, ...) or 100
	end
	return total
end

local function pick(index, ...)
	return (select(index, ...))
end

local function rest(...)
	return select(2, ...)
end

local many = table.create(40, 2)
for round = 1, 2000 do
	assert(sum() == 0 and sum(1, nil, round) == 101 + round)
	assert(sum(table.unpack(many)) == 80)
	assert(pick(round % 4 + 1, "a", "b", "c") == ({ "a", "b", "c" })[round % 4 + 1])
	assert(pick(round % 50 + 1, table.unpack(many)) == (if round % 50 < 40 then 2 else nil))
	assert(select("#", rest(1, 2, nil)) == 2 and select("#", rest()) == 0)
end

for _ = 1, 20 do
	assert(pick(-1, "a", "b") == "b" and pick("2", "a", "b") == "b" and pick(1.5, "a") == "a")
	assert(pick("#", "a", "b") == 2)
	assert(not pcall(pick, 0, "a") and not pcall(pick, -2, "a") and not pcall(pick, {}, "a"))
end
