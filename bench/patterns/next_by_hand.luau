-- An iterator that filters a dictionary calls `next` itself.

local S = tonumber((...)) or 1

local stock, sum = {}, 0
for i = 1, 500 do
    stock["item" .. i] = i
end

local function nextEven(items, key)
    local value
    repeat
        key, value = next(items, key)
    until key == nil or value % 2 == 0
    return key, value
end

for _ = 1, 3500 * S do
    for _, value in nextEven, stock do
        sum += value
    end
end
print(sum)
