-- Complex numbers mix with plain ones through the arithmetic metamethods.

local S = tonumber((...)) or 1

local Complex = {}
local function new(re, im)
    return setmetatable({ re = re, im = im }, Complex)
end
function Complex.__add(a, b)
    return new(a.re + b.re, a.im + b.im)
end
function Complex.__mul(a, b)
    if type(a) == "number" then
        return new(a * b.re, a * b.im)
    end
    return new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
end
function Complex.__unm(a)
    return new(-a.re, -a.im)
end

local z, c = new(0, 0), new(0.1, 0.3)
for _ = 1, 300000 * S do
    z = 0.5 * (z * z) + -c
end
print(z.re, z.im)
