-- A large cache with weak values is asked while the program makes other garbage.

local S = tonumber((...)) or 1

local cache, held, sum = setmetatable({}, { __mode = "v" }), {}, 0
local function load(id)
    local asset = cache[id] or { size = id % 100 }
    cache[id] = asset
    return asset
end

for i = 1, 50000 do
    held[i] = load(i * 31)
end
for i = 1, 180000 * S do
    local request = { asset = load(i * 7919 % 100000 * 31), parts = table.create(8, i) }
    sum += request.asset.size + #request.parts
end
print(sum + #held)
