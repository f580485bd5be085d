-- The stack of an interpreter holds values of every type, nil among them.

local S = tonumber((...)) or 1

local constants, stack, top, sum = { 1.5, "text", true, {}, print }, {}, 0, 0
for i = 1, 850000 * S do
    for j = 1, 6 do
        top += 1
        stack[top] = constants[(i + j) % 6 + 1]
    end
    for _ = 1, 6 do
        local value = stack[top]
        stack[top] = nil
        top -= 1
        sum += if type(value) == "number" then value elseif value then 1 else 0
    end
end
print(sum)
