-- Objects are userdata from `newproxy`, each with its own metatable.

local S = tonumber((...)) or 1

local function wrap(state)
    local proxy = newproxy(true)
    local meta = getmetatable(proxy)
    meta.__index = state
    meta.__newindex = state
    meta.__len = function()
        return state.count
    end
    meta.__metatable = "locked"
    return proxy
end

local sum = 0
for i = 1, 85000 * S do
    local object = wrap({ count = 0, step = i % 5 })
    for _ = 1, 10 do
        object.count += object.step
    end
    sum += #object
end
print(sum)
