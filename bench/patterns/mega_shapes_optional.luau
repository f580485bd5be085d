-- Records with twelve optional fields, in every combination.

local S = tonumber((...)) or 1

local function make(n)
    local record = {}
    if n % 2 == 0 then
        record.a = 1
    end
    if n // 2 % 2 == 0 then
        record.b = 1
    end
    if n // 4 % 2 == 0 then
        record.c = 1
    end
    if n // 8 % 2 == 0 then
        record.d = 1
    end
    if n // 16 % 2 == 0 then
        record.e = 1
    end
    if n // 32 % 2 == 0 then
        record.f = 1
    end
    if n // 64 % 2 == 0 then
        record.g = 1
    end
    if n // 128 % 2 == 0 then
        record.h = 1
    end
    if n // 256 % 2 == 0 then
        record.i = 1
    end
    if n // 512 % 2 == 0 then
        record.j = 1
    end
    if n // 1024 % 2 == 0 then
        record.k = 1
    end
    if n // 2048 % 2 == 0 then
        record.l = 1
    end
    record.id = n
    return record
end

local records, sum = {}, 0
for i = 1, 4096 do
    records[i] = make(i)
end
for _ = 1, 1000 * S do
    for _, record in records do
        sum += record.id + (record.c or 0) + (record.k or 0) + (record.zz or 0)
        record.id += 1
    end
end
print(sum)
