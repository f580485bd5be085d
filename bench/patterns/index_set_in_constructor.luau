-- The constructor sets `self.__index = self` on every call, as the classic idiom has it.

local S = tonumber((...)) or 1

local Account = { balance = 0 }
function Account:new(object)
    self.__index = self
    return setmetatable(object or {}, self)
end
function Account:deposit(amount)
    self.balance += amount
end

local Savings = Account:new({ rate = 2 })
local sum = 0
for i = 1, 500000 * S do
    local account = (if i % 2 == 0 then Account else Savings):new()
    account:deposit(i % 100)
    sum += account.balance * (account.rate or 1)
end
print(sum)
