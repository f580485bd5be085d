-- Listeners and waiting coroutines are kept in sets, and come and go.

local S = tonumber((...)) or 1

local listeners, waiting, connected, parked, sum = {}, {}, {}, {}, 0
for i = 1, 50 do
    parked[i] = coroutine.create(print)
end
for i = 1, 350000 * S do
    local slot = i % 50 + 1
    if connected[slot] then
        sum += connected[slot]() - listeners[connected[slot]]
        listeners[connected[slot]] = nil
    end
    connected[slot] = function()
        return i
    end
    listeners[connected[slot]] = slot
    waiting[parked[slot]] = if waiting[parked[slot]] then nil else i
    sum += waiting[parked[i % 7 + 1]] or 0
end
print(sum)
