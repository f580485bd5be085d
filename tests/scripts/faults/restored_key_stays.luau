-- Objects move between two sets while the heap is being marked, and none is lost.
local size = 100
local world = { a = {}, b = {} }
do
	local list
	for _ = 1, 100000 do list = { next = list } end
	world = { a = world.a, list = list, b = world.b }
end
for i = 1, size do world.a[{ id = i }] = true end

local function move(from, to)
	local moved = 0
	for object in from do
		from[object], to[object] = nil, true
		moved += 1
	end
	return moved
end
local aging = {}
for round = 1, 1500 do
	local moved = if round % 2 == 1 then move(world.a, world.b) else move(world.b, world.a)
	assert(moved == size, round)
	for i = 1, 1000 do aging[(round * 1000 + i) % 50000 + 1] = { i, i, i } end
end
print("OK")
