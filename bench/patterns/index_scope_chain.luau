-- Each scope of an interpreter inherits from the one around it, and lives for one call.

local S = tonumber((...)) or 1

local function enter(outer)
    return setmetatable({}, { __index = outer })
end

local globals, names, sum = { limit = 10, step = 2 }, { "limit", "step", "n", "item" }, 0
for i = 1, 230000 * S do
    local call = enter(globals)
    call[names[3]] = i
    local block = enter(call)
    block[names[4]] = i % 5
    local inner = enter(block)
    for _, name in names do
        sum += inner[name]
    end
end
print(sum)
