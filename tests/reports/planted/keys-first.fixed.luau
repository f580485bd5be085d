local Kind = {}
local elements = table.create(64)

local function newElement(props)
    return {
        props = props, a = 1, b = 2, c = 3, d = 4,
        [Kind] = 1,
    }
end

for i = 1, 2000000 do
    elements[i % 64 + 1] = newElement(i)
end
print(elements[1].props)
