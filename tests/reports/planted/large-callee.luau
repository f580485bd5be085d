local function checked(value, limit)
    if value > limit then
        local text = tostring(value)
        text = string.rep(text, 2):sub(1, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 3):sub(2, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 4):sub(3, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 5):sub(4, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 6):sub(5, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 7):sub(6, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 8):sub(7, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 9):sub(8, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 10):sub(9, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 11):sub(10, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 12):sub(11, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 13):sub(12, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 14):sub(13, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 15):sub(14, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 16):sub(15, 9):upper():reverse():lower():format(value, limit)
        text = string.rep(text, 17):sub(16, 9):upper():reverse():lower():format(value, limit)
        error(text)
    end
    return value
end

local function total(count)
    local sum = 0
    for i = 1, count do
        local value = checked(i, count) -- expect not inlined: `checked` is too large to inline
        sum += value
    end
    return sum
end

local result = 0
for _ = 1, 15000 do
    result += total(1000)
end
print(result)
