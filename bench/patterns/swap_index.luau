-- An object changes its behaviour often, by replacing its metatable's `__index`.

local S = tonumber((...)) or 1

local A, B = {}, {}
function A:go()
    return 1
end
function B:go()
    return 2
end

local meta = { __index = A }
local object, sum = setmetatable({}, meta), 0
for i = 1, 10000000 * S do
    if i % 4 == 0 then
        meta.__index = meta.__index == A and B or A
    end
    sum += object:go()
end
print(sum)
