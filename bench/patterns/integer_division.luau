-- Fixed-point money on 64-bit integers, with every kind of division and clamping.

local S = tonumber((...)) or 1

local total, rate, unit = 0i, 10375i, 10000i
for i = 1, 7000000 * S do
    local cents = integer.sub(integer.create(i % 100000), 5000i)
    local gross = integer.div(integer.mul(cents, rate), unit)
    local fee = integer.clamp(integer.idiv(gross, 50i), 10i, 500i)
    local parts = integer.add(integer.mod(gross, 100i), integer.rem(integer.neg(gross), 7i))
    total = integer.add(total, integer.max(integer.min(gross, 90000i), integer.add(fee, parts)))
    total = integer.add(total, integer.urem(integer.udiv(cents, 3i), 11i))
end
print(total)
