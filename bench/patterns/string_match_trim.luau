-- Lines are trimmed and paths are taken apart, with patterns that backtrack.

local S = tonumber((...)) or 1

local lines = { "  src/server/main.luau  ", "\tdocs/guide/first steps.md", "a/b/c/d/e.tar.gz " }
local sum = 0
for i = 1, 65000 * S do
    local path = lines[i % 3 + 1]:match("^%s*(.-)%s*$")
    local folder, name, extension = path:match("^(.*)/([^/]-)%.(%w+)$")
    sum += #folder + #name + #extension + (path:find("%f[%w]main%f[%W]") or 0)
end
print(sum)
