-- A template is filled in by a function, and then has its words swapped by captures.

local S = tonumber((...)) or 1

local template, sum = "Dear ${name}, your ${item} ships on ${day} to ${city}.", 0
local values = { name = "Ada", item = "engine", day = "Monday" }
for i = 1, 45000 * S do
    local text = template:gsub("%${(%w+)}", function(key)
        return values[key] or i
    end)
    sum += #text:gsub("(%a+) (%a+)", "%2, %1")
end
print(sum)
