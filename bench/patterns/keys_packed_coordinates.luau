-- A spatial hash is keyed by two coordinates packed into one large number.

local S = tonumber((...)) or 1

local sum = 0
for frame = 1, 84 * S do
    local cells = {}
    for i = 1, 5000 do
        local key = (i * 37 + frame) % 200 * 65536 + i * 91 % 173
        cells[key] = (cells[key] or 0) + 1
        sum += (cells[key + 1] or 0) + (cells[key - 65536] or 0)
    end
end
print(sum)
