-- Objects, methods and short-lived garbage: differentiates an expression tree again and again.

local function class()
    local methods = {}
    methods.__index = methods
    return methods
end

local Constant, Variable, Sum, Product = class(), class(), class(), class()

local function constant(value: number)
    return setmetatable({ value = value }, Constant)
end

local function sum(left, right)
    if left.value == 0 or right.value == 0 then
        return if left.value == 0 then right else left
    end
    return setmetatable({ left = left, right = right }, Sum)
end

local function product(left, right)
    if left.value == 0 or right.value == 0 then
        return constant(0)
    end
    return setmetatable({ left = left, right = right }, Product)
end

function Constant:at(_x)
    return self.value
end
function Variable:at(x)
    return x
end
function Sum:at(x)
    return self.left:at(x) + self.right:at(x)
end
function Product:at(x)
    return self.left:at(x) * self.right:at(x)
end

function Constant:derivative()
    return constant(0)
end
function Variable:derivative()
    return constant(1)
end
function Sum:derivative()
    return sum(self.left:derivative(), self.right:derivative())
end
function Product:derivative()
    return sum(
        product(self.left:derivative(), self.right),
        product(self.left, self.right:derivative())
    )
end

return function()
    -- The seventh derivative of (x + 1)(x + 2)...(x + 7) is 7! everywhere.
    local x = setmetatable({}, Variable)
    local expression = constant(1)
    for root = 1, 7 do
        expression = product(expression, sum(x, constant(root)))
    end
    for _ = 1, 7 do
        expression = expression:derivative()
    end
    assert(expression:at(3) == 5040)
end
