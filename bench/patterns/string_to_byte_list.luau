-- A string becomes a list of bytes, is changed, and becomes a string again.

local S = tonumber((...)) or 1

local text, sum = string.rep("attack at dawn ", 20), 0
for key = 1, 14000 * S do
    local bytes = { text:byte(1, -1) }
    for i, byte in bytes do
        bytes[i] = (byte + key) % 256
    end
    sum += string.char(table.unpack(bytes)):byte(key % #text + 1)
end
print(sum)
