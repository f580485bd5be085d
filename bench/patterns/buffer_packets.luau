-- Numbers of every width are written to a buffer at a moving offset, and read back.

local S = tonumber((...)) or 1

local data, sum = buffer.create(34 * 100), 0
for round = 1, 75000 * S do
    for at = 0, buffer.len(data) - 34, 34 do
        buffer.writeu8(data, at, round)
        buffer.writei8(data, at + 1, -at)
        buffer.writeu16(data, at + 2, round)
        buffer.writei16(data, at + 4, -at)
        buffer.writeu32(data, at + 6, round * at)
        buffer.writei32(data, at + 10, -round)
        buffer.writef32(data, at + 14, at / 4)
        buffer.writef64(data, at + 18, round / 8)
        buffer.writeinteger(data, at + 26, integer.create(at))
    end
    for at = 0, buffer.len(data) - 34, 34 do
        sum += buffer.readu8(data, at) + buffer.readi8(data, at + 1) + buffer.readu16(data, at + 2)
        sum += buffer.readi16(data, at + 4) + buffer.readu32(data, at + 6)
        sum += buffer.readi32(data, at + 10) + buffer.readf32(data, at + 14)
        sum += buffer.readf64(data, at + 18) + integer.tonumber(buffer.readinteger(data, at + 26))
    end
end
print(sum)
