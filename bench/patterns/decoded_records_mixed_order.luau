-- Records whose keys came from data, in varying order, are then used by field name.

local S = tonumber((...)) or 1

local keys, rows, sum = { "id", "name", "x", "y", "hp", "kind" }, {}, 0
for i = 1, 2000 do
    local row = {}
    for j = 1, 6 do
        row[keys[(j + i) % 6 + 1]] = j
    end
    rows[i] = row
end
for _ = 1, 6000 * S do
    for _, row in rows do
        row.x += row.y
        sum += row.hp + (row.missing or 0)
    end
end
print(sum)
