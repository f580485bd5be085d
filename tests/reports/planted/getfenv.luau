gravity = 9.8

local function fall(steps)
    local speed = 0
    for _ = 1, steps do
        local settings = getfenv() -- expect fallback: `getfenv` is a real call
        speed = speed * 0.99 + settings.gravity
    end
    return speed
end

local result = 0
for _ = 1, 3000 do
    result += fall(1000)
end
print(result)
