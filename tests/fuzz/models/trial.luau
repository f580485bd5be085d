-- Calls the function under test and compares what it does with what its model says.
--
-- A function has more than one implementation: in the library, as a builtin of the interpreter, and
-- in native code, which may fold constants. So each seed calls it from a site of one style.
local Random = require("./random")

local Trial = {}
Trial.__index = Trial

local WARM_CALLS = 12

function Trial.new(name, seed)
    local random = Random.new(seed)
    local isPure = string.sub(name, 1, 7) == "string."
    local style = if isPure
        then random:among("value", "global", "method", "literal")
        else random:among("value", "global", "global")
    return setmetatable({ name = name, random = random, style = style, sites = {} }, Trial)
end

-- What a library makes of a number where it wants a whole one. Nil gives the default.
function Trial.whole(number, default)
    if number == nil then
        return default
    end
    return (if number < 0 then math.ceil(number) else math.floor(number)) + 0
end

function Trial.returns(...)
    return table.pack(...)
end

function Trial.raises(text)
    return { error = text }
end

local function literalOf(value)
    if type(value) == "string" then
        local escaped = ""
        for index = 1, #value do
            local byte = string.byte(value, index)
            local isPlain = byte >= 32 and byte < 127 and byte ~= 34 and byte ~= 92
            escaped ..= if isPlain then string.char(byte) else string.format("\\%03d", byte)
        end
        return `"{escaped}"`
    elseif type(value) == "number" and math.abs(value) < math.huge then
        return tostring(value)
    elseif type(value) == "boolean" or type(value) == "nil" then
        return tostring(value)
    end
    return nil
end

function Trial.show(...)
    local shown = ""
    for index = 1, math.min(select("#", ...), 20) do
        local value = select(index, ...)
        local text = if type(value) == "table" or type(value) == "function"
            then type(value)
            elseif type(value) == "buffer" then `buffer of {buffer.len(value)}`
            else literalOf(value) or tostring(value)
        shown ..= (if index > 1 then ", " else "") .. string.sub(text, 1, 200)
    end
    return shown
end

function Trial.isSame(left, right)
    if type(left) == "number" and type(right) == "number" then
        return if left == left then left == right and 1 / left == 1 / right else right ~= right
    end
    return rawequal(left, right)
end

function Trial:note(text)
    table.insert(self.notes, text)
end

function Trial.require(holds, problem)
    if not holds then
        error(problem, 0)
    end
end

-- The count of results is fixed where it is known, since builtins are only inlined then.
local function siteFor(self, results, ...)
    local arguments, parameters = {}, {}
    for index = 1, select("#", ...) do
        parameters[index] = `a{index}`
        arguments[index] = self.style == "literal" and literalOf((select(index, ...))) or `a{index}`
    end
    local call = `{self.name}({table.concat(arguments, ", ")})`
    if self.style == "method" and type((...)) == "string" then
        call = `a1:{string.sub(self.name, 8)}({table.concat(arguments, ", ", 2)})`
    end
    local body = if results == 0
        then call
        elseif results == 1 then `return ({call})`
        else `return {call}`
    local source = `return function({table.concat(parameters, ", ")}) {body} end`
    self.sites[source] = self.sites[source] or assert(loadstring(source, "=site"))()
    return self.sites[source]
end

-- Gives what `pcall` does. `results` is how many to keep, or nil for all.
function Trial:call(results, ...)
    if self.style == "value" or select("#", ...) > 100 then
        self.subject = self.subject or assert(loadstring(`return {self.name}`))()
        return pcall(self.subject, ...)
    end
    return pcall(siteFor(self, results, ...), ...)
end

local function compare(expected, succeeded, ...)
    if expected.error then
        if succeeded or not string.find(tostring((...)), expected.error, 1, true) then
            error(`it gives {Trial.show(...)}, and not the error '{expected.error}'`, 0)
        end
        return
    end
    local agrees = succeeded and select("#", ...) == expected.n
    local found = { ... }
    for index = 1, expected.n do
        agrees = agrees and Trial.isSame(found[index], expected[index])
    end
    if not agrees then
        local wanted = Trial.show(table.unpack(expected, 1, expected.n))
        error(`it {if succeeded then "gives" else "raises"} ({Trial.show(...)}), not ({wanted})`, 0)
    end
end

function Trial:expect(expected, ...)
    self:note(`{self.name}({Trial.show(...)}), called by {self.style}`)
    compare(expected, self:call(expected.n, ...))
    -- A site with constants is never used again, so it is warmed here.
    if self.style == "literal" and select("#", ...) <= 100 then
        local site = siteFor(self, expected.n, ...)
        for _ = 1, WARM_CALLS do
            compare(expected, pcall(site, ...))
        end
    end
end

-- For a call that must give one new object.
function Trial:result(...)
    self:note(`{self.name}({Trial.show(...)}), called by {self.style}`)
    local succeeded, result = self:call(1, ...)
    Trial.require(succeeded, `it raises {Trial.show(result)}`)
    return result
end

return Trial
