-- A read-only view of a list answers numeric keys and its length through metamethods.

local S = tonumber((...)) or 1

local function view(list, offset, length)
    return setmetatable({}, {
        __index = function(_, index)
            return list[offset + index]
        end,
        __len = function()
            return length
        end,
    })
end

local list, sum = table.create(200, 3), 0
for i = 1, 50000 * S do
    local window = view(list, i % 100, 40)
    for index = 1, #window do
        sum += window[index]
    end
end
print(sum)
