-- Reports on orders through a list class whose methods take closures that capture locals.

local seed = 1

local function random(limit)
    seed = (seed * 1021 + 12345) % 1048573
    return seed % limit
end

local List = {}
List.__index = List

function List.new()
    return setmetatable({ items = {} }, List)
end

function List:add(item)
    table.insert(self.items, item)
end

function List:each(visit)
    for _, item in self.items do
        visit(item)
    end
end

function List:map(convert)
    local result = List.new()
    for _, item in self.items do
        result:add(convert(item))
    end
    return result
end

function List:filter(accepts)
    local result = List.new()
    for _, item in self.items do
        if accepts(item) then
            result:add(item)
        end
    end
    return result
end

function List:reduce(total, combine)
    for _, item in self.items do
        total = combine(total, item)
    end
    return total
end

function List:any(accepts)
    for _, item in self.items do
        if accepts(item) then
            return true
        end
    end
    return false
end

local function makeOrders(count)
    local orders = List.new()
    for _ = 1, count do
        local lines = List.new()
        for _ = 0, random(6) do
            lines:add({ product = random(40), price = random(200) + 1, quantity = random(5) + 1 })
        end
        orders:add({ region = random(4), lines = lines })
    end
    return orders
end

local function report(orders, region, product, discount)
    local invoices = orders
        :filter(function(order)
            return order.region ~= region
        end)
        :map(function(order)
            local total = order.lines:reduce(0, function(sum, line)
                return sum + line.quantity * math.max(line.price - discount, 1)
            end)
            return { order = order, total = total }
        end)
    local largest, units = 0, 0
    invoices:each(function(invoice)
        largest = math.max(largest, invoice.total)
        invoice.order.lines:each(function(line)
            units += line.quantity
        end)
    end)
    local revenue = invoices
        :filter(function(invoice)
            return invoice.order.lines:any(function(line)
                return line.product == product
            end)
        end)
        :reduce(0, function(sum, invoice)
            return sum + invoice.total
        end)
    return largest + units + revenue
end

return function()
    seed = 1
    local orders = makeOrders(1000)
    local checksum = 0
    for day = 1, 300 do
        checksum += report(orders, day % 4, day % 40, day % 15)
    end
    return checksum
end
