-- Each of several hundred patterns, made from a list of words, is tried on every message.

local S = tonumber((...)) or 1

local patterns, sum = {}, 0
for i = 1, 400 do
    patterns[i] = `^/cmd{i}%s+([%w_]+)%s*(%d*)$`
end
for i = 1, 4500 * S do
    local message = `/cmd{i % 500} target_{i} 15`
    for _, pattern in patterns do
        local target = message:match(pattern)
        sum += if target then #target else 0
    end
end
print(sum)
