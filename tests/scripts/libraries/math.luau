-- The math library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

expect(math.floor(-0.5), math.ceil(-0.5), math.abs(-0), math.sqrt(2), math.floor("2.5"))(
    -1, -0, 0, 1.4142135623730951, 2
)
expect(math.round(0.5), math.round(-2.5), math.round(0.49999999999999994), math.round(-0.3))(
    1, -3, 0, -0
)
expect(math.sign(-3), math.sign(-0), math.sign(0 / 0), math.sign(math.huge))(-1, 0, 0, 1)
expect(
    math.min(3, 1, 2), math.max(3, 1, 4), math.min(0 / 0, 1), math.min(1, 0 / 0), math.max(0, -0)
)(1, 4, 0 / 0, 1, 0)
expect(math.clamp(5, 1, 3), math.clamp(-5, 1, 3), math.clamp(2, 1, 3), math.clamp(0 / 0, 1, 3))(
    3, 1, 2, 0 / 0
)
expect(
    math.fmod(7, -3), math.fmod(-7, 3), math.fmod(-4, 2), math.fmod(1, 0), math.fmod(1, math.huge)
)(1, -1, -0, 0 / 0, 1)
expect(math.fmod(-0, 3), math.fmod(2 ^ 62, 7), math.fmod(-2 ^ 63, 3), math.fmod(1e30, 7))(
    -0, 4, -2, 5
)
expect(math.fmod(5.5, 2), math.fmod(5, 1.5), math.fmod(5, 2 ^ 63))(1.5, 0.5, 5)
expect(math.modf(-3.25))(-3, -0.25)
expect(math.modf(math.huge))(math.huge, 0)
expect(math.frexp(48))(0.75, 6)
expect(math.ldexp(0.75, 6), math.ldexp(1, -1075), math.pow(2, 10), math.pow(-math.huge, 0.5))(
    48, 0, 1024, math.huge
)
expect(math.log(1), math.log(8, 2), math.log(1000, 10), math.log(9, 3), math.log(0), math.log(-1))(
    0, 3, 3, 2, -math.huge, 0 / 0
)
expect(math.log10(1e15), math.exp(0), math.deg(math.pi), math.rad(180) == math.pi)(15, 1, 180, true)
expect(math.sin(0), math.cos(0), math.tan(-0), math.sinh(0), math.cosh(0), math.tanh(math.huge))(
    0, 1, -0, 0, 1, 1
)
expect(math.asin(1) * 2 == math.pi, math.acos(2), math.atan(0), math.atan2(0, -1) == math.pi)(
    true, 0 / 0, 0, true
)
expect(math.lerp(1, 5, 0.5), math.lerp(math.huge, 5, 1), math.map(2.5, 1, 4, 0, 2))(3, 5, 1)
expect(math.isnan(math.nan), math.isinf(-math.huge), math.isfinite(1), math.isfinite(0 / 0))(
    true, true, true, false
)
expect(math.tau / math.pi, math.e, math.phi, math.sqrt2)(
    2, 2.718281828459045, 1.618033988749895, 1.4142135623730951
)
refuse(math.abs)("missing argument #1 to 'abs' (number expected)")
refuse(math.abs, 1i)("invalid argument #1 to 'abs' (number expected, got integer)")
refuse(math.atan2, 1, {})("invalid argument #2 to 'atan2' (number expected, got table)")
refuse(math.min)("missing argument #1 to 'min' (number expected)")
refuse(math.max, 1, 2, "x")("invalid argument #3 to 'max' (number expected, got string)")
refuse(math.clamp, 1, 2, 1)(
    "invalid argument #3 to 'clamp' (max must be greater than or equal to min)"
)
refuse(math.clamp, 1, 0 / 0, 1)(
    "invalid argument #3 to 'clamp' (max must be greater than or equal to min)"
)

-- Scripts rely on these two giving the same values everywhere.
expect(math.noise(3), math.noise(0.25), math.noise(0.25, 0.5), math.noise(0.25, nil, 0.5))(
    0, 0.146484375, -0.103515625, 0.31884765625
)
expect(math.noise(12.34, -56.78, 901.23), math.noise(-0.1, 300.7, 0.9))(
    0.07486172020435333, 0.0380561463534832
)
expect(math.noise(256.25, 0.5, 0.5) == math.noise(0.25, 0.5, 0.5), math.noise(math.huge))(
    true, 0 / 0
)
math.randomseed(42)
expect(math.random(), math.random(1000), math.random(-5, 5), math.random(0, 2 ^ 31 - 1))(
    0.22072993115387124, 44, 5, 1157569660
)
math.randomseed(-7)
expect(math.random(1e6), math.random(3, 3))(955690, 3)
local seen = {}
for _ = 1, 1000 do
    seen[math.random(-1, 2)] = true
end
expect(seen)({ true, true, [-1] = true, [0] = true })
refuse(math.random, 0)("invalid argument #1 to 'random' (interval is empty)")
refuse(math.random, 2, 1)("invalid argument #2 to 'random' (interval is empty)")
refuse(math.random, -2 ^ 31, 2 ^ 31 - 1)("invalid argument #2 to 'random' (interval is too large)")
refuse(math.random, 1, 2, 3)("wrong number of arguments")

-- `lerp` is exact at both ends in line too, and converts or refuses other types.
for _ = 1, 1000 do
    for _, case in { { 1e300, 0.1, 1, 0.1 }, { 0.1, 1e300, 0, 0.1 }, { 2, 4, -1, 0 }, { 0 / 0, 3, 1, 3 } } do
        assert(math.lerp(case[1], case[2], case[3]) == case[4])
    end
end
expect(math.lerp("1", 5, "0.25"))(2)
refuse(math.lerp, 1, 2)("missing argument #3 to 'lerp' (number expected)")
