-- Numbers as lists of bytes, the least significant first, by arithmetic alone.
local encodings = {}

function encodings.fromWhole(number, size)
    local bytes = {}
    for index = 1, size do
        bytes[index] = number % 256
        number = (number - bytes[index]) / 256
    end
    return bytes
end

function encodings.toWhole(bytes, isSigned)
    local number = 0
    for index = #bytes, 1, -1 do
        number = number * 256 + bytes[index]
    end
    return if isSigned and bytes[#bytes] >= 128 then number - 256 ^ #bytes else number
end

local FRACTION_BITS = { [4] = 23, [8] = 52 }

-- The last two bytes hold the sign, the exponent and the top of the fraction.
function encodings.toFloat(bytes)
    local size, fractionBits = #bytes, FRACTION_BITS[#bytes]
    local split, top = 2 ^ (fractionBits % 8), bytes[size] % 128 * 256 + bytes[size - 1]
    local exponent, fraction, greatest = top // split, top % split, 32768 / split - 1
    for index = size - 2, 1, -1 do
        fraction = fraction * 256 + bytes[index]
    end
    local sign = if bytes[size] >= 128 then -1 else 1
    if exponent == greatest then
        return if fraction == 0 then sign * math.huge else 0 / 0
    end
    local significand = if exponent == 0 then fraction * 2 else fraction + 2 ^ fractionBits
    return sign * math.ldexp(significand, exponent - greatest // 2 - fractionBits)
end

-- Gives a float that is not NaN, and its bytes.
function encodings.anyFloat(random, size)
    while true do
        local bytes, isRound = {}, random:oneIn(3)
        for index = 1, size do
            bytes[index] = if isRound and index < size - 1 then 0 else random:between(0, 255)
        end
        if isRound then
            bytes[size] = random:among(0, 63, 64, 127, 128, 192, 255)
            bytes[size - 1] = random:among(0, 128, 240)
        end
        local number = encodings.toFloat(bytes)
        if number == number then
            return number, bytes
        end
    end
end

return encodings
