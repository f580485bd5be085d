-- `string.pack`, `string.packsize` and `string.unpack`.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local pack, packsize, unpack = string.pack, string.packsize, string.unpack
expect(pack("<i2>i2", 1, 2), pack("bB", -1, 255), pack(">I3", 0x010203))(
    "\x01\x00\x00\x02", "\xFF\xFF", "\x01\x02\x03"
)
expect(pack("<i9", -2), pack("<I9", -2))(
    "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF", "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x00"
)
expect(pack(">f", 1.5), pack(">d", -2))("?\xC0\x00\x00", "\xC0\x00\x00\x00\x00\x00\x00\x00")
expect(pack("z s1 c3 x", "ab", "cd", "e"))("ab\x00\x02cde\x00\x00\x00")
expect(pack("<!4 b i4 b Xi2", 1, 2, 3))("\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00")
expect(packsize("h"), packsize("i"), packsize("l"), packsize("j"), packsize("T"), packsize("n"))(
    2, 4, 8, 4, 4, 8
)
expect(packsize("!bd"), packsize("!2bd"), packsize("bd"), packsize("!b c3"), packsize(""))(
    16, 10, 9, 4, 0
)

expect(unpack("<i2>I2", "\254\255\1\0"))(-2, 256, 5)
expect(unpack("z s1 c2 x", "ab\0\2cdef\0"))("ab", "cd", "ef", 10)
expect(unpack("<!4 b i4", "\1...\2\0\0\0"))(1, 2, 9)
expect(unpack("b", "abc", -1))(99, 4)
expect(unpack("c0", "abc", 4))("", 4)
expect(unpack("<i16", pack("<i16", -2 ^ 40)))(-1099511627776, 17)
expect(unpack("<L", ("\255"):rep(8)))(18446744073709552000, 9)
expect(unpack("df", ("\255"):rep(12)))(0 / 0, 0 / 0, 13)
expect(select("#", unpack(("b"):rep(500), ("x"):rep(500))))(501)

refuse(pack, "i1", 128)("invalid argument #2 to 'pack' (integer overflow)")
refuse(pack, "I1", -1)("invalid argument #2 to 'pack' (unsigned overflow)")
refuse(pack, "ii", 1)("invalid argument #3 to 'pack' (number expected, got nil)")
refuse(pack, "s1", ("x"):rep(256))(
    "invalid argument #2 to 'pack' (string length does not fit in given size)"
)
refuse(pack, "z", "a\0")("invalid argument #2 to 'pack' (string contains zeros)")
refuse(pack, "c1", "ab")("invalid argument #2 to 'pack' (string longer than given size)")
refuse(pack, "c")("missing size for format option 'c'")
refuse(pack, "i17")("integral size (17) out of limits [1,16]")
refuse(pack, "i0")("integral size (0) out of limits [1,16]")
refuse(pack, "c9999999999")("size specifier is too large")
refuse(pack, "!4i3", 1)("invalid argument #1 to 'pack' (format asks for alignment not power of 2)")
refuse(pack, "X")("invalid argument #1 to 'pack' (invalid next option for option 'X')")
refuse(pack, "Xz")("invalid argument #1 to 'pack' (invalid next option for option 'X')")
refuse(pack, "y")("invalid format option 'y'")
refuse(packsize, "s")("invalid argument #1 to 'packsize' (variable-length format)")
refuse(packsize, "c1073741824b")("invalid argument #1 to 'packsize' (format result too large)")
refuse(unpack, "i4", "abc")("invalid argument #2 to 'unpack' (data string too short)")
refuse(unpack, "s1", "\5abc")("invalid argument #2 to 'unpack' (data string too short)")
refuse(unpack, "s8", ("\255"):rep(8))("invalid argument #2 to 'unpack' (data string too short)")
refuse(unpack, "z", "abc")("invalid argument #2 to 'unpack' (unfinished string for format 'z')")
refuse(unpack, "b", "abc", 5)("invalid argument #3 to 'unpack' (initial position out of string)")
refuse(unpack, "i9", ("\1"):rep(9))("9-byte integer does not fit into Lua Integer")
