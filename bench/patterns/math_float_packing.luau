-- Floats are split into mantissa and exponent and rebuilt, as serializers for plain Lua do.

local S = tonumber((...)) or 1

local sum = 0
for i = 1, 4000000 * S do
    local mantissa, exponent = math.frexp(i * 0.37)
    local bits = math.floor(math.ldexp(mantissa, 11))
    sum += math.ldexp(bits, exponent - 11) + math.fmod(bits, 256) + math.ceil(math.abs(mantissa))
end
print(sum)
