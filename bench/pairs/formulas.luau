-- Evaluates trees of six node classes with inheritance, after a visitor folds their constants.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local function class(base)
    local new = setmetatable({}, base)
    new.__index = new
    return new
end

local Expression = class()

function Expression:isConstant()
    return false
end

local Constant = class(Expression)

function Constant.new(value)
    return setmetatable({ value = value }, Constant)
end

function Constant:isConstant()
    return true
end

function Constant:eval()
    return self.value
end

function Constant:accept(visitor)
    return visitor:visitLeaf(self)
end

local Input = class(Expression)

function Input.new(slot)
    return setmetatable({ slot = slot }, Input)
end

function Input:eval(inputs)
    return inputs[self.slot]
end

function Input:accept(visitor)
    return visitor:visitLeaf(self)
end

local Binary = class(Expression)

function Binary.new(kind, left, right)
    return setmetatable({ left = left, right = right }, kind)
end

function Binary:accept(visitor)
    return visitor:visitBinary(self)
end

local Sum, Product, Gap = class(Binary), class(Binary), class(Binary)

function Sum:eval(inputs)
    return self.left:eval(inputs) + self.right:eval(inputs)
end

function Product:eval(inputs)
    return self.left:eval(inputs) * self.right:eval(inputs) % 1009
end

function Gap:eval(inputs)
    return math.abs(self.left:eval(inputs) - self.right:eval(inputs))
end

local Choice = class(Expression)

function Choice.new(test, even, odd)
    return setmetatable({ test = test, even = even, odd = odd }, Choice)
end

function Choice:eval(inputs)
    return if self.test:eval(inputs) % 2 == 0 then self.even:eval(inputs) else self.odd:eval(inputs)
end

function Choice:accept(visitor)
    return visitor:visitChoice(self)
end

local Folder = class()

function Folder.new()
    return setmetatable({ folded = 0 }, Folder)
end

function Folder:visitLeaf(node)
    return node
end

function Folder:visitBinary(node)
    local copy = Binary.new(getmetatable(node), node.left:accept(self), node.right:accept(self))
    if copy.left:isConstant() and copy.right:isConstant() then
        self.folded += 1
        return Constant.new(copy:eval(nil))
    end
    return copy
end

function Folder:visitChoice(node)
    local test = node.test:accept(self)
    if test:isConstant() then
        self.folded += 1
        return if test.value % 2 == 0 then node.even:accept(self) else node.odd:accept(self)
    end
    return Choice.new(test, node.even:accept(self), node.odd:accept(self))
end

local OPERATORS = { Sum, Product, Gap }

local function generate(depth)
    if depth == 0 or random(10) == 0 then
        return if random(2) == 0 then Constant.new(random(100)) else Input.new(random(4) + 1)
    elseif random(7) == 0 then
        return Choice.new(generate(depth - 1), generate(depth - 1), generate(depth - 1))
    end
    return Binary.new(OPERATORS[random(3) + 1], generate(depth - 1), generate(depth - 1))
end

return function()
    seed = 1
    local folder, checksum = Folder.new(), 0
    for _ = 1, 150 do
        local formula = generate(8):accept(folder)
        for row = 1, 50 do
            checksum += formula:eval({ row, random(100), random(10), row % 7 })
        end
    end
    return checksum + folder.folded
end
