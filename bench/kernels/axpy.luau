-- y = a * x + y over two arrays that fit in the first-level cache.

local SIZE = 1000

local function axpy(a, x, y)
    for i = 1, #x do
        y[i] = a * x[i] + y[i]
    end
end

return function()
    local x, y = {}, {}
    for i = 1, SIZE do
        x[i] = i / 7
        y[i] = 1 / i
    end
    for round = 1, 20000 do
        axpy(1 / round, x, y)
    end
    return y[1] + y[SIZE / 2] + y[SIZE]
end
