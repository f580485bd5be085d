-- Saved data is a large table constructor, which is loaded as a chunk.

local S = tonumber((...)) or 1

local rows, sum = {}, 0
for i = 1, 2000 do
    rows[i] = string.format('{ id = %d, name = "item%d", at = { %d, %d.5 } }', i, i, i % 90, i)
end
local source = "return {" .. table.concat(rows, ",\n") .. "}"
for _ = 1, 8 * S do
    for _, row in loadstring(source)() do
        sum += row.id + row.at[2]
    end
end
print(sum)
