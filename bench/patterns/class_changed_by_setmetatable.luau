-- A state machine moves an object between states by changing its metatable.

local S = tonumber((...)) or 1

local Idle, Walking, Running = {}, {}, {}
for state, following in { [Idle] = Walking, [Walking] = Running, [Running] = Idle } do
    state.__index = state
    function state:step()
        self.steps += 1
        setmetatable(self, following)
    end
end

local actor, sum = setmetatable({ steps = 0 }, Idle), 0
for _ = 1, 1000000 * S do
    actor:step()
    sum += if getmetatable(actor) == Running then actor.steps else 0
end
print(sum)
