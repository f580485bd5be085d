-- Text in and out: records are written as JSON, and read back with patterns.

local escapes = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n" }
local unescapes = { ['"'] = '"', ["\\"] = "\\", n = "\n" }

local function encode(value: any): string
    if type(value) == "string" then
        return '"' .. value:gsub('["\\\n]', escapes) .. '"'
    elseif type(value) ~= "table" then
        return tostring(value)
    end
    local parts = {}
    for key, item in value do
        table.insert(parts, if #value > 0 then encode(item) else `{encode(key)}: {encode(item)}`)
    end
    return string.format(if #value > 0 then "[%s]" else "{%s}", table.concat(parts, ", "))
end

local function decode(text: string, at: number): (any, number)
    at = text:find("%S", at) :: number
    local first = text:sub(at, at)
    if first == '"' then
        local last = at
        repeat
            last = text:find('["\\]', last + 1) :: number
            local isEscape = text:byte(last) == 92
            last += if isEscape then 1 else 0
        until not isEscape
        return (text:sub(at + 1, last - 1):gsub("\\(.)", unescapes)), last + 1
    elseif first == "[" or first == "{" then
        local result = {}
        repeat
            local key, item = #result + 1, nil
            if first == "{" then
                key, at = decode(text, at + 1)
            end
            item, at = decode(text, at + 1)
            result[key] = item
        until text:sub(at, at) ~= ","
        return result, at + 1
    end
    local word = text:match("^[%w.+-]+", at) :: string
    return tonumber(word) or word == "true", at + #word
end

return function()
    local orders, total = {}, 0
    for n = 1, 3000 do
        orders[n] = {
            id = n,
            customer = { name = `Customer "{n % 97}"`, isMember = n % 3 == 0 },
            prices = { n % 13 + 0.25, n % 7 + 0.5, 19.99 },
            note = string.rep("leave it\nby the door ", n % 3),
        }
    end
    for _, order in decode(encode(orders), 1) :: any do
        total += order.prices[1] + #order.note + #order.customer.name
    end
    return total
end
