-- Strings grow at the front and at both ends, as printers of paths and trees make them.

local S = tonumber((...)) or 1

local sum = 0
for round = 1, 8500 * S do
    local path, markup = "leaf", tostring(round)
    for depth = 1, 40 do
        path = "node" .. depth .. "." .. path
        markup = "<div>" .. markup .. "</div>"
    end
    sum += #path + #markup
end
print(sum)
