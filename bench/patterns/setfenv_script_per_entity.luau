-- Each entity runs its own copy of one script, in its own sandbox.

local S = tonumber((...)) or 1

local SCRIPT = "return function(step) age += step return math.floor(age * speed) % 10 end"
local shared, updates, sum = { __index = { math = math } }, {}, 0
for i = 1, 200 do
    local sandbox = setmetatable({ age = 0, speed = i }, shared)
    updates[i] = setfenv(loadstring(SCRIPT), sandbox)()
end
for _ = 1, 5000 * S do
    for _, update in updates do
        sum += update(0.25)
    end
end
print(sum)
