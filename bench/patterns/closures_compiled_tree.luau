-- An expression is compiled to a tree of closures, which is then evaluated many times.

local S = tonumber((...)) or 1

local function compile(depth, seed)
    if depth == 0 then
        return function(row)
            return row[seed % 3 + 1]
        end
    end
    local left, right = compile(depth - 1, seed * 3 + 1), compile(depth - 1, seed * 5 + 2)
    if seed % 2 == 0 then
        return function(row)
            return left(row) + right(row)
        end
    end
    return function(row)
        return math.max(left(row), right(row))
    end
end

local evaluate, sum = compile(6, 1), 0
for i = 1, 35000 * S do
    sum += evaluate({ i, i % 7, 3 })
end
print(sum)
