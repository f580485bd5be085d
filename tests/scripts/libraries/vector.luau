-- The vector library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local v = vector.create
expect(v(1, 2), v(1, 2, 3, 4), v("1", 2, 3), v(0.1, 0).x)(
    v(1, 2, 0), v(1, 2, 3), v(1, 2, 3), 0.10000000149011612
)
refuse(v, 1)("missing argument #2 to 'create' (number expected)")
refuse(v, 1, 2, nil)("invalid argument #3 to 'create' (number expected, got nil)")
expect(vector.dot(v(1, 2, 4), v(5, 6, 7)), vector.cross(v(1, 0, 0), v(0, 1, 0)))(45, v(0, 0, 1))
expect(
    vector.magnitude(v(1, 2, 2)), vector.normalize(v(0, -4, 0)), vector.normalize(vector.zero).x
)(3, v(0, -1, 0), 0 / 0)
refuse(vector.dot, vector.one, 2)("invalid argument #2 to 'dot' (vector expected, got number)")

-- Each step rounds to single precision, and sums go from x to z.
expect(vector.dot(v(1e8, 1, -1e8), vector.one), vector.magnitude(v(1e20, 0, 0)))(0, math.huge)
expect(vector.magnitude(v(0.1, 0.2, 0.3)), vector.normalize(v(0.1, 0.2, 0.3)).z)(
    0.37416577339172363, 0.8017836809158325
)

local mixed = v(-1.5, 0, 2.5)
expect(vector.floor(mixed), vector.ceil(mixed))(v(-2, 0, 2), v(-1, 0, 3))
expect(vector.abs(mixed), vector.sign(mixed))(v(1.5, 0, 2.5), v(-1, 0, 1))
expect(vector.min(mixed, vector.one, v(0, -1, 9)), vector.max(mixed, vector.one))(
    v(-1.5, -1, 1), v(1, 1, 2.5)
)
expect(vector.clamp(mixed, vector.zero, vector.one))(v(0, 0, 1))
refuse(vector.max)("missing argument #1 to 'max' (vector expected)")
refuse(vector.clamp, mixed, v(0, 1, 0), vector.zero)(
    "invalid argument #3 to 'clamp' (max.y must be greater than or equal to min.y)"
)
expect(vector.lerp(vector.zero, mixed, 0.5), vector.lerp(v(math.huge, 0), mixed, 1))(
    v(-0.75, 0, 1.25), v(-1.5, 0, 2.5)
)
expect(
    vector.angle(v(1, 0), v(0, 2)) / math.pi, vector.angle(v(1, 0), v(0, 2), v(0, 0, -1)) / math.pi
)(0.5, -0.5)

local index = getmetatable(mixed).__index
expect(index(mixed, "x"), index(mixed, "Z"), table.isfrozen(getmetatable(mixed)))(-1.5, 2.5, true)
refuse(index, mixed, "u")("attempt to index vector with 'u'")
refuse(index, mixed, "xy")("attempt to index vector with 'xy'")

-- Floor division takes its quotients as doubles, in every tier.
local tenth = { 0.1 }
for _ = 1, 3000 do
	assert(vector.create(1, 2.5, -3) // tenth[1] == vector.create(9, 24, -30))
	assert(1 // vector.create(tenth[1], 2, -2, 2) == vector.create(9, 0, -1))
end
