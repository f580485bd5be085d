-- A hash function made of shifts, rotations and counts of bits.

local S = tonumber((...)) or 1

local hash = 2166136261
for i = 1, 6500000 * S do
    hash = bit32.bxor(bit32.lrotate(hash, 5), bit32.rrotate(i, i % 32), bit32.arshift(hash, 7))
    hash = bit32.bor(bit32.lshift(hash, 3), bit32.rshift(bit32.bnot(hash), 29))
    hash = bit32.band(bit32.byteswap(hash) + bit32.countlz(hash) + bit32.countrz(i), 0xFFFFFFFF)
end
print(hash)
