-- A decoder makes very many small records with keys from its input, and all are kept.

local S = tonumber((...)) or 1

local keys, rows, sum = string.split("id,name,price,stock,rating", ","), {}, 0
for i = 1, 95000 * S do
    local row = {}
    for column, key in keys do
        row[key] = i + column
    end
    rows[i] = row
end
for _, row in rows do
    sum += row.price - row.id
end
print(sum)
