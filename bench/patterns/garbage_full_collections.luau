-- A program asks for a full collection between its levels, while a linked list stays live.

local S = tonumber((...)) or 1

local list, sum = nil, 0
for i = 1, 20000 do
    list = { value = i, rest = list }
end
for level = 1, 190 * S do
    local props = {}
    for i = 1, 1000 do
        props[i] = { name = "prop" .. i, level = level }
    end
    sum += #props + list.value
    collectgarbage("collect")
end
print(sum)
