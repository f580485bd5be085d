-- A state machine with many states and locals, as translated code has.

local S = tonumber((...)) or 1

local STATES, LOCALS = 600 * S, 100
local source = { "return function(steps, b) local pc = 1" }
for v = 1, LOCALS do
    source[#source + 1] = `local r{v} = {v}`
end
source[#source + 1] = "for _ = 1, steps do"

local function arm(low, high)
    if low == high then
        local terms = `r{low * 7 % LOCALS + 1} + r{low * 13 % LOCALS + 1}`
        local value = `bit32.band({terms} + buffer.readu8(b, {low % 256}), 65535)`
        source[#source + 1] = `r{low % LOCALS + 1} = {value} pc = {low % STATES + 1}`
        return
    end
    local middle = (low + high) // 2
    source[#source + 1] = `if pc <= {middle} then`
    arm(low, middle)
    source[#source + 1] = "else"
    arm(middle + 1, high)
    source[#source + 1] = "end"
end

arm(1, STATES)
source[#source + 1] = "end return r1 + r2 + r50 end"
print(loadstring(table.concat(source, "\n"))()(5000000, buffer.create(256)))
