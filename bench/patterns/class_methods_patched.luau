-- A method is replaced by a spy and restored around each short test.

local S = tonumber((...)) or 1

local Store = {}
Store.__index = Store
function Store:read(key)
    return self.base + key
end

local store, calls, sum = setmetatable({ base = 1 }, Store), 0, 0
for _ = 1, 75000 * S do
    local original = Store.read
    Store.read = function(...)
        calls += 1
        return original(...)
    end
    for key = 1, 20 do
        sum += store:read(key)
    end
    Store.read = original
    sum += store:read(0)
end
print(sum, calls)
