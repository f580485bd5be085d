-- schema1.json is the report of this program, in which every kind of record occurs.
local function mix(a, b, c, d)
    local sum = 0
    for i = 1, 4 do
        sum += a * i + b / i + c * sum + d * (a - b) * (c - d) + math.random(i)
    end
    return sum
end
for round = 1, 400 do
    pcall(mix, 1, 2, 3, if round > 300 then "4" else 4)
end
