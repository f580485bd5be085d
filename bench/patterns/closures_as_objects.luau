-- Objects are tables of closures over shared variables, and many are kept.

local S = tonumber((...)) or 1

local function newCounter(step)
    local count, low, high = 0, 0, 100
    return {
        add = function()
            count = math.clamp(count + step, low, high)
        end,
        get = function()
            return count
        end,
        limit = function(newLow, newHigh)
            low, high = newLow, newHigh
        end,
    }
end

local counters, sum = {}, 0
for i = 1, 100000 * S do
    counters[i] = newCounter(i % 9)
    counters[i].limit(1, 5)
    counters[i].add()
    sum += counters[i // 2 + 1].get()
end
print(sum)
