-- flags: --max-memory=8M
-- A dead coroutine keeps its frame, so the collector must not see the register of a callee that
-- the interpreter never loaded.
local create = vector.create
local worker = coroutine.create(function(x)
	do
		local a, b, c, d, e, f, garbage = 1, 2, 3, 4, 5, 6, buffer.create(5e6)
	end
	coroutine.yield()
	local a, b, c, d, e, f = x + 1, x + 1, x + 1, x + 1, x + 1, x + 1
	local made = create(x, x, x)
	return made
end)
assert(coroutine.resume(worker, 1))
assert(not pcall(string.rep, "x", 1e8))

local kept, count = table.create(500000, false), 0
local function fill()
	while true do
		kept[count + 1] = vector.create(count, count, count)
		count += 1
	end
end
for _ = 1, 12 do
	pcall(fill)
end
local ok, result = coroutine.resume(worker)
table.clear(kept)
for _ = 1, 3 do
	assert(not pcall(string.rep, "x", 1e8))
end
assert(result == if ok then vector.one else "not enough memory")
