-- Many small expressions are compiled and run once, and some have a syntax error.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 16000 * S do
    local closing = if i % 10 == 0 then "" else ")"
    local formula = loadstring(`local x = ... return (x + {i}) * (x - {i % 7}{closing}`)
    sum += if formula then formula(3) else 1
end
print(sum)
