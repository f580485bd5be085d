-- Arrays are filled from their last index down.

local S = tonumber((...)) or 1

local sum = 0
for round = 1, 4000 * S do
    local size, reversed = if round % 10 == 0 then 3000 else 100, {}
    for i = size, 1, -1 do
        reversed[i] = size - i
    end
    for _, value in ipairs(reversed) do
        sum += value
    end
end
print(sum)
