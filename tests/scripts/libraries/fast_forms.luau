-- A builtin called by name may run without a frame. It must do what the function does.
local expect = require("./modules/check").expect

local function samples()
    local bytes = buffer.fromstring("\1\2\3\4\5\6\255\255\255\255")
    return table.pack(
        nil, false, 0, -0, 1, 2, -1, 2.5, -7.5, 9, 31, 32, 255, 256, 2 ^ 31, -2 ^ 53, 1 / 0, 0 / 0,
        "", "3", "text", 1i, -65i, integer.minsigned, vector.create(1, -2, 0.1),
        vector.create(0 / 0, 0), bytes, { 1, key = 2 }, table.freeze({}),
        setmetatable({}, { __metatable = "locked" })
    )
end

-- All of them, so that one is covered as soon as it becomes a builtin.
local function functionsOf(library)
    local names = {}
    for name, value in library do
        if type(value) == "function" and not string.find(name, "^random") then
            table.insert(names, name)
        end
    end
    return table.concat(names, " ")
end

local builtins = {
    [""] = "assert type typeof rawget rawset rawequal rawlen getmetatable setmetatable tonumber",
    ["math."] = functionsOf(math),
    ["bit32."] = functionsOf(bit32),
    ["string."] = "byte char len sub",
    ["table."] = "insert remove",
    ["buffer."] = "len readi8 readu8 readi16 readu16 readi32 readu32 readf32 readf64 writei8 \z
        writeu8 writei16 writeu16 writei32 writeu32 writef32 writef64 readinteger writeinteger",
    ["vector."] = functionsOf(vector),
    ["integer."] = functionsOf(integer),
}

-- What a call gave, and what it left in its first argument.
local function outcome(subject, succeeded, ...)
    if not succeeded then
        return (string.gsub(..., "^caller:1: ", ""))
    end
    return table.pack(subject, ...)
end

-- Each side has first arguments of its own to change.
local mine, theirs, shared = samples(), samples(), samples()
local function compare(name, byName, real, i, j, k, count)
    local a = { mine[i], shared[j], shared[k] }
    local b = { theirs[i], shared[j], shared[k] }
    local wanted = outcome(b[1], pcall(real, table.unpack(b, 1, count)))
    local actual = outcome(a[1], pcall(byName, table.unpack(a, 1, count)))
    expect(name, i, j, k, count, actual)(name, i, j, k, count, wanted)
    if type(a[1]) == "table" then
        mine, theirs = samples(), samples()
    end
end

math.randomseed(1)
for prefix, names in builtins do
    for name in names:gmatch("%w+") do
        name = prefix .. name
        local real = loadstring(`return {name}`)()
        for count, list in { [0] = "", "a", "a, b", "a, b, c" } do
            local byName = loadstring(`local a, b, c = ... return {name}({list})`, "=caller")
            for i = 1, if count == 0 then 1 else mine.n do
                -- After a first argument that is refused, a few tries are enough.
                local _, complaint = pcall(real, samples()[i], 1, 1)
                local isRefused = type(complaint) == "string" and complaint:find("argument #1")
                for j = 1, if count < 2 or isRefused then 1 else mine.n do
                    compare(name, byName, real, i, j, math.random(mine.n), count)
                end
            end
        end
    end
end
