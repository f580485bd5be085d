-- Bytes are read three at a time and written four at a time, as a base64 encoder does.

local S = tonumber((...)) or 1

local text, sum = string.rep("The quick brown fox jumps over", 100), 0
for _ = 1, 1300 * S do
    local out = {}
    for i = 1, #text, 3 do
        local a, b, c = string.byte(text, i, i + 2)
        local n = a * 65536 + b * 256 + c
        local high, low = n // 4096, n % 4096
        out[#out + 1] = string.char(high // 64 + 48, high % 64 + 48, low // 64 + 48, low % 64 + 48)
    end
    sum += #table.concat(out)
end
print(sum)
