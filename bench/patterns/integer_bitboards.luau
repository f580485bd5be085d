-- The set bits of 64-bit boards are visited, and fields are read from the boards and replaced.

local S = tonumber((...)) or 1

local board, sum = 0x123456789ABCDEFi, 0
for _ = 1, 900000 * S do
    board = integer.bxor(integer.lrotate(board, 7i), integer.rshift(integer.bswap(board), 3i))
    board = integer.replace(board, integer.countlz(board), 8i, 6i)
    local rest = integer.band(board, integer.bnot(integer.rrotate(board, 1i)))
    while rest ~= 0i do
        sum += integer.tonumber(integer.countrz(rest))
        rest = integer.band(rest, integer.sub(rest, 1i))
    end
    if integer.btest(board, integer.bor(integer.lshift(1i, 40i), 1i)) then
        sum += integer.tonumber(integer.extract(integer.arshift(board, 9i), 4i, 8i))
    end
end
print(sum)
