-- Immutable state is changed by cloning it, setting a field and freezing the copy.

local S = tonumber((...)) or 1

local state = table.freeze({ score = 0, lives = 3, level = 1, name = "Ada", items = {} })
for i = 1, 700000 * S do
    local copy = if table.isfrozen(state) then table.clone(state) else state
    copy.score += i % 10
    copy.bonus = if i % 5 == 0 then i else nil
    state = table.freeze(copy)
end
print(state.score)
