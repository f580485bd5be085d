local prices = string.split("3,14,15,92,65", ",")

local function bill(count)
    local total = 0
    for i = 1, count do
        local price = 10
        if i % 4 == 0 then
            price = prices[i % #prices + 1]
        end
        total += price * i -- expect fallback: `price` changed type: it was a string
    end
    return total
end

local result = 0
for _ = 1, 5000 do
    result += bill(1000)
end
print(result)
