-- A deque grows in both directions from index 0, and is drained from the front.

local S = tonumber((...)) or 1

local sum = 0
for _ = 1, 800 * S do
    local items, first, last = {}, 0, -1
    for i = 1, 2000 do
        if i % 2 == 0 then
            first -= 1
            items[first] = i
        else
            last += 1
            items[last] = i
        end
    end
    for index = first, last do
        sum += items[index]
        items[index] = nil
    end
end
print(sum)
