-- A function maps over its arguments by recursion, and the results are caught in a table.

local S = tonumber((...)) or 1

local function map(transform, first, ...)
    if first == nil then
        return
    end
    return transform(first), map(transform, ...)
end

local sum = 0
for i = 1, 210000 * S do
    local results = { map(math.abs, -i, 2, -3, 4, -5, 6, -7, 8) }
    sum += #results + results[1] + select(-1, unpack(results))
end
print(sum)
