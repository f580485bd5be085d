-- Parsed log entries each keep a long field that has only a few different values.

local S = tonumber((...)) or 1

local lines, entries, sum = {}, {}, 0
for i = 1, 20 do
    lines[i] = `200|Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) `
        .. `Chrome/1{i}.0.0.0 Safari/537.36`
end
for i = 1, 650000 * S do
    local line = lines[i % 20 + 1]
    entries[i] = line:sub(line:find("|", 1, true) + 1)
    sum += #entries[i]
end
print(sum)
