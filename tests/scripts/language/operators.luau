local check = require("./modules/check")
local values, opaque = check.values, check.opaque

values("14 20 -4 512 0.25 2", 2 + 3 * 4, (2 + 3) * 4, -2 ^ 2, 2 ^ 3 ^ 2, 2 ^ -2, 8 - 4 - 2)
values("true false 33 3", 1 < 2 == true, not 1 == 2, 1 + 2 .. 3, 1 and nil or 3)
values("-4 2 -2 1.5 inf", -7 // 2, -7 % 3, 7 % -3, 5.5 % 2, 1 // 0)
values("15 6 -2 12 1.5x", "10" + 5, "0x2" * " 3 ", -"2", 1 .. 2, 1.5 .. "x")
values("3 0 2", #opaque("a\0b"), #"", #{ 1, 2 })

-- Each operator gives the same on constants, on one constant and on none.
local samples = { "0", "-0", "1", "-3", "2", "0.25", "7.5", "1e308", "(1/0)", "(0/0)" }
for _, op in { "+", "-", "*", "/", "//", "%", "^", "<", "<=", ">", ">=", "==", "~=" } do
    for _, a in samples do
        local rows = {}
        for _, b in samples do
            table.insert(rows, `y = {b} agree(({a}) {op} {b}, x {op} {b}, ({a}) {op} y, x {op} y)`)
        end
        loadstring(`local agree, x, y = ... x = {a} {table.concat(rows, "\n")}`)(function(r, ...)
            values(check.show(r, r, r), ...)
        end)
    end
end

local nan = opaque(0 / 0)
values("false false false true", nan < 1, nan >= 1, nan == nan, nan ~= nan)
values("true true", not (nan < 1), not (1 <= nan))
values("true true", opaque("a") < "b", opaque("a") < "a\0")
values("true false", "Z" < opaque("a"), opaque("\xff") < "a")
values("false false true", opaque(1) == "1", opaque(nil) == false, opaque(0) == -0)

-- Every mix of `and`, `or` and `not`, as a value, as a condition and assigned to an operand.
local function AND(a, b) if a then return b end return a end
local function OR(a, b) if a then return a end return b end
local formulas = {
    ["a and b or c"] = function(a, b, c) return OR(AND(a, b), c) end,
    ["a or b and c"] = function(a, b, c) return OR(a, AND(b, c)) end,
    ["(a or b) and c"] = function(a, b, c) return AND(OR(a, b), c) end,
    ["b and (c or a)"] = function(a, b, c) return AND(b, OR(c, a)) end,
    ["c or b or a"] = function(a, b, c) return OR(c, OR(b, a)) end,
    ["not a and b"] = function(a, b) return AND(not a, b) end,
    ["not (a or b) or c"] = function(a, b, c) return OR(not OR(a, b), c) end,
    ["a == b and c or a ~= c"] = function(a, b, c) return OR(AND(a == b, c), a ~= c) end,
    ["(a and nil) or (b and 5)"] = function(a, b) return OR(AND(a, nil), AND(b, 5)) end,
    ["true and a or false"] = function(a) return OR(a, false) end,
    ["if b then c elseif c then a else 9"] = function(a, b, c)
        if b then return c elseif c then return a end
        return 9
    end,
}
local choices = table.pack(nil, false, 0)
for formula, meaning in formulas do
    local f = loadstring(`local a, b, c = ... local value, taken = {formula}, false\n`
        .. `if {formula} then taken = true end a = {formula} return value, taken, a`)
    for i = 0, 26 do
        local a, b = choices[i % 3 + 1], choices[i // 3 % 3 + 1] and 1
        local c = choices[i // 9 + 1] and "c"
        local expected = meaning(a, b, c)
        values(check.show(expected, not not expected, expected), f(a, b, c))
    end
end

local note, notes = check.recorder()
local _ = note("a", 1) > note("b", 2), note("c", false) and note("d"), note("e", 1) or note("f")
_ = note("g", "") .. note("h", "") .. note("i", ""), if note("j") then note("k") else note("l")
values("a b c e g h i j l", notes())

local v = vector.create(1, 2, 4)
values("2, 4, 8 0, 0, 0 1, 4, 16 -1, -2, -4", v + v, v - v, v * v, -v)
values("2, 4, 8 0.5, 1, 2 4, 2, 1 0, 1, 2", 2 * v, v / 2, 4 / v, v // 2)
values("1 2 4 true", v.x, v.Y, v["z"], v == vector.create(1, 2, 4))
