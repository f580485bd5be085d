-- A parser cuts each token from the front of what remains of its input.

local S = tonumber((...)) or 1

local input, sum = string.rep("alpha beta gamma delta epsilon ", 60), 0
for _ = 1, 450 * S do
    local rest = input
    while #rest > 0 do
        local space = rest:find(" ", 1, true)
        sum += #rest:sub(1, space - 1)
        rest = rest:sub(space + 1)
    end
end
print(sum)
