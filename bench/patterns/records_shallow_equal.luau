-- Two records are compared key by key in both directions, to skip needless updates.

local S = tonumber((...)) or 1

local function isSame(a, b)
    for key, value in a do
        if b[key] ~= value then
            return false
        end
    end
    for key in b do
        if a[key] == nil then
            return false
        end
    end
    return true
end

local previous, sum = {}, 0
for i = 1, 450000 * S do
    local props = { x = 1, y = 2, text = "label", visible = true, size = i // 10, font = "mono" }
    sum += if isSame(props, previous) then 1 else 0
    previous = props
end
print(sum)
