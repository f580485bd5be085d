-- Splits a script of assignments into tokens and parses them into trees by recursive descent.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local NAMES = { "width", "height", "x", "margin", "scale", "total", "offset", "gap" }
local OPERATORS = { " + ", " - ", " * ", " / " }

local function writeExpression(depth)
    local form = random(if depth == 0 then 2 else 7)
    if form == 0 then
        return tostring(random(5000))
    elseif form == 1 then
        return NAMES[random(#NAMES) + 1]
    end
    local left, right = writeExpression(depth - 1), writeExpression(depth - 1)
    if form == 2 then
        return `max({left}, {right})`
    end
    local text = left .. OPERATORS[random(4) + 1] .. right
    return if form == 3 then `({text})` else text
end

local function isDigit(code)
    return code >= 48 and code <= 57
end

local function isLetter(code)
    return code >= 97 and code <= 122
end

local function tokenize(source)
    local tokens, position, length = {}, 1, #source
    while position <= length do
        local start, code = position, string.byte(source, position)
        position += 1
        if code > 32 then
            local kind = "symbol"
            if isDigit(code) then
                kind = "number"
                while position <= length and isDigit(string.byte(source, position)) do
                    position += 1
                end
            elseif isLetter(code) then
                kind = "name"
                while position <= length and isLetter(string.byte(source, position)) do
                    position += 1
                end
            end
            table.insert(tokens, { kind = kind, text = string.sub(source, start, position - 1) })
        end
    end
    table.insert(tokens, { kind = "end", text = "" })
    return tokens
end

local Parser = {}
Parser.__index = Parser

function Parser.new(tokens)
    return setmetatable({ tokens = tokens, index = 1, token = tokens[1] }, Parser)
end

function Parser:advance()
    local token = self.token
    self.index += 1
    self.token = self.tokens[self.index]
    return token
end

function Parser:expect(text)
    if self:advance().text ~= text then
        error(`expected {text}`)
    end
end

function Parser:primary()
    local token = self:advance()
    if token.kind == "number" then
        return { kind = "number", value = tonumber(token.text) }
    elseif token.kind == "name" and self.token.text == "(" then
        local operands = {}
        repeat
            self:advance()
            table.insert(operands, self:sum())
        until self.token.text ~= ","
        self:expect(")")
        return { kind = "call", name = token.text, operands = operands }
    elseif token.kind == "name" then
        return { kind = "name", name = token.text }
    elseif token.text ~= "(" then
        error(`unexpected {token.text}`)
    end
    local inner = self:sum()
    self:expect(")")
    return inner
end

function Parser:product()
    local node = self:primary()
    while self.token.text == "*" or self.token.text == "/" do
        local operator = self:advance().text
        node = { kind = "binary", operator = operator, left = node, right = self:primary() }
    end
    return node
end

function Parser:sum()
    local node = self:product()
    while self.token.text == "+" or self.token.text == "-" do
        local operator = self:advance().text
        node = { kind = "binary", operator = operator, left = node, right = self:product() }
    end
    return node
end

function Parser:script()
    local statements = {}
    while self.token.kind ~= "end" do
        local target = self:advance().text
        self:expect("=")
        table.insert(statements, { target = target, value = self:sum() })
        self:expect(";")
    end
    return statements
end

local function digest(node)
    if node.kind == "binary" then
        return (digest(node.left) * 3 + digest(node.right) + string.byte(node.operator)) % 65521
    elseif node.kind == "number" then
        return node.value
    end
    local total = #node.name
    if node.kind == "call" then
        for _, operand in node.operands do
            total += digest(operand)
        end
    end
    return total
end

return function()
    seed = 1
    local lines = {}
    for _ = 1, 300 do
        table.insert(lines, `{NAMES[random(#NAMES) + 1]} = {writeExpression(5)};`)
    end
    local source, checksum = table.concat(lines, "\n"), 0
    for _ = 1, 40 do
        for _, statement in Parser.new(tokenize(source)):script() do
            checksum += #statement.target + digest(statement.value)
        end
    end
    return checksum
end
