-- Strings are ordered by unsigned bytes, whatever follows them in memory.

local function isBefore(a, b)
    for index = 1, math.min(#a, #b) do
        if a:byte(index) ~= b:byte(index) then
            return a:byte(index) < b:byte(index)
        end
    end
    return #a < #b
end

local texts = {}
for size = 0, 10 do
    for _, last in { "", "\0", "\1", "a", "\128", "\255" } do
        table.insert(texts, string.rep("a", size) .. last)
    end
end
for _, a in texts do
    for _, b in texts do
        assert((a < b) == isBefore(a, b) and (b <= a) ~= isBefore(a, b))
    end
end
table.sort(texts)
for index = 2, #texts do
    assert(not isBefore(texts[index], texts[index - 1]))
end

local codes = {}
for count = 0, 260 do
    local text = string.char(table.unpack(codes))
    assert(#text == count and (count == 0 or text:byte(count) == codes[count]))
    assert(text == buffer.tostring(buffer.fromstring(text)))
    table.insert(codes, count * 37 % 256)
end
