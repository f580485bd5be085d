-- The code that mutations put in. Each rule lists forms, in which the name of a rule stands for one
-- of its forms. The simplest come first, and are preferred as the nesting grows.
--
--   N1 S1 T1 F1 V1       a variable in scope that holds a number, string, table, function or
--                        anything; the same digit gives the same variable
--   BODY(), IT           the statements or the expression being wrapped
--   BREAK(), CONTINUE()  those statements, and VARARGS for `...`, where they turn out to be legal
--   LIBRARY              any function of the standard library; LIBRARY_math for one of `math`

SMALL = { "1", "2", "0", "3", "4", "5", "8", "-1" }
COUNT = { "3", "1", "2", "0", "4", "7", "8", "9", "16", "17", "33", "64", "100", "257" }
TRIPS = { "6", "1", "10", "1", "2", "0", "12", "20", "20", "40", "70", "700" }
DEPTH = { "3", "30", "65", "99", "150", "197", "198", "199", "200", "201", "250" }
BYTES = { "300000", "41", "3000", "70000", "1000000", "1000000" }
EDGE = {
    "0.5", "-0", "255", "256", "65536", "2147483647", "2147483648", "-2147483649", "4294967296",
    "9007199254740992", "1e308", "(1/0)", "(-1/0)", "(0/0)",
}
FIELD = { "x", "y", "z", "n", "next", "run" }
MODE = { "'v'", "'k'", "'kv'" }
ARITHMETIC = { "+", "-", "*", "/", "//", "%", "^" }
ORDER = { "<", "==", "<=", ">", ">=", "~=" }
EVENT = {
    "__index", "__newindex", "__call", "__add", "__sub", "__mul", "__div", "__idiv", "__mod",
    "__pow", "__unm", "__len", "__concat", "__eq", "__lt", "__le", "__iter", "__tostring",
}

NEW_NUM = { "SMALL", "COUNT", "0", "EDGE" }
NEW_STR = { "'a'", "''", "'12'", "'a b,c'", "string.rep('ab', COUNT)" }
NEW_TAB = {
    "{}", "{ 1, 2, 3 }", "{ x = 1, y = 2 }", "{ 1, 2, x = 3 }", "table.create(COUNT, 0)",
    "table.create(COUNT)", "{ [0] = 0, 1 }", "{ [2] = 2, [3] = 3, [5] = 5 }", "{ 1, nil, 3 }",
    "setmetatable({}, { __index = { x = 1, run = function() return 1 end } })",
}
NEW_FUN = { "function(a) return a end", "function(...) return ... end", "function() end" }
NEW_ANY = { "NEW_TAB", "NEW_NUM", "NEW_STR", "NEW_FUN", "nil" }

NUM = {
    "N1", "SMALL", "N2", "COUNT", "EDGE", "(NUM ARITHMETIC NUM)", "(N1 + SMALL)", "(N1 % COUNT)",
    "#T1", "(#T1 + SMALL)", "(- NUM)", "(LIBRARY_math(NUM, NUM, NUM))", "LIBRARY_bit32(NUM, NUM)",
    "select('#', LIST)", "(if COND then NUM else NUM)",
}
STR = {
    "'FIELD'", "S1", "NEW_STR", "(STR .. STR)", "('k' .. NUM)", "tostring(ANY)", "`{ N1 }:{ V1 }`",
    "type(ANY)", "'%w'", "'(.-)(.)'", "'%d %s'", "string.sub(STR, NUM, NUM)",
}
TAB = {
    "T1", "{}", "T2", "NEW_TAB", "{ LIST }", "{ FIELD = ANY, FIELD = ANY }", "{ T1, T1 }",
    "{ [KEY] = ANY, ANY }", "{ FIELD = FUN }", "setmetatable({ FIELD = ANY }, META)",
    "setmetatable({}, META)", "table.clone(T1)", "table.pack(LIST)", "getfenv(SMALL % 3)",
}
META = {
    "T2", "{ __index = T2 }", "{ EVENT = HANDLER }", "{ __index = TAB }", "{ __newindex = T2 }",
    "{ __index = HANDLER, __newindex = HANDLER }", "{ EVENT = LIBRARY }", "{ __mode = MODE }",
    "{ __add = F1, __call = F1, __lt = F1, __len = F1, __concat = F1, __eq = F1, __index = F1 }",
}
FUN = {
    "F1", "function() return V1 end", "function(a, b) return ANY end", "LIBRARY", "HANDLER",
    "function(a, b) BLOCK return LIST end", "function(...) BLOCK return ... end",
    "function() N1 += 1 return N1 end", "coroutine.wrap(function(...) BLOCK end)",
}
HANDLER = {
    "function(...) return LOOK end", "function(a, b) return ANY end", "F1",
    "function(a, b) SIMPLE return a end", "function(a, b) OBSERVE return 1 end",
    "function(...) V1 = LOOK return 1 end", "function() print(LOOK) return 1 end",
    "function(...) BLOCK end",
}
OTHER = {
    "true", "nil", "false", "vector.create(NUM, 2, 3)", "buffer.create(COUNT)", "newproxy(true)",
    "5i", "0x7fffffffffffffffi", "coroutine.create(FUN)", "coroutine.running()",
}
OBJECT = { "T1", "F1", "V1", "TAB", "FUN", "newproxy(true)", "getmetatable(T1)" }
ANY = {
    "V1", "NUM", "TAB", "V2", "STR", "FUN", "OTHER", "T1.FIELD", "T1[KEY]", "CALL", "CALL", "COND",
    "(V1 or ANY)", "(COND and ANY)", "LOOK", "(VARARGS)", "shared", "(T1 ARITHMETIC ANY)",
    "(T1 .. ANY)",
}
KEY = { "SMALL", "N1", "'FIELD'", "COUNT", "#T1 + SMALL", "NUM", "STR", "OBJECT" }
LIST = { "ANY", "ANY, ANY", "NUM", "VARARGS", "ANY, ANY, ANY", "table.unpack(T1)", "ANY, CALL" }
COND = {
    "(N1 ORDER SMALL)", "(N1 % 2 == 0)", "(N1 ORDER TRIPS)", "true", "false", "V1", "(not V1)",
    "(NUM ORDER NUM)", "(V1 == V2)", "(COND and COND)", "(COND or COND)", "(T1 ORDER T2)",
}
CHANGING = { "ANY", "N1 + 1", "N1 * 2 + 1", "0.5", "STR", "TAB" }
-- What a program can learn of the calls under way.
LOOK = {
    "debug.info(LEVEL, 'f')", "debug.info(LEVEL, 'slna')", "debug.traceback()", "getfenv(LEVEL)",
    "(debug.info(LEVEL, 'f') == F1)", "coroutine.isyieldable()", "select(2, pcall(error, 'e', 3))",
}
LEVEL = { "2", "1", "3" }
CALL = {
    "F1(LIST)", "LIBRARY_table(T1, NUM)", "F1()", "LIBRARY(LIST)", "pcall(LIBRARY, LIST)",
    "pcall(FUN, LIST)", "xpcall(FUN, HANDLER, LIST)", "T1:FIELD(LIST)", "T1(LIST)", "TABLES",
    "TABLES", "LIBRARY_string(STR, STR, ANY)", "LIBRARY_string(STR, NUM, NUM)", "next(T1)",
    "LIBRARY_buffer(buffer.create(COUNT), NUM, NUM)", "LIBRARY_utf8(STR, NUM)",
    "LIBRARY_vector(vector.create(NUM, 1, 2), vector.one)", "LIBRARY_integer(7i, 3i)",
    "LIBRARY_coroutine(V1, LIST)", "string.gsub(STR, '.', HANDLER)", "setfenv(F1, TAB)",
}
TABLES = {
    "table.insert(T1, ANY)", "table.insert(T1, NUM, ANY)", "table.remove(T1, NUM)",
    "table.move(T1, SMALL, COUNT, NUM, TAB)", "table.move(T1, NUM, NUM, NUM)", "table.clear(T1)",
    "table.remove(T1)", "table.sort(T1, HANDLER)", "table.unpack(T1, NUM, NUM)",
    "rawset(T1, KEY, ANY)", "setmetatable(T1, META)", "LIBRARY_table(T1, LIST)",
    "LIBRARY_table(T1, NUM, NUM, NUM)", "table.move(TAB, 1, COUNT, #T1 + SMALL, T1)",
}
BULKY = {
    "string.rep('x', BYTES)", "buffer.create(BYTES)", "table.create(BYTES / 8, 0)",
    "string.rep(S1, BYTES / 8)",
}
-- Makes garbage from a long string, which is itself made once.
CHURN = { "bulk = bulk or string.rep('x', BYTES) V1 = DERIVED" }
DERIVED = { "bulk .. STR", "string.sub(bulk, SMALL)", "LIBRARY_string(bulk, SMALL)", "`{ bulk }!`" }

AROUND = {
    "(IT)", "(function() return IT end)()", "(function(...) return ... end)(IT)", "({ IT })[1]",
    "({ x = IT }).x", "select(2, pcall(function() return IT end))", "(if COND then IT else ANY)",
    "(if COND then IT else IT)", "(COND and IT or ANY)", "(IT or ANY)", "(IT ARITHMETIC NUM)",
    "select(2, xpcall(function() return IT end, HANDLER))", "F1(IT)", "LIBRARY(IT, LIST)",
    "coroutine.wrap(function() coroutine.yield(IT) end)()", "{ IT, IT }", "(not IT)",
    "setmetatable({}, { __index = function() return IT end }).x", "function() return IT end",
    "(setmetatable({}, { __add = function() return IT end }) + 1)",
}

OBSERVE = {
    "print(V1)", "print(T1, #T1)", "print(N1, N2)", "T2[#T2 + 1] = V1", "print(ANY)",
    "print(V1 == V2, rawequal(F1, V1))", "for k, v in next, T1 do print(k, v) end", "print(LOOK)",
    "collectgarbage() print(T1)",
}
SIMPLE = {
    "N1 += 1", "T1[KEY] = ANY", "V1 = ANY", "T1.FIELD = ANY", "N1 = NUM", "T1 = TAB", "F1 = FUN",
    "T1[KEY] = nil", "T1.FIELD = nil", "T1[#T1 + 1] = ANY", "T1[N1] = N1", "CALL", "TABLES",
    "local a = ANY", "local t = TAB", "local f = FUN", "local n = NUM", "local a, b = CALL",
    "V1, V2 = V2, V1", "N1 ARITHMETIC= NUM", "S1 ..= STR", "T1[KEY] += 1", "shared = ANY",
    "CHAINED", "V1 = BULKY", "setmetatable(T1, META)", "TRIGGER",
    "T2.EVENT = HANDLER", "T2.__index = TAB", "if COND then V1 = ANY end", "collectgarbage()",
}
-- Each builds on what it last gave.
CHAINED = {
    "T1 = { T1, LIST }", "T1 = { FIELD = T1, FIELD = ANY }", "T1 = { T1, T1 }", "T1 = { T1 }",
    "T1, T2 = { T1, T2 }, { x = T2, y = T1 }", "T1 = setmetatable({}, { __index = T1 })",
    "do local inner = V1 V1 = function() return inner end end", "N1 = N1 ARITHMETIC NUM",
    "if COND then T1 = { T1 } end", "V1 = F1(V1)",
}
REPEATED = { "SIMPLE", "SIMPLE", "CHAINED", "CHAINED", "V1 = BULKY", "CHURN", "STATEMENT" }
TRIGGER = {
    [[do local h = HANDLER
    local m = setmetatable({}, { __index = h, __newindex = h, __call = h, __add = h, __len = h,
        __concat = h, __lt = h, __unm = h, __tostring = h })
    OPERATION end]],
}
OPERATION = {
    "print(m.x)", "m[KEY] = ANY", "print(m(LIST))", "print(m + 1, -m)", "print(#m)", "V1 = m .. 1",
    "print(m < m)", "print(`{ m }`)", "print(xpcall(function() return V1.x.y end, h))",
    "do local function g() OPERATION end g() end", "print(pcall(function() OPERATION end))",
    "do local function g() OPERATION end g() end",
}
EDIT = {
    "T1[SMALL] = SMALL", "T1[COUNT] = 1", "T1[SMALL] = nil", "T1.FIELD = SMALL", "T1.FIELD = nil",
    "pcall(function() TABLES end)", "T1[KEY] = 1", "for i = SMALL, COUNT do T1[i] = i end",
    "pcall(LIBRARY_table, T1, SMALL, SMALL, SMALL)", "if COND then EDIT end", "T1[S1] = 1",
}
EDITS = { "EDIT EDIT EDIT" }
LEAVE = {
    "BREAK()", "CONTINUE()", "BREAK()", "do return end", "do return LIST end", "error(ANY)",
    "error('stop', LEVEL)", "coroutine.yield(LIST)",
}
STATEMENT = {
    "SIMPLE", "OBSERVE", "SIMPLE", "SIMPLE", "if COND then LEAVE end", "if COND then LEAVE end",
    "LEAVE", "print(CALL)", "NESTED", "NESTED", "if COND then BLOCK else BLOCK end",
    "local function g(a, b) BLOCK return LIST end print(g(LIST))", "print(pcall(LIBRARY, LIST))",
    "for i = NUM, COUNT do T1[i] = ANY end", "for i = COUNT, SMALL, -1 do T1[i] = i end",
    "for k in T1 do T1[k] = ANY end", "TRIGGER", "WEAK", "EDITS print(T1)",
    "local C = {} C.__index = C function C.run(self) return ANY end T1 = setmetatable({}, C)",
    "do local function g(...) BLOCK return (RECURSE) end print(pcall(g)) end",
    "print(pcall(function() local t = {} while true do t = { t, BULKY } end end))",
}
RECURSE = {
    "pcall(g)", "xpcall(g, g)", "xpcall(error, g)", "xpcall(g, HANDLER)", "{ pcall(g), pcall(g) }",
    "coroutine.resume(coroutine.create(g))", "pcall(string.gsub, 'a', '.', g)", "1 + g()",
}
WEAK = {
    "local weak = setmetatable({}, { __mode = MODE }) weak[1] = OBJECT BLOCK RELEASE print(weak)",
    "local weak = setmetatable({}, { __mode = MODE }) weak[OBJECT] = 1 BLOCK RELEASE print(weak)",
    "local w = setmetatable({ OBJECT, x = OBJECT }, { __mode = MODE }) RELEASE print(w.x, w[1])",
}
RELEASE = { "collectgarbage()", "V1 = nil collectgarbage()", "T1 = {} F1 = print collectgarbage()" }
BLOCK = { "SIMPLE", "STATEMENT", "STATEMENT STATEMENT", "SIMPLE SIMPLE OBSERVE" }
PROTECTED = { "print(pcall(function(...) STATEMENT end))" }
NESTED = {
    "for i = 1, TRIPS do BLOCK end", "for k, v in TAB do BLOCK end", "repeat BLOCK until true",
    "while COND do BLOCK BREAK() end", "for i = 1, TRIPS do BLOCK if COND then LEAVE end end",
}
PROGRAM = {
    "local t = NEW_TAB BLOCK BLOCK print(t)", "local t = NEW_TAB EDITS EDITS EDITS print(t, #t)",
    "local function f(p) BLOCK return ANY end for i = 1, TRIPS do print(pcall(f, i)) end",
    "local n = 0 for i = 1, TRIPS do BLOCK BLOCK end print(n)",
}

-- How an iteration ends, which is mostly by falling through.
TAIL = { "", "", "", "if COND then LEAVE end", "LEAVE", "if COND then LEAVE else LEAVE end" }
LOOP = {
    "for i = 1, TRIPS do BODY() TAIL end", "for i = 1, TRIPS do TAIL BODY() end",
    "for i = TRIPS, 1, -1 do BODY() TAIL end", "for i = NUM, SMALL, NUM do BODY() TAIL end",
    "for k, v in TAB do BODY() TAIL end", "for k, v in pairs(TAB) do BODY() TAIL end",
    "for i, v in ipairs(table.create(TRIPS, 1)) do BODY() TAIL end",
    "for c in string.gmatch(string.rep('a', TRIPS), '.') do BODY() TAIL end",
    "for i in function(n, i) if i < n then return i + 1 end end, TRIPS, 0 do BODY() TAIL end",
    "local i = 0 while i < TRIPS do i += 1 BODY() TAIL end",
    "local i = 0 while true do i += 1 if i > TRIPS then BREAK() end BODY() TAIL end",
    "local i = 0 repeat i += 1 do BODY() end TAIL until i >= TRIPS",
    "repeat do BODY() end TAIL until true", "while true do BODY() TAIL BREAK() end",
    "while COND do BODY() TAIL BREAK() end", "repeat do BODY() end TAIL BREAK() until COND",
    "local function hot(i, ...) BODY() end for i = 1, TRIPS do hot(i, LIST) end",
    "local function hot(i) BODY() end for i = 1, TRIPS do print(pcall(hot, i)) end",
}
SWEEP = { "7", "14", "29" }
HOT = {
    [[local function hot(slow, fast, ...) BODY() end
    for i = 0, SWEEP do print(pcall(hot, i // 5 + 1, i % 5)) end]],
    "print(pcall(function(...) for slow = 1, 3 do for fast = 0, 4 do BODY() end end end))",
}
WRAPPER = {
    "print(pcall(function() BODY() end))", "print(xpcall(function() BODY() end, HANDLER))",
    "do BODY() end", "if COND then BODY() end", "if COND then BLOCK else BODY() end",
    "if COND then BODY() else BODY() end", "local function g() BODY() end g()",
    "local function g(...) BODY() return ... end print(g(LIST))",
    "local function g() BODY() end g() setfenv(g, setmetatable({}, { __index = getfenv() })) g()",
    [[local co = coroutine.create(function() BODY() end)
    for i = 1, COUNT do print(coroutine.resume(co)) end]],
    "local co = coroutine.create(function() BODY() end) coroutine.resume(co) coroutine.close(co)",
    "local m = setmetatable({}, { __index = function(t, k) BODY() end }) print(m.x)",
    "local m = setmetatable({}, { __newindex = function(t, k, v) BODY() end }) m.x = ANY",
    "local m = setmetatable({}, { __mul = function(a, b) BODY() end }) print(m * 2)",
    "local m = setmetatable({}, { __call = function(self, ...) BODY() end }) print(m(LIST))",
    "table.sort({ 3, 1, 2 }, function(a, b) BODY() return false end)",
    "print(xpcall(error, function(e) BODY() return e end, ANY))",
    "DEEP print(pcall(g, DEPTH))", "DEEP g(1) g(2) g(3) print(pcall(g, DEPTH))",
    "local w = setmetatable({}, { __mode = MODE }) do BODY() w[1] = OBJECT end RELEASE print(w)",
}
DEEP = {
    [[local g
    local function h(_, d) return g(d) end
    local carrier = setmetatable({}, { __index = h, __add = h, __call = h, __concat = h })
    function g(d) if d > 0 then return DESCEND end BODY() end]],
}
-- Ways for `g` to call itself, most of them through C or a metamethod.
DESCEND = {
    "(g(d - 1))", "carrier[d - 1]", "carrier + (d - 1)", "carrier(d - 1)", "carrier .. (d - 1)",
    "select(2, pcall(g, d - 1))", "coroutine.wrap(g)(d - 1)", "xpcall(g, HANDLER, d - 1)",
    "(string.gsub('a', '.', function() g(d - 1) end))",
}
