-- Each of many objects has its own small weak set of observers.

local S = tonumber((...)) or 1

local WEAK, observers, subjects, sum = { __mode = "k" }, {}, {}, 0
for i = 1, 100 do
    observers[i] = { id = i }
end
for i = 1, 450000 * S do
    local watching = setmetatable({}, WEAK)
    watching[observers[i % 100 + 1]] = true
    subjects[i % 30000 + 1] = watching
    sum += next(watching).id
end
print(sum)
