local check = require("./modules/check")
local values, opaque = check.values, check.opaque
local note, notes = check.recorder()

do
    local a, b, c = 1
    local d, e = opaque(1, 2, 3)
    local f, g, h = opaque(1, 2), opaque(3, 4)
    local i, j = (opaque(1, 2))
    local k = 1, note("extra")
    values("1 nil nil 1 2 1 3 4 1 nil 1 extra", a, b, c, d, e, f, g, h, i, j, k, notes())
    local a = a + 1
    local a, b = b, a
    values("nil 2", a, b)
end

do
    local a, b, c = opaque(1, 2, 3)
    a, b, c = b, c, a
    values("2 3 1", a, b, c)
    a, b = b, a + b
    values("3 5", a, b)
    a, b, c = c
    values("1 nil nil", a, b, c)
    a, b = 7, a, note("extra", a)
    values("7 1 extra", a, b, notes())
    c, b, a = a, opaque(b, c)
    values("nil 1 7", a, b, c)
    a, a = 1, 2
    values("2", a)
end

do -- Objects and keys are those from before the assignment.
    local t, i = {}, 1
    local original = t
    i, t[i] = i + 1, "first"
    t[i], i = "second", i + 1
    t.x, i, t = i, 0, nil
    values("first second 3 0 nil", original[1], original[2], original.x, i, t)
    original[1], original[2] = original[2], original[1]
    values("second first", unpack(original))
    note("t", original)[note("k", 1)], note("u", original).y = note("v", 1), note("w", 2)
    values("t k u v w", notes())
end

do -- The old value stays readable until the new one is complete.
    local x = opaque(1)
    x = { x, { x }, key = x, x }
    values("1 1 1 1", x[1], x[2][1], x.key, x[3])
    x = x[1] + x[2][1] * x.key
    x = opaque(x + 1) .. x .. x
    x = `{x}/{x}`
    values("322/322", x)
end

do
    local n, s, t = opaque(10), "a", { n = 1, { 2 } }
    n += 5; n -= 1; n *= 3; n /= 4; n //= 2; n %= 3; n ^= 3
    s ..= "b" .. 1
    n *= 1 + 1
    t.n -= 3
    note("t", t)[note("k", 1)][1] ..= note("v", "x")
    counter = 1
    counter += counter
    ;(function() n += 1 end)()
    values("17 ab1 -2 2x 2 t k v", n, s, t.n, t[1][1], counter, notes())
end

do -- A function's own variable is read when the operation runs, an upvalue when it is met.
    local a = 1
    local function change() a += 10 return 100 end
    values("111", a + change())
    a += change()
    values("121", a)
    values("221", (function() return a + change() end)())
    values("131 100", a, change())
    local t = {}
    t.x, t.y = a, change()
    values("151", t.x)
end

do
    const a, b = opaque(1, 2)
    const function double(n) return 2 * n end
    local a = double(a + b)
    a += 1
    values("7", a)
end

do -- Words that are keywords only in some places.
    local const, export, continue, type = 1, 2, 3, { n = 4 }
    const += 1; export, continue = continue, export; type.n = 5
    values("2 3 2 5", const, export, continue, type.n)
end
