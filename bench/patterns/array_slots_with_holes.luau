-- Objects leave holes in an array when they die, and a free list hands the slots out again.

local S = tonumber((...)) or 1

local slots, free, sum = table.create(2000, 1), {}, 0
for frame = 1, 9000 * S do
    for i = 1, 100 do
        local slot = (frame * 131 + i * 17) % 2000 + 1
        if slots[slot] then
            slots[slot] = nil
            table.insert(free, slot)
        end
    end
    while #free > 300 do
        slots[table.remove(free)] = frame
    end
    for _, born in slots do
        sum += born
    end
end
print(sum)
