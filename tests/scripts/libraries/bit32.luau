-- The bit32 library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

expect(bit32.band(), bit32.bor(), bit32.bxor(), bit32.btest())(4294967295, 0, 0, true)
expect(
    bit32.band(12, 10, 9), bit32.bor(1, 2, 8), bit32.bxor(7, 1, 8), bit32.btest(1, 2), bit32.bnot(0)
)(8, 11, 14, false, 4294967295)
expect(bit32.bor(-1), bit32.bor(2 ^ 32 + 5), bit32.bor(-1.5), bit32.bor(2.9), bit32.bor("3"))(
    4294967295, 5, 4294967295, 2, 3
)
expect(bit32.lshift(1, 31), bit32.lshift(1, 32), bit32.lshift(8, -2), bit32.lshift(-1, -32))(
    2147483648, 0, 2, 0
)
expect(bit32.rshift(-1, 31), bit32.rshift(-1, 32), bit32.rshift(1, -4), bit32.rshift(1, -2 ^ 31))(
    1, 0, 16, 0
)
expect(bit32.arshift(-8, 1), bit32.arshift(-1, 40), bit32.arshift(8, 40), bit32.arshift(-1, -1))(
    4294967292, 4294967295, 0, 4294967294
)
expect(
    bit32.lrotate(0x80000001, 1), bit32.lrotate(1, -1), bit32.rrotate(1, 33), bit32.rrotate(5, 0)
)(3, 2147483648, 2147483648, 5)
expect(bit32.countlz(0), bit32.countlz(1), bit32.countrz(0), bit32.countrz(2 ^ 31))(32, 31, 32, 31)
expect(bit32.byteswap(0x11223344))(0x44332211)
expect(bit32.extract(0xF0, 4), bit32.extract(0xF0, 2, 4), bit32.extract(-1, 0, 32))(
    1, 12, 4294967295
)
expect(bit32.replace(0, 1, 31), bit32.replace(0xFF, 0x10, 0, 4), bit32.replace(1, 7, 0, 32))(
    2147483648, 240, 7
)
refuse(bit32.band, 1, {})("invalid argument #2 to 'band' (number expected, got table)")
refuse(bit32.lshift, 1)("missing argument #2 to 'lshift' (number expected)")
refuse(bit32.extract, 1, -1)("invalid argument #2 to 'extract' (field cannot be negative)")
refuse(bit32.extract, 1, 0, 0)("invalid argument #3 to 'extract' (width must be positive)")
refuse(bit32.extract, 1, 31, 2)("trying to access non-existent bits")
refuse(bit32.replace, 1, 1, -1)("invalid argument #3 to 'replace' (field cannot be negative)")
