-- Wide identifiers arrive as text, are parsed to integers, key a table, and are printed again.

local S = tonumber((...)) or 1

local texts, counts, sum = {}, {}, 0
for i = 1, 5000 do
    texts[i] = tostring(integer.add(1100000000000000000i, integer.create(i * 4194304)))
end
for i = 1, 450000 * S do
    local id = integer.fromstring(texts[i * 31 % 5000 + 1])
    counts[id] = (counts[id] or 0) + 1
    sum += counts[id] + #tostring(id)
end
print(sum)
