-- Assertions for the library tests.
local check = {}

-- Stricter than `==` about the sign of zero, and takes one NaN for another.
local function identical(a, b): boolean
    if type(a) == "number" and type(b) == "number" then
        return if a == b then 1 / a == 1 / b else a ~= a and b ~= b
    elseif type(a) == "vector" and type(b) == "vector" then
        return identical(a.x, b.x) and identical(a.y, b.y) and identical(a.z, b.z)
    end
    return rawequal(a, b)
end

-- Tables and buffers are compared by content.
local function alike(a, b): boolean
    if identical(a, b) then
        return true
    elseif type(a) == "buffer" and type(b) == "buffer" then
        return buffer.tostring(a) == buffer.tostring(b)
    elseif type(a) ~= "table" or type(b) ~= "table" then
        return false
    end
    for key, value in next, a do
        if not alike(value, rawget(b, key)) then
            return false
        end
    end
    for key in next, b do
        if rawget(a, key) == nil then
            return false
        end
    end
    return true
end

local function describe(values): string
    local texts = {}
    for i = 1, values.n do
        texts[i] = if type(values[i]) == "string" then `"{values[i]}"` else tostring(values[i])
    end
    return `({table.concat(texts, ", ")})`
end

-- `expect(f())(1, 2)` passes if `f` returns exactly those values.
function check.expect(...)
    local actual = table.pack(...)
    return function(...)
        local wanted = table.pack(...)
        if not alike(actual, wanted) then
            error(`expected {describe(wanted)}, got {describe(actual)}`, 2)
        end
    end
end

-- `refuse(f, 1, 2)("message")` passes if `f(1, 2)` raises exactly that message.
function check.refuse(...)
    local succeeded, actual = pcall(...)
    return function(wanted)
        if succeeded or actual ~= wanted then
            error(`expected the error "{wanted}", got {if succeeded then "none" else actual}`, 2)
        end
    end
end

return check
