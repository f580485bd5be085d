-- A cache is keyed by long paths, and asked with the strings that a list holds.

local S = tonumber((...)) or 1

local function pathOf(i)
    return `ReplicatedStorage/Packages/_Index/library/src/module{i}.luau`
end

local cache, wanted, sum = {}, {}, 0
for i = 1, 2000 do
    cache[pathOf(i)] = i
    wanted[i] = pathOf(i * 7 % 2500)
end
for _ = 1, 3500 * S do
    for _, path in wanted do
        sum += cache[path] or 0
    end
end
print(sum)
