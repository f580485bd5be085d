-- Parsers return a value and a position, or nil and a message, or nothing.

local S = tonumber((...)) or 1

local function digit(text, at)
    local byte = text:byte(at)
    if not byte then
        return
    elseif byte < 48 or byte > 57 then
        return nil, "digit expected", at
    end
    return byte - 48, at + 1
end
local function skipping(parser, text, at)
    return parser(text, if text:byte(at) == 32 then at + 1 else at)
end

local sum = 0
for i = 1, 1200000 * S do
    local value, after, where = skipping(digit, "12 4x 78y", i % 11 + 1)
    sum += if value then value + after else where or 0
end
print(sum)
