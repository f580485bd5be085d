-- A function defines a class each time that it runs, and uses a few instances.

local S = tonumber((...)) or 1

local function run(step)
    local Counter = {}
    Counter.__index = Counter
    function Counter.new()
        return setmetatable({ count = 0 }, Counter)
    end
    function Counter:add()
        self.count += step
    end
    local a, b = Counter.new(), Counter.new()
    for _ = 1, 5 do
        a:add()
        b:add()
    end
    return a.count + b.count
end

local sum = 0
for i = 1, 160000 * S do
    sum += run(i % 10)
end
print(sum)
