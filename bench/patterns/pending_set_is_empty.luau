-- Requests finish in the order they began; after each, the program asks whether any are left.

local S = tonumber((...)) or 1

local pending, busy, window = {}, 0, 20000 * S
for i = 1, 400000 * S do
    pending["r" .. i] = true
    if i > window then
        pending["r" .. (i - window)] = nil
    end
    if next(pending) ~= nil then
        busy += 1
    end
end
print(busy)
