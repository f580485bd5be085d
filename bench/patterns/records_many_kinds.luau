-- One visitor reads the common fields of syntax nodes of many different kinds.

local S = tonumber((...)) or 1

local function nodesAt(line)
    return {
        { kind = "number", value = 1, line = line },
        { kind = "name", name = "x", scope = 1, line = line },
        { kind = "call", callee = 1, arguments = 2, isMethod = false, line = line },
        { line = line, kind = "break" },
        { kind = "binary", operator = "+", left = 1, right = 2, line = line },
        { kind = "if", condition = 1, body = 2, line = line },
        { label = "top", kind = "while", condition = 1, line = line },
        { kind = "return", line = line, values = 0 },
        { kind = "index", object = 1, key = 2, line = line },
        { kind = "string", quote = "'", value = 2, line = line },
    }
end

local nodes, sum = {}, 0
for line = 1, 100 do
    table.move(nodesAt(line), 1, 10, #nodes + 1, nodes)
end
for _ = 1, 4000 * S do
    for _, node in nodes do
        sum += node.line + #node.kind + (node.value or 0)
    end
end
print(sum)
