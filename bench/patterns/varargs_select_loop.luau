-- A function walks its arguments with `select`, for short and long lists.

local S = tonumber((...)) or 1

local function total(...)
    local result = 0
    for i = 1, select("#", ...) do
        result += select(i, ...) or 0
    end
    return result
end

local long, sum = table.create(100, 2), 0
for i = 1, 230000 * S do
    sum += total(i, nil, 3) + total(table.unpack(long, 1, i % 100))
end
print(sum)
