-- A long list of objects is kept in order by inserting in the middle.

local S = tonumber((...)) or 1

local sum = 0
for _ = 1, 25 * S do
    local events = {}
    for i = 1, 4000 do
        local event, low, high = { time = i * 7919 % 10007 }, 1, #events + 1
        while low < high do
            local middle = (low + high) // 2
            if events[middle].time < event.time then
                low = middle + 1
            else
                high = middle
            end
        end
        table.insert(events, low, event)
    end
    sum += events[2000].time
end
print(sum)
