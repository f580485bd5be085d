-- Private data of short-lived objects lies in a table with weak keys.

local S = tonumber((...)) or 1

local private, recent, sum = setmetatable({}, { __mode = "k" }), {}, 0
for i = 1, 230000 * S do
    local object = {}
    private[object] = { id = i }
    recent[i % 500 + 1] = object
    sum += private[recent[i // 2 % 500 + 1] or object].id
end
print(sum)
