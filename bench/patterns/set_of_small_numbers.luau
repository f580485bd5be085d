-- Sets of small numbers are joined and intersected, as in a dataflow analysis.

local S = tonumber((...)) or 1

local sum = 0
for round = 1, 12000 * S do
    local a, b, union = {}, {}, {}
    for i = 1, 20 do
        a[(i * 7 + round) % 100 + 1] = true
        b[(i * 11 + round) % 100 + 1] = true
    end
    for member in a do
        union[member] = true
    end
    for member in b do
        sum += if union[member] then member else 0
        union[member] = true
    end
end
print(sum)
