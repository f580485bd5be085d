-- A chain of comparisons with long constants, such as the names of XML namespaces.

local S = tonumber((...)) or 1

local function kindOf(namespace)
    if namespace == "http://schemas.example.com/office/2006/main/document" then
        return 1
    elseif namespace == "http://schemas.example.com/office/2006/main/graphics" then
        return 2
    elseif namespace == "http://schemas.example.com/office/2006/main/workbook" then
        return 3
    end
    return 0
end

local namespaces, sum = {}, 0
for i, name in { "document", "graphics", "workbook", "settings" } do
    namespaces[i] = "http://schemas.example.com/office/2006/main/" .. name
end
for i = 1, 12000000 * S do
    sum += kindOf(namespaces[i % 4 + 1])
end
print(sum)
