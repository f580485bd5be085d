-- Log lines are formatted from strings alone, some of them quoted.

local S = tonumber((...)) or 1

local levels, sum = { "info", "warning", "error" }, 0
for i = 1, 400000 * S do
    local line = string.format("[%s] %s: %s", levels[i % 3 + 1], "network", "connection was reset")
    sum += #line + #string.format("%q = %*", 'say "hi"\n', i % 2 == 0)
end
print(sum)
