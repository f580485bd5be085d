-- An array that starts empty is filled in scattered order, and then read in order.

local S = tonumber((...)) or 1

local sum = 0
for _ = 1, 52 * S do
    local inverse = {}
    for i = 1, 20000 do
        inverse[i * 7919 % 20000 + 1] = i
    end
    for i = 1, #inverse do
        sum += inverse[i] % 7
    end
end
print(sum)
