-- Lists of numbers are sorted without a comparator, both shuffled and nearly in order.

local S = tonumber((...)) or 1

local seed, sum = 1, 0
for _ = 1, 140 * S do
    local list = {}
    for i = 1, 5000 do
        seed = seed * 16807 % 2147483647
        list[i] = seed
    end
    table.sort(list)
    list[100] = seed
    table.sort(list)
    sum += list[2500]
end
print(sum)
