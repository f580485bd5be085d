-- Most of the time is in `heavy`, under a deep recursion through two functions.
local function heavy(rounds)
    local kept = {}
    for i = 1, rounds do
        kept[i % 64 + 1] = { math.sin(i) } -- hottest
    end
    return #kept
end

local descend
local function relay(depth)
    return 1 + descend(depth - 1)
end
function descend(depth)
    return if depth == 0 then heavy(100000) else 1 + relay(depth)
end

require("./exits")

for _ = 1, 100 do
    descend(150)
end
