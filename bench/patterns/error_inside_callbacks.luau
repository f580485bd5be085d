-- Errors pass through a metamethod and through a callback of `gsub`.

local S = tonumber((...)) or 1

local Enum = setmetatable({ red = "1", green = "2" }, {
    __index = function(_, key)
        error(`{key} is no member`, 2)
    end,
})
local function expand(text)
    return (text:gsub("%a+", function(name)
        return Enum[name]
    end))
end

local sum = 0
for i = 1, 30000 * S do
    local ok, text = pcall(expand, if i % 2 == 0 then "red green" else "red blue")
    sum += if ok then #text else 1
end
print(sum)
