-- A large program has hundreds of functions, each of which runs often but none very often.

local S = tonumber((...)) or 1

local TEMPLATE = [[
    steps[#steps + 1] = function(state)
        if state.value %% %d == 0 then
            state.hits += 1
        end
        state.value = (state.value * 31 + %d) %% 65521
    end
]]
local source = { "local steps = ..." }
for i = 1, 500 do
    table.insert(source, TEMPLATE:format(i % 9 + 2, i))
end
local steps, state = {}, { value = 1, hits = 0 }
loadstring(table.concat(source, "\n"))(steps)
for _ = 1, 2500 * S do
    for _, step in steps do
        step(state)
    end
end
print(state.value, state.hits)
