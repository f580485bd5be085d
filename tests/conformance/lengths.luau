-- Prints `#t` after each of many random histories of a short list, for comparing two engines. In the
-- family `filled` the list is filled in order with some nils, and in `mixed` anything may happen.
local state = 1
local function random(count)
	state = state * 48271 % 2147483647
	return state // 64 % count + 1
end
local function item(nilOneIn) return if random(nilOneIn) == 1 then nil else true end

local constructors, listed = {}, ""
for count = 0, 9 do
	constructors[count] = assert(loadstring(`local v = ... return \{ {listed} }`))
	listed ..= `v[{count + 1}], `
end
local starts = {
	function() return {} end,
	function(items, count) return constructors[count](items) end,
	function(items, count) return { unpack(items, 1, count) } end,
	function(items, count) return table.pack(unpack(items, 1, count)) end,
	function(_, count) return table.create(count) end,
	function(_, count) return table.create(count, true) end,
}
local function start()
	local items, count = {}, random(10) - 1
	for index = 1, count do items[index] = item(4) end
	local kind = random(#starts)
	return starts[kind](items, count), if kind == 1 or kind == 5 then 0 else count
end

local function store(t) t[random(12)] = item(3) end
local operations = {
	store, store, store, store,
	function(t) table.insert(t, true) end,
	function(t) table.insert(t, random(12), true) end,
	function(t) table.remove(t) end,
	function(t) table.remove(t, random(12)) end,
	table.clone,
}

for _ = 1, 20000 do
	local t, count = start()
	local first = if random(2) == 1 then 1 else count + 1
	for key = first, math.min(first + random(9) - 1, 12) do t[key] = item(4) end
	print("filled", #t)

	t = start()
	for _ = 1, random(9) do t = operations[random(#operations)](t) or t end
	print("mixed", #t)
end
