-- Numbers that lead to indices are kept whole, until one turns out not to be.

local items = { [0] = "zero", [0.5] = "half", [-1] = "minus", [2 ^ 40] = "far" }
for index = 1, 40 do
    items[index] = index
end

local shapes = {
    "return items[a + b], 1 / (a + b)",
    "return items[a * b], 1 / (a * b)",
    "return items[(a - 1) * b + 1], 1 / a",
    "return items[a], items[a + 1], 1 / a",
    "local at, seen = a, 0 for _ = 1, 3 do seen = items[at] at = at + b end return seen, 1 / at",
    "local at = a + 0 while items[at] and at < 20 and at > 0 do at = at * 2 + b end return 1 / at",
    "return string.byte('abcdefghijklmnop', a + b), 1 / (a + b)",
}
local odd = { -0, 0, 0.5, 1.5, -1, -3, 2 ^ 26 + 1, 2 ^ 31, -2 ^ 31, 2 ^ 40, 0 / 0, 1 / 0, "2" }

local function outcome(run, a, b)
    local results = table.pack(pcall(run, items, a, b))
    for index = 1, results.n do
        results[index] = if results[1] == false then "error" else tostring(results[index])
    end
    return (table.concat(results, " ", 1, if results[1] == "error" then 1 else results.n)
        :gsub("%-nan", "nan"))
end

for _, body in shapes do
    local source = `return function(items, a, b) {body} end`
    for _, value in odd do
        local hot = loadstring(source)()
        for round = 1, 450 do
            hot(items, round % 3 + 1, 2)
        end
        for _, pair in { { value, 2 }, { 2, value }, { value, value }, { 0, value } } do
            if body:find("while") and pair[2] ~= 2 then
                continue -- it might not end
            end
            local cold = loadstring(source)()
            assert(outcome(hot, pair[1], pair[2]) == outcome(cold, pair[1], pair[2]), body)
        end
    end
end
