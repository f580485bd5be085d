-- A long string is the same value and the same key, however it was made.

local function appended(size)
    local text = ""
    for _ = 1, size do
        text ..= "x"
    end
    return text
end

for _, size in { 40, 41, 255, 256, 257, 1000 } do
    local whole = string.rep("x", size)
    local forms = { whole, appended(size), appended(size), (whole .. "y"):sub(1, -2), appended(size - 1) .. "x" }
    local other = appended(size - 1) .. "y"
    local counts = {}
    for round = 1, 100 do
        for _, a in forms do
            counts[a] = (counts[a] or 0) + 1
            assert(a ~= other and counts[other] == nil and table.find(forms, a) == 1)
            for _, b in forms do
                assert(a == b and rawequal(a, b) and not (a < b))
            end
        end
        if round % 40 == 0 then
            collectgarbage()
        end
    end
    assert(counts[whole] == 100 * #forms and next(counts, whole) == nil and next(counts, forms[2]) == nil)

    -- Appending to a key leaves it as it was.
    local longer = forms[2] .. "z"
    assert(counts[longer] == nil and counts[forms[2]] == counts[whole] and #forms[2] == size)
end

-- A key with no twin is interned itself. It may die, and its bytes with it, while others look for it.
for round = 1, 60 do
    local key = appended(3000)
    local seen = { [key] = round }
    local longer = key .. "y"
    assert(seen[string.rep("x", 3000)] == round and seen[longer] == nil and #next(seen) == 3000)
    assert(string.format("%s", key) == key and longer:sub(-2) == "xy")
end

local constant = loadstring(`return function(text) return text == "{string.rep("x", 300)}" end`)()
for _ = 1, 500 do
    assert(constant(appended(300)) and not constant(appended(299) .. "y"))
end
