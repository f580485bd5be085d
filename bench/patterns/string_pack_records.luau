-- Binary records are packed into strings and unpacked.

local S = tonumber((...)) or 1

local FORMAT, sum = "<I4i2fs1z", 0
for i = 1, 300000 * S do
    local record = string.pack(FORMAT, i, i % 1000 - 500, i / 4, "name", "tag")
    local id, delta, weight, name, tag, after = string.unpack(FORMAT, record)
    sum += id + delta + weight + #name + #tag + after + string.packsize("<I4i2f")
end
print(sum)
