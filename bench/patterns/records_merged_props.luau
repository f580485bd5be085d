-- Defaults and overrides are merged into a new table, whose fields are then read by name.

local S = tonumber((...)) or 1

local function merge(...)
    local merged = {}
    for i = 1, select("#", ...) do
        for key, value in pairs((select(i, ...))) do
            merged[key] = value
        end
    end
    return merged
end

local defaults, sum = { width = 100, height = 20, visible = true, text = "", order = 0 }, 0
for i = 1, 180000 * S do
    local props = merge(defaults, { width = i % 50, colour = "red" })
    sum += props.width * props.height + (props.padding or 0)
end
print(sum)
