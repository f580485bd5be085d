-- Objects live for a good while in a large ring before they are replaced.

local S = tonumber((...)) or 1

local ring, sum = {}, 0
for i = 1, 350000 * S do
    local slot = i % 50000 + 1
    sum += if ring[slot] then ring[slot].payload[2] else 0
    ring[slot] = { id = i, payload = { i, i % 10, 0 } }
end
print(sum)
