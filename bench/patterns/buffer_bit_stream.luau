-- Values of a few bits each are written to a stream and read back.

local S = tonumber((...)) or 1

local stream, sum = buffer.create(4096), 0
for round = 1, 1400 * S do
    local position = 0
    for i = 1, 1000 do
        buffer.writebits(stream, position, i % 13 + 1, i + round)
        position += i % 13 + 1
    end
    position = 0
    for i = 1, 1000 do
        sum += buffer.readbits(stream, position, i % 13 + 1)
        position += i % 13 + 1
    end
end
print(sum)
