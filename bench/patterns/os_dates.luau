-- Timestamps are formatted, taken apart and put together again.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 95000 * S do
    local stamp = 1700000000 + i * 3607
    local parts = os.date("!*t", stamp)
    sum += #os.date("!%Y-%m-%d %H:%M:%S", stamp) + parts.yday
    sum += os.difftime(os.time({ year = parts.year, month = parts.month, day = 1 }), stamp)
end
print(sum)
