-- Activation functions and decibels, from logarithms, powers and hyperbolic functions.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 900000 * S do
    local x = i % 200 / 50 + 0.1
    sum += math.tanh(x) + math.sinh(x) / math.cosh(x) + math.log(1 + math.exp(-x))
    sum += 20 * math.log10(x) + math.log(x, 2) + math.pow(x, 1.5) + x ^ 2.2
end
print(sum)
