-- A hot loop that calls a polymorphic function of another file.
local shapes = require("./shapes")

local list = {
    { width = 1, height = 2, depth = 3 },
    { width = 1, depth = 3, height = 2 },
    { height = 2, width = 1, depth = 3 },
    { height = 2, depth = 3, width = 1 },
    { depth = 3, width = 1, height = 2 },
    { depth = 3, height = 2, width = 1 },
}

local function total(rounds)
    local sum = 0
    for i = 1, rounds do
        sum += shapes.widthOf(list[i % #list + 1])
    end
    return sum
end

for _ = 1, 300 do
    total(1000)
end
