-- The integer library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local lowest, highest = integer.minsigned, integer.maxsigned
expect(integer.create(-3), integer.create(2.5), integer.create(2 ^ 63), integer.create(0 / 0))(
    -3i, nil, nil, nil
)
expect(integer.create(-2 ^ 63) == lowest, integer.tonumber(highest) == 2 ^ 63)(true, true)
expect(integer.fromstring(" -12 "), integer.fromstring("0x1F"), integer.fromstring("zz", 36))(
    -12i, 31i, 1295i
)
expect(integer.fromstring(""), integer.fromstring("1.0"), integer.fromstring("0x"))(nil, nil, nil)
expect(
    integer.fromstring("99999999999999999999") == highest, integer.fromstring(("f"):rep(16), 16)
)(true, -1i)
refuse(integer.fromstring, "1", 1)("invalid argument #2 to 'fromstring' (base out of range)")

-- Values on both sides of 48 bits are kept differently, and must not seem so.
local wide = integer.lshift(1i, 47i)
expect(integer.add(integer.sub(wide, 1i), 1i) == wide, integer.neg(integer.neg(wide)) == wide)(
    true, true
)
expect(({ [wide] = "found" })[integer.mul(integer.div(wide, 2i), 2i)])("found")
expect(integer.add(highest, 1i) == lowest, integer.neg(lowest) == lowest, integer.mul(highest, 2i))(
    true, true, -2i
)
refuse(integer.add, 1, 1i)("invalid argument #1 to 'add' (integer expected, got number)")
refuse(integer.add, 1i)("missing argument #2 to 'add' (integer expected)")

expect(integer.div(-7i, 2i), integer.rem(-7i, 2i), integer.idiv(-7i, 2i), integer.mod(-7i, 2i))(
    -3i, -1i, -4i, 1i
)
expect(integer.div(7i, -2i), integer.rem(7i, -2i), integer.idiv(7i, -2i), integer.mod(7i, -2i))(
    -3i, 1i, -4i, -1i
)
expect(integer.idiv(-8i, 2i), integer.udiv(-1i, 2i) == highest, integer.urem(-1i, 10i))(
    -4i, true, 5i
)
expect(integer.rem(lowest, -1i), integer.mod(lowest, -1i))(0i, 0i)
refuse(integer.div, lowest, -1i)("integer overflow")
refuse(integer.idiv, lowest, -1i)("integer overflow")
for _, name in { "div", "rem", "idiv", "mod", "udiv", "urem" } do
    refuse(integer[name], 1i, 0i)("division by zero")
end

expect(integer.min(3i, -1i, 2i), integer.max(3i, -1i, 4i), integer.clamp(9i, 1i, 5i))(-1i, 4i, 5i)
refuse(integer.min)("missing argument #1 to 'min' (integer expected)")
refuse(integer.clamp, 1i, 2i, 1i)(
    "invalid argument #3 to 'clamp' (max must be greater than or equal to min)"
)
expect(integer.lt(-1i, 1i), integer.le(1i, 1i), integer.gt(-1i, 1i), integer.ge(1i, 2i))(
    true, true, false, false
)
expect(integer.ult(-1i, 1i), integer.ule(1i, 1i), integer.ugt(-1i, 1i), integer.uge(1i, -2i))(
    false, true, true, false
)

expect(
    integer.band(), integer.bor(), integer.bxor(7i, 1i, 8i), integer.btest(1i, 2i), integer.bnot(0i)
)(-1i, 0i, 14i, false, -1i)
expect(integer.lshift(1i, 63i) == lowest, integer.lshift(1i, 64i), integer.lshift(8i, -2i))(
    true, 0i, 2i
)
expect(integer.rshift(-1i, 63i), integer.rshift(1i, lowest), integer.rshift(1i, -4i))(1i, 0i, 16i)
expect(integer.arshift(-8i, 1i), integer.arshift(-8i, highest), integer.arshift(-1i, -3i))(
    -4i, -1i, -8i
)
expect(integer.lrotate(lowest, 1i), integer.rrotate(4i, 65i), integer.lrotate(1i, lowest))(
    1i, 2i, 1i
)
expect(integer.countlz(0i), integer.countlz(1i), integer.countrz(lowest), integer.bswap(lowest))(
    64i, 63i, 63i, 128i
)
expect(integer.extract(-1i, 63i), integer.extract(-2i, 0i, 64i), integer.replace(-1i, 0i, 1i, 2i))(
    1i, -2i, -7i
)
refuse(integer.extract, 1i, -1i)("invalid argument #2 to 'extract' (field cannot be negative)")
refuse(integer.extract, 1i, 1i, 0i)("invalid argument #3 to 'extract' (width must be positive)")
refuse(integer.extract, 1i, 33i, 33i)("trying to access non-existent bits")
refuse(integer.replace, 1i, 1i, 60i, 5i)("trying to access non-existent bits")
