-- A recursive parser gives up with a message, a hundred calls down.

local S = tonumber((...)) or 1

local function parse(depth, limit)
    if depth == limit then
        error(`unexpected token at depth {depth}`, 2)
    end
    return 1 + parse(depth + 1, limit)
end

local sum = 0
for i = 1, 22000 * S do
    local _, message = pcall(parse, 0, 80 + i % 40)
    sum += tonumber(message:match("%d+$", -4))
end
print(sum)
