local prices = string.split("3,14,15,92,65", ",")
for index, text in prices do
    prices[index] = tonumber(text)
end

local function bill(count)
    local total = 0
    for i = 1, count do
        local price = 10
        if i % 4 == 0 then
            price = prices[i % #prices + 1]
        end
        total += price * i
    end
    return total
end

local result = 0
for _ = 1, 5000 do
    result += bill(1000)
end
print(result)
