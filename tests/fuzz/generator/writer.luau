-- Expands forms into Luau source, keeping track of the variables in scope. In a form:
--
--   {a|b}       one of the choices; braces without a bar are plain
--   <num>       an expression of a kind that expressions.luau lists
--   <&num>      a variable of that kind; <=num> is one that may be assigned
--   <+num>      a new local; <^num> a new parameter; <!num> a loop variable
--   <v:&num>    any of those, which a later <v> in the form repeats
--   <small>     a number from 1 to 9; <late> an iteration by which the code is hot
--   <&clock>    the number of the main loop's iteration, which also serves as an int
--   <block>     statements, on a line of its own; <change> one that upsets hot code
--   <?loop>     nothing, but the form is used only where that holds (see `Writer.holds`)
--
-- Scopes follow the indentation of a form's lines. A form that needs what is not in scope is
-- dropped, and another tried. Each program favours its own random few of the forms, since faults
-- hide in combinations that an even mixture almost never makes.
local kinds = require("./expressions")
local statements = require("./statements")

local Writer = {}
Writer.__index = Writer

local Unavailable = {}

local function pick(list)
    return list[math.random(#list)]
end

-- `features` answers the conditions that do not depend on the place, and `late` is <late>.
function Writer.new(features, late)
    return setmetatable({
        features = features,
        late = late,
        lines = {},
        variables = {},
        headers = {}, -- the line that opened each level of indentation
        level = 0,
        names = 0,
        depth = 0,
        nesting = 0,
        favourites = {},
        share = pick({ 0.15, 0.4, 1 }),
        edginess = pick({ 0, 0, 0.02, 0.1 }),
        maxDepth = math.random(if features.large then 3 else 2),
    }, Writer)
end

function Writer:favourite(forms)
    if not self.favourites[forms] then
        local chosen = { pick(forms) }
        for _, form in forms do
            -- A program that has a host is to use it.
            local weight = if not form:find("<?host>", 1, true) then 1 elseif self.features.host then 6 else 0
            for _ = 1, weight do
                if math.random() < self.share then
                    table.insert(chosen, form)
                end
            end
        end
        self.favourites[forms] = chosen
    end
    return pick(self.favourites[forms])
end

function Writer:holds(condition)
    if condition == "vararg" and self.isInLambda then
        return false
    end
    for level = self.level, 1, -1 do
        local header = self.headers[level]
        if header:find("function[^(]*%b()$") then
            if condition == "loop" then
                return false
            elseif condition == "vararg" then
                return header:find("%.%.%.%)$") ~= nil
            elseif condition == "result" then
                return header:find("= function%(num") ~= nil
            end
        elseif condition == "loop" and (header:find("do$") or header == "repeat") then
            return true
        end
    end
    return self.features[condition]
end

-- Favours the latest, so that values flow from one statement to the next.
function Writer:variable(kind, mustBeAssignable)
    local found
    for index = #self.variables, 1, -1 do
        local variable = self.variables[index]
        local isInt = variable.kind == "clock" and kind == "int" and not mustBeAssignable
        if isInt or variable.kind == kind and (variable.isAssignable or not mustBeAssignable) then
            found = variable
            if kind == "clock" or math.random() < 0.45 then
                break
            end
        end
    end
    return if found then found.name else error(Unavailable)
end

function Writer:expression(kind)
    local grammar = kinds[kind] or error(`no kind named {kind}`)
    local depth, isInLambda = self.depth, self.isInLambda
    for attempt = 1, 8 do
        local form
        if grammar.forms and depth < self.maxDepth and math.random() < 0.8 and attempt < 5 then
            form = self:favourite(grammar.forms)
        elseif grammar.edges and math.random() < self.edginess then
            form = pick(grammar.edges)
        else
            form = pick(grammar.leaves)
        end
        self.depth, self.isInLambda = depth + 1, isInLambda or form:find("function%(") ~= nil
        local text = self:try(self.expand, form, {})
        self.depth, self.isInLambda = depth, isInLambda
        if text then
            return text
        end
    end
    error(Unavailable)
end

function Writer:try(method, ...)
    local succeeded, result = pcall(method, self, ...)
    if succeeded then
        return result or true
    end
    return if result == Unavailable then nil else error(result, 0)
end

function Writer:placeholder(sign, word, declared)
    if sign == "&" or sign == "=" then
        return self:variable(word, sign == "=")
    elseif sign == "?" then
        return if self:holds(word) then "" else error(Unavailable)
    elseif sign ~= "" then
        self.names += 1
        local name = word .. self.names
        local level = self.level + (if sign == "+" then 0 else 1)
        table.insert(declared, { name = name, kind = word, level = level, isAssignable = sign ~= "!" })
        return name
    elseif word == "small" then
        return tostring(math.random(9))
    elseif word == "late" then
        return tostring(self.late + math.random(0, self.late // 3))
    end
    return self:expression(word)
end

function Writer:expand(form, bound, declared)
    form = form:gsub("{([^{}]*|[^{}]*)}", function(choices)
        return pick(choices:split("|"))
    end)
    return (form:gsub("<(%l?)(:?)([&=+^!?]?)([%l%d_]*)>", function(name, colon, sign, word)
        if colon ~= "" then
            bound[name] = self:placeholder(sign, word, declared)
            return bound[name]
        end
        return if word == "" then bound[name] else self:placeholder(sign, name .. word, declared)
    end))
end

function Writer:enter(level)
    self.level = level
    while #self.variables > 0 and self.variables[#self.variables].level > level do
        table.remove(self.variables)
    end
end

function Writer:write(form)
    local outer, bound = self.level, {}
    for indentation, line in form:gmatch("( *)([^\n]+)") do
        self:enter(outer + #indentation // 2)
        if line == "<block>" then
            self:block()
        elseif line == "<change>" then
            self:statement(statements.changes)
        else
            local declared = {}
            local text = self:expand(line, bound, declared)
            table.insert(self.lines, string.rep("  ", self.level) .. text)
            self.headers[self.level + 1] = text
            table.move(declared, 1, #declared, #self.variables + 1, self.variables)
        end
    end
    self:enter(outer)
end

function Writer:statement(forms)
    local lines, variables, level = #self.lines, #self.variables, self.level
    local nesting = self.nesting
    for _ = 1, 8 do
        if self:try(self.write, self:favourite(forms)) then
            return
        end
        self.lines = table.move(self.lines, 1, lines, 1, {})
        self.variables = table.move(self.variables, 1, variables, 1, {})
        self.level, self.nesting = level, nesting
    end
end

function Writer:block()
    self.nesting += 1
    local most = if self.nesting == 1 then 2 else 1
    for _ = 1, math.random(if self.features.large then 2 * most + 1 else most) do
        local roll = math.random()
        if roll < 0.3 and self.nesting < (if self.features.large then 3 else 2) then
            self:statement(statements.compound)
        elseif roll < 0.36 then
            self:write("if <&clock> == <late> then\n  <change>\nend")
        else
            self:statement(statements.simple)
        end
    end
    if math.random() < 0.7 then
        self:statement(statements.observations)
    end
    self.nesting -= 1
end

return Writer
