-- An inlined `__len` gives an object that was never allocated, where only a number will do.
local function givesItself()
    return #setmetatable({}, { __len = function(object) return object end })
end
local function givesTable()
    return #setmetatable({}, { __len = function() return {} end })
end
local function givesClosure(n)
    return #setmetatable({}, { __len = function() return function() return n end end })
end

for _, measure in { givesItself, givesTable, givesClosure } do
    for n = 1, 1000 do
        local ok, message = pcall(measure, n)
        assert(not ok and string.find(message, "'__len' must return a number", 1, true))
    end
end
print("OK")
