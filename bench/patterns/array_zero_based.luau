-- Short arrays start at index 0, as in code ported from C.

local S = tonumber((...)) or 1

local sum = 0
for round = 1, 140000 * S do
    local block = {}
    for i = 0, 15 do
        block[i] = round + i
    end
    for i = 0, 15 do
        sum += block[i] - block[(i + 5) % 16] % 3
    end
end
print(sum)
