-- `wrap` is compiled as a part of `keep`, and then alone, since a coroutine starts in it.
local function wrap(value)
    return { value }
end

local function keep(list)
    for i = 1, 100 do
        list[i] = wrap(i)
    end
end

for _ = 1, 5000 do
    keep({})
end
for i = 1, 100000 do
    coroutine.wrap(wrap)(i)
end
