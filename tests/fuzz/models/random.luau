-- Choices that are the same in every implementation of Luau, unlike those of `math.random`.
local Random = {}
Random.__index = Random

local MODULUS = 2147483647

function Random.new(seed)
    local self = setmetatable({ state = seed % (MODULUS - 1) + 1 }, Random)
    -- Close seeds would otherwise stay in proportion.
    for _ = 1, 4 do
        local word = self:between(0, MODULUS)
        self.state = bit32.bxor(word, bit32.rshift(word, 13)) % (MODULUS - 1) + 1
    end
    return self
end

function Random:between(low, high)
    self.state = self.state * 48271 % MODULUS
    return low + self.state % (high - low + 1)
end

function Random:oneIn(count)
    return self:between(1, count) == 1
end

function Random:among(...)
    return (select(self:between(1, select("#", ...)), ...))
end

function Random:itemOf(list)
    return list[self:between(1, #list)]
end

-- An index for something of this size: mostly within it or at an edge, and always within 32 bits,
-- since what lies beyond those is converted as the machine sees fit.
function Random:index(size)
    local kind = self:between(1, 12)
    if kind <= 5 then
        return self:between(0, size + 1)
    elseif kind <= 8 then
        return self:among(0, 1, size) + self:between(-2, 2)
    elseif kind == 9 then
        return self:between(-size - 2, 0)
    elseif kind == 10 then
        return self:between(-size - 1, size + 1) + self:among(0.25, 0.5, 0.99)
    elseif kind == 11 then
        return size + self:between(1, 70)
    end
    return self:among(2 ^ 31 - 1, 2 ^ 31 - 2, -2 ^ 31, -2 ^ 31 + 1, 2 ^ 26, 2 ^ 30, 65536, -0)
end

function Random:optionalIndex(size)
    return if self:oneIn(4) then nil else self:index(size)
end

return Random
