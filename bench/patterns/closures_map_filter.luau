-- Short lists go through `map` and `filter`, with new closures for each call.

local S = tonumber((...)) or 1

local function map(list, transform)
    local result = table.create(#list)
    for i, value in list do
        result[i] = transform(value)
    end
    return result
end
local function filter(list, test)
    local result = {}
    for _, value in list do
        if test(value) then
            table.insert(result, value)
        end
    end
    return result
end

local numbers, sum = { 3, 1, 4, 1, 5, 9, 2, 6 }, 0
for i = 1, 140000 * S do
    local scaled = map(numbers, function(x)
        return x * i
    end)
    sum += #filter(scaled, function(x)
        return x % 4 ~= i % 4
    end)
end
print(sum)
