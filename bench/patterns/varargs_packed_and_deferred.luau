-- Calls are queued with `table.pack`, nils included, and made later with `table.unpack`.

local S = tonumber((...)) or 1

local queue, sum = {}, 0
local function defer(callback, ...)
    table.insert(queue, { callback, table.pack(...) })
end
local function receive(a, b, c)
    sum += a + (b or 0) + (c or 0)
end

for frame = 1, 23000 * S do
    for i = 1, 10 do
        defer(receive, i, nil, frame)
        defer(receive, i)
    end
    for _, call in queue do
        call[1](table.unpack(call[2], 1, call[2].n))
    end
    table.clear(queue)
end
print(sum)
