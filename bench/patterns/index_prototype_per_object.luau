-- Short-lived objects each inherit from a fresh table of settings, and are read by field name.

local S = tonumber((...)) or 1

local theme, sum = { padding = 4, size = 12 }, 0
local function derive(parent, overrides)
    return setmetatable(overrides, { __index = parent })
end

local function measure(style)
    return style.size + style.padding * 2 + style.indent
end

for i = 1, 240000 * S do
    local section = derive(theme, { size = i % 20 })
    sum += measure(derive(section, { indent = 1 })) + measure(derive(section, { indent = 2 }))
    section.padding = 1
end
print(sum)
