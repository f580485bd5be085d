-- Objects are sorted and compared through `__lt` and `__le`.

local S = tonumber((...)) or 1

local Version = {}
function Version.__lt(a, b)
    return a.major < b.major or a.major == b.major and a.minor < b.minor
end
function Version.__le(a, b)
    return not (b < a)
end

local versions, sum = {}, 0
for i = 1, 2000 do
    versions[i] = setmetatable({ major = i * 7919 % 23, minor = i * 31 % 2003 }, Version)
end
for round = 1, 76 * S do
    local sorted = table.clone(versions)
    table.sort(sorted)
    sum += sorted[round % 2000 + 1].minor + (if sorted[1] <= sorted[2] then 1 else 0)
end
print(sum)
