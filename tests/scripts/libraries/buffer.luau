-- The buffer library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local b = buffer.create(8)
expect(buffer.len(b), buffer.tostring(b), buffer.len(buffer.create(0)))(
    8, "\x00\x00\x00\x00\x00\x00\x00\x00", 0
)
refuse(buffer.create, -1)("invalid argument #1 to 'create' (size)")
refuse(buffer.create, 2 ^ 30 + 1)("memory allocation error: block too big")
refuse(buffer.len, "text")("invalid argument #1 to 'len' (buffer expected, got string)")

buffer.writei32(b, 0, -2)
expect(buffer.readi8(b, 0), buffer.readu8(b, 0), buffer.readi16(b, 0), buffer.readu16(b, 1))(
    -2, 254, -2, 65535
)
expect(buffer.readi32(b, 0), buffer.readu32(b, 0), buffer.readinteger(b, 0))(
    -2, 4294967294, 4294967294i
)
buffer.writeu8(b, 7, 257.9)
buffer.writei16(b, 5, -255)
expect(buffer.tostring(b))("\xFE\xFF\xFF\xFF\x00\x01\xFF\x01")
buffer.writef32(b, 4, 0.1)
expect(buffer.readf32(b, 4))(0.10000000149011612)
buffer.writef64(b, 0, -0)
expect(buffer.readf64(b, 0), buffer.readinteger(b, 0) == integer.minsigned)(-0, true)

-- Whatever bits a NaN has, it stays a number.
for high = 0xFFF8, 0xFFFF do
    buffer.writeinteger(b, 0, -1i)
    buffer.writeu16(b, 6, high)
    expect(buffer.readf64(b, 0), buffer.readf32(b, 4))(0 / 0, 0 / 0)
end

local widths = { i8 = 1, u8 = 1, i16 = 2, u16 = 2, i32 = 4, u32 = 4, f32 = 4, f64 = 8 }
for name, width in widths do
    local read, write = buffer["read" .. name], buffer["write" .. name]
    write(b, 8 - width, 100)
    expect(read(b, 8 - width))(100)
    for _, offset in { -1, 9 - width, 2 ^ 31 - 1, 2 ^ 32 } do
        refuse(read, b, offset)("buffer access out of bounds")
        refuse(write, b, offset, 0)("buffer access out of bounds")
    end
end
refuse(buffer.writeu8, b, 0)("missing argument #3 to 'writeu8' (number expected)")
refuse(buffer.writeinteger, b, 0, 1)(
    "invalid argument #3 to 'writeinteger' (integer expected, got number)"
)

b = buffer.fromstring("abcdefgh")
expect(buffer.readstring(b, 2, 3), buffer.readstring(b, 8, 0))("cde", "")
buffer.writestring(b, 1, "XYZ", 2)
buffer.copy(b, 2, b, 0, 4)
expect(buffer.tostring(b))("aXaXYdgh")
buffer.fill(b, 6, 256 + 33)
buffer.copy(b, 0, buffer.fromstring("123"), 1)
expect(buffer.tostring(b))("23aXYd!!")
refuse(buffer.readstring, b, 0, -1)("invalid argument #3 to 'readstring' (size)")
refuse(buffer.readstring, b, 6, 3)("buffer access out of bounds")
refuse(buffer.writestring, b, 0, "a", 2)("string length overflow")
refuse(buffer.writestring, b, 0, "a", -1)("invalid argument #4 to 'writestring' (count)")
refuse(buffer.copy, b, 1, b)("buffer access out of bounds")
refuse(buffer.copy, b, 0, b, 9)("buffer access out of bounds")
refuse(buffer.fill, b, 0, 0, -1)("buffer access out of bounds")

b = buffer.create(5)
buffer.writebits(b, 7, 32, -1)
buffer.writebits(b, 9, 3, 0b1010)
expect(buffer.tostring(b), buffer.readbits(b, 7, 32))("\x80\xF5\xFF\xFF\x7F", 4294967275)
expect(buffer.readbits(b, 8, 5), buffer.readbits(b, 40, 0))(21, 0)
refuse(buffer.readbits, b, 9, 32)("buffer access out of bounds")
refuse(buffer.readbits, b, -1, 0)("buffer access out of bounds")
refuse(buffer.writebits, b, 0, 33, 0)("bit count is out of range of [0; 32]")
