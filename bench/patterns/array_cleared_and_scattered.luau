-- Buckets are reset with `table.clear`, and set again in no order.

local S = tonumber((...)) or 1

local buckets, sum = table.create(1024, 0), 0
for frame = 1, 14000 * S do
    table.clear(buckets)
    for i = 1, 600 do
        local slot = (i * 389 + frame) % 1024 + 1
        buckets[slot] = (buckets[slot] or 0) + i
    end
    sum += buckets[1] or 0
end
print(sum)
