-- A writer doubles its buffer when it is full, and copies and fills short runs.

local S = tonumber((...)) or 1

local chunk, sum = buffer.fromstring("0123456789abcdef"), 0
for round = 1, 300 * S do
    local out, used = buffer.create(64), 0
    for i = 1, 4000 do
        if used + 24 > buffer.len(out) then
            local larger = buffer.create(buffer.len(out) * 2)
            buffer.copy(larger, 0, out, 0, used)
            out = larger
        end
        buffer.copy(out, used, chunk, i % 8, 8)
        buffer.fill(out, used + 8, round, i % 16)
        used += 8 + i % 16
    end
    sum += used + buffer.readu8(out, round % used)
end
print(sum)
