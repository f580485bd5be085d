-- A field whose name is over 40 bytes long is read and written.

local S = tonumber((...)) or 1

local function bump(object)
    object.aVeryLongFieldNameThatGeneratedCodeMightWellUse_1 += 1
    return object.aVeryLongFieldNameThatGeneratedCodeMightWellUse_1
end

local object, sum = { aVeryLongFieldNameThatGeneratedCodeMightWellUse_1 = 1 }, 0
for _ = 1, 30000000 * S do
    sum += bump(object)
end
print(sum)
