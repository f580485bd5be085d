-- `string.find`, `string.match`, `string.gmatch` and `string.gsub`.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local find, match, gmatch, gsub = string.find, string.match, string.gmatch, string.gsub
expect(find("a.b", ".", 1, true))(2, 2)
expect(find("abcabc", "bc", -3))(5, 6)
expect(find("abc", "", 4))(4, 3)
expect(find("abc", "", 5))(nil)
expect(find("abc", "abcd"))(nil)
expect(find(("a"):rep(100) .. "b", "aab"))(99, 101)
expect(find(("a"):rep(9), "ab"))(nil)
expect(find("key = value", "(%w+)%s*=%s*()"))(1, 6, "key", 7)
expect(find("ab", "^b", 2))(2, 2)
expect(match("  padded  ", "^%s*(.-)%s*$"))("padded")
expect(match("2024-02-29", "((%d+)-(%d+))"))("2024-02", "2024", "02")
expect(match("a/b/c.txt", "(.*)/(.-)%.?(%a*)$"))("a/b", "c", "txt")
expect(match("f(a(b)c)d)", "%b()"), match("'a'b'", "%b''"), match("(()", "^%b()"))(
    "(a(b)c)", "'a'", nil
)
expect(match("say 'hi' \"there\"", "([\"'])(.-)%1"))("'", "hi")
expect(match("THE (quick) fox", "%f[%l]%a+"), match("end", "()%f[%W]"), match("aa", "()%1"))(
    "quick", 4, nil
)
expect(match("a-]", "[]a-]+"), match("^a", "^^a"), match("a$b", "a$b"), match("*a", "*a"))(
    "a-]", "^a", "a$b", "*a"
)
expect(
    match("a\0b", "%z"), match("a\0b", "[^%z]+$"), match("\200", "[\128-\255]"), match("y", "%y")
)("\x00", "b", "\xC8", "y")

local everyByte = {}
for code = 0, 255 do
    everyByte[code + 1] = string.char(code)
end
local sizes = {}
for letter in gmatch("acdglpsuwx", ".") do
    local rest, count = gsub(table.concat(everyByte), "%" .. letter, "")
    expect(gsub(rest, `[%{letter:upper()}]`, ""))("", 256 - count)
    table.insert(sizes, count)
end
expect(sizes)({ 52, 33, 10, 94, 26, 32, 6, 26, 62, 22 })

local function all(...)
    local found = {}
    for first, second in gmatch(...) do
        table.insert(found, if second then first .. "=" .. second else first)
    end
    return found
end
expect(all("one two", "%a+"), all("a:1,b:2", "(%a):(%d)"))({ "one", "two" }, { "a=1", "b=2" })
expect(all("ab", "()"), all("a,b", "[^,]*"), all("a^a", "^a"), match("a^a", "^a"))(
    { 1, 2, 3 }, { "a", "", "b", "" }, { "^a" }, "a"
)

expect(gsub("hello world", "o", "0"))("hell0 w0rld", 2)
expect(gsub("hello world", "(%w+) (%w+)", "%2 %1 %0 %%"))("world hello hello world %", 1)
expect(gsub("abc", "", "-"))("-a-b-c-", 4)
expect(gsub("abc", "%w*", "x"))("xx", 2)
expect(gsub("aaa", "^a", "b"))("baa", 1)
expect(gsub("aaa", "a", 7, 2))("77a", 2)
expect(gsub("aaa", "a", "b", 0))("aaa", 0)
expect(gsub("abc", "()b", "%1"))("a2c", 1)
expect(gsub("abc", "b", "[%1]"))("a[b]c", 1)
expect(gsub("$a $b $c", "%$(%a)", { a = 1, b = false }))("1 $b $c", 3)
expect(gsub("abc", ".", setmetatable({}, { __index = function(_, key) return key:upper() end })))(
    "ABC", 3
)
expect(gsub("a1b2", "(%a)(%d)", function(letter, digit) return letter == "b" and digit end))(
    "a12", 2
)
refuse(gsub, "a", "a", "%2")("invalid capture index")
refuse(gsub, "a", "a", "%")("invalid use of '%' in replacement string")
refuse(gsub, "a", "a", true)(
    "invalid argument #3 to 'gsub' (string/function/table expected, got boolean)"
)
refuse(gsub, "a", "a", { a = {} })("invalid replacement value (a table)")

refuse(find, "a", "%")("malformed pattern (ends with '%')")
refuse(find, "a", "[a")("malformed pattern (missing ']')")
refuse(find, "a", "[]")("malformed pattern (missing ']')")
refuse(find, "a", "%ba")("malformed pattern (missing arguments to '%b')")
refuse(find, "a", "%fa")("missing '[' after '%f' in pattern")
refuse(find, "a", "(a")("unfinished capture")
refuse(match, "a", "a)")("invalid pattern capture")
refuse(find, "a", "(a%1)")("invalid capture index %1")
refuse(find, "a", "%0")("invalid capture index %0")
refuse(find, "a", ("()"):rep(33))("too many captures")
refuse(find, ("a"):rep(300), ("a?"):rep(300))("pattern too complex")
-- A fault counts only if matching reaches it.
expect(find("b", "a["))(nil)
expect(select("#", match("a", ("()"):rep(32))))(32)
-- Length is no limit, of the subject or of the pattern.
expect(find(("ab"):rep(1e5) .. "c", "^.-c$"))(1, 200001)
expect(find(("ab"):rep(1000), ("%a."):rep(1000)))(1, 2000)

-- A pattern in use outlives its place among those that are kept.
local words = gmatch("one two", "%l+")
local function useManyPatterns(digit)
    for i = 1, 1000 do
        assert(match(`{i}x`, `^{i}(.)`) == "x")
    end
    return digit + 1
end
expect(words(), gsub("1 2 3", "%d", useManyPatterns), words())("one", "2 3 4", "two")

-- Random patterns, against matching by the definition.
local atoms = { a = "a", b = "b", ["."] = "abc", ["[ab]"] = "ab", ["[^a]"] = "bc" }
local atomNames = { "a", "b", ".", "[ab]", "[^a]" }
local repeats = { "", "", "?", "*", "+", "-" }

local function endOfMatch(text, at, items, index, mustEnd)
    local item = items[index]
    if not item then
        return (not mustEnd or at > #text) and at - 1
    end
    local run = 0
    while at + run <= #text and find(atoms[item.atom], text:sub(at + run, at + run), 1, true) do
        run += 1
    end
    local fewest = if item.times == "" or item.times == "+" then 1 else 0
    local most = if item.times == "" or item.times == "?" then math.min(run, 1) else run
    for i = 0, most - fewest do
        local taken = if item.times == "-" then fewest + i else most - i
        local last = endOfMatch(text, at + taken, items, index + 1, mustEnd)
        if last then
            return last
        end
    end
    return false
end

math.randomseed(1)
for _ = 1, 3000 do
    local text, pattern, items, mustEnd = "", "", {}, math.random(4) == 1
    for _ = 1, math.random(0, 8) do
        text ..= string.char(96 + math.random(3))
    end
    for i = 1, math.random(5) do
        items[i] = { atom = atomNames[math.random(5)], times = repeats[math.random(6)] }
        local piece = items[i].atom .. items[i].times
        pattern ..= if i % 2 == 0 then `({piece})` else piece
    end
    local wanted = {}
    for at = #text + 1, 1, -1 do
        local last = endOfMatch(text, at, items, 1, mustEnd)
        wanted = if last then { at, last } else wanted
    end
    local first, last = find(text, if mustEnd then pattern .. "$" else pattern)
    expect(text, pattern, first, last)(text, pattern, wanted[1], wanted[2])
end
