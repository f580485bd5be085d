-- Heat spreads along a rod: each point moves towards its two neighbours.

local SIZE = 1000

local function step(from, to)
    for i = 2, #from - 1 do
        to[i] = 0.25 * from[i - 1] + 0.5 * from[i] + 0.25 * from[i + 1]
    end
end

return function()
    local a, b = {}, {}
    for i = 1, SIZE do
        a[i] = i % 17
        b[i] = i % 17
    end
    for _ = 1, 10000 do
        step(a, b)
        step(b, a)
    end
    return a[2] + a[SIZE / 2] + a[SIZE - 1]
end
