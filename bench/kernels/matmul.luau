-- The product of two matrices that are tables of rows, with the loops in i-k-j order.

local SIZE = 200

local function newMatrix(entry)
    local matrix = {}
    for i = 1, SIZE do
        local row = {}
        for j = 1, SIZE do
            row[j] = entry(i, j)
        end
        matrix[i] = row
    end
    return matrix
end

local function multiplyInto(c, a, b, n)
    for i = 1, n do
        local ai, ci = a[i], c[i]
        for k = 1, n do
            local aik, bk = ai[k], b[k]
            for j = 1, n do
                ci[j] = ci[j] + aik * bk[j]
            end
        end
    end
end

return function()
    local a = newMatrix(function(i, j) return (i - j) / (i + j) end)
    local b = newMatrix(function(i, j) return 1 / (i * j + 1) end)
    local c = newMatrix(function() return 0 end)
    for _ = 1, 5 do
        multiplyInto(c, a, b, SIZE)
    end
    return c[1][1] + c[SIZE / 2][SIZE] + c[SIZE][3]
end
