export type Pair = { number }
export const limit, name = 3, "exporter"
export local total, unset = 0
export local first, second = (function()
    return 1, 2
end)()
first, second = second, first
for i = 1, limit do
    total += i
end

export local isOdd
export function isEven(n)
    return n == 0 or isOdd(n - 1)
end
function isOdd(n)
    return n ~= 0 and isEven(n - 1)
end

export function bump()
    total += 1
end

local hidden = "not exported"
local table, total = hidden, "shadowed"
