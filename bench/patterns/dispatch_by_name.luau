-- An interpreter picks the handler of each instruction from a table, by its name.

local S = tonumber((...)) or 1

local handlers, program = {}, {}
for i = 1, 24 do
    handlers["op" .. i] = function(machine, operand)
        machine.value = (machine.value + operand * i) % 65521
    end
end
for i = 1, 500 do
    program[i] = { name = "op" .. i * 7 % 24 + 1, operand = i }
end
local machine = { value = 0 }
for _ = 1, 6000 * S do
    for _, instruction in program do
        handlers[instruction.name](machine, instruction.operand)
    end
end
print(machine.value)
