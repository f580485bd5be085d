-- A remainder by a constant multiplies by its reciprocal, and must give what a division does.

local function byDivision(x, divisor)
    return x - math.floor(x / divisor) * divisor
end

local function isSame(a, b)
    return if a ~= a then b ~= b else a == b and 1 / a == 1 / b
end

local divisors = { 3, 7, 10, 49, 1000, 65521, 1048573, 1000000007, 4294967295 }
for _, divisor in divisors do
    local remainder = loadstring(`return function(x) return x % {divisor} end`)()
    local function check(x)
        assert(isSame(remainder(x), byDivision(x, divisor)), `{x} % {divisor}`)
    end
    for x = 0, 500 do
        check(x)
    end
    -- On both sides of multiples, where a product and a quotient round differently.
    for power = 0, 56 do
        local multiple = math.floor(2 ^ power / divisor + power) * divisor
        for _, offset in { 0, 1, 0.5, multiple * 2 ^ -52, multiple * 2 ^ -53 } do
            for _, x in { multiple + offset, multiple - offset } do
                check(x)
                check(-x)
            end
        end
    end
    for _, x in { -0, 5e-324, -5e-324, 1e308, 1 / 0, -1 / 0, 0 / 0 } do
        check(x)
    end
end
