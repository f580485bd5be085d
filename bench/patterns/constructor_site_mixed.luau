-- One constructor makes a few big tables and then very many tiny ones.

local S = tonumber((...)) or 1

local function list(n)
    local items = {}
    for i = 1, n do
        items[i] = i
    end
    return items
end

local keep, sum = {}, 0
for i = 1, 2000 do
    keep[i % 50 + 1] = list(1000)
end
for i = 1, 1000000 * S do
    keep[i] = list(i % 2)
    sum += #keep[i]
end
print(sum)
