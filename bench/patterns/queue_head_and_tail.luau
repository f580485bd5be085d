-- A queue moves its head and tail indices ever upwards, with few items between them.

local S = tonumber((...)) or 1

local items, head, tail, sum = {}, 1, 0, 0
for i = 1, 550000 * S do
    tail += 1
    items[tail] = i
    if tail - head >= 50 then
        sum += items[head]
        items[head] = nil
        head += 1
    end
end
print(sum)
