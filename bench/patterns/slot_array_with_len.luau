-- A preallocated array is filled in scattered order, after its length was asked for.

local S = tonumber((...)) or 1

local sum = 0
for _ = 1, 500 do
    local n = 50000 * S
    local slots = table.create(n)
    sum += #slots
    for i = 1, n do
        slots[i * 7919 % n + 1] = i
    end
    sum += #slots
end
print(sum)
