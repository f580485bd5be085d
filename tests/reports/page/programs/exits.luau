local function double(value)
    return value * 2
end

for i = 1, 100000 do
    coroutine.wrap(double)(if i < 90000 then i else "7")
end

return double
