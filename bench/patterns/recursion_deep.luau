-- A linked list is copied and summed by recursion, ten thousand calls deep.

local S = tonumber((...)) or 1

local function double(list)
    return list and { value = list.value * 2, rest = double(list.rest) }
end
local function total(list)
    return if list then list.value + total(list.rest) else 0
end

local list, sum = nil, 0
for i = 1, 10000 do
    list = { value = i, rest = list }
end
for _ = 1, 79 * S do
    sum += total(double(list))
end
print(sum)
