-- Nested tables hold a map whose coordinates run from negative to positive.

local S = tonumber((...)) or 1

local map, sum = {}, 0
for x = -60, 60 do
    map[x] = {}
    for y = -60, 60 do
        map[x][y] = (x * y) % 3
    end
end
for _ = 1, 89 * S do
    for x = -59, 59 do
        for y = -59, 59 do
            sum += map[x - 1][y] + map[x + 1][y] + map[x][y - 1] + map[x][y + 1]
        end
    end
end
print(sum)
