-- Each event runs its handler in a new coroutine, which ends at once.

local S = tonumber((...)) or 1

local sum = 0
local function handler(amount)
    if coroutine.isyieldable() and coroutine.running() then
        sum += amount
    end
end

for i = 1, 400000 * S do
    coroutine.resume(coroutine.create(handler), i % 10)
end
print(sum)
