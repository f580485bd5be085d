-- Very many lists of a few items are sorted, each with a new closure as the comparator.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 210000 * S do
    local near, origin = { i % 17, i % 29, i % 5, i % 41, i % 11 }, i % 13 + 0.25
    table.sort(near, function(a, b)
        return math.abs(a - origin) < math.abs(b - origin)
    end)
    sum += near[1]
end
print(sum)
