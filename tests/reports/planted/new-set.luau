local words = {}
for i = 1, 12 do
    words[i] = "w" .. i % 9
end

local function distinct(count)
    local seen = {}
    for i = 1, count do
        seen[words[i]] = true -- expect fallback: fills a set that starts empty
    end
    local found = 0
    for _ in seen do
        found += 1
    end
    return found
end

local total = 0
for i = 1, 500000 do
    total += distinct(1 + i % 12)
end
print(total)
