-- What LUA_VECTOR_SIZE changes.
local V = vector.create
local hasFour = pcall(function()
	return vector.zero.w
end)

local function expect(found, four, three)
	assert(tostring(found) == if hasFour then four else three, tostring(found))
end

local function check(a: vector, b: vector)
	expect(V(a.x, 2), "1, 2, 0, 0", "1, 2, 0")
	expect(V(a.x, 2, 3), "1, 2, 3, 0", "1, 2, 3")
	expect(V(a.x, 2, 3, 4), "1, 2, 3, 4", "1, 2, 3")
	expect(-a + b * 2 - vector.one, "-13, 9, 10, -21", "-13, 9, 10")
	expect(b // a, "-6, 3, 2, -2", "-6, 3, 2")
	expect(vector.dot(a, b), "-4.5", "27.5")
	expect(vector.cross(a, b), "-4, -23.5, 17, 0", "-4, -23.5, 17")
	expect(vector.magnitude(V(0, 0, 3, 4) * a.x), "5", "3")
	expect(vector.normalize(V(0, 0, 0.5, 0) * a), "0, 0, 1, 0", "0, 0, 1")
	expect(vector.sign(b), "-1, 1, 1, -1", "-1, 1, 1")
	expect(vector.floor(vector.abs(b)), "5, 6, 7, 8", "5, 6, 7")
	expect(vector.max(a, b, V(0, 0, 0, 9)), "1, 6, 7, 9", "1, 6, 7")
	expect(vector.lerp(a, b, 0.5), "-2.25, 4, 5, -2", "-2.25, 4, 5")
	-- The bounds of the fourth lane may be in any order, and angles take no notice of it.
	expect(vector.clamp(a, V(0, 0, 0, 7), V(1, 1, 1, 6)), "1, 1, 1, 6", "1, 1, 1")
	assert(vector.angle(a, b, V(0, 0, 1, math.huge)) == vector.angle(V(1, 2, 3), V(-5.5, 6, 7)))
	expect(a == V(1, 2, 3, 5), "false", "true")
	expect(({ [a] = true })[V(1, 2, 3, 5)], "nil", "true")
	if hasFour then
		assert(a.w == 4 and (a + a).W == 8 and a["w"] == 4)
	end
end

for _ = 1, 50 do
	check(V(1, 2, 3, 4), V(-5.5, 6, 7, -8))
end
