-- The forms of each kind of expression, in the notation of writer.luau.
--
-- `leaves` end a recursion, and `edges` are leaves that a program uses sparingly, since one NaN
-- hides all that is computed from it. A compound form is in parentheses or ends in them, which is
-- how the shrinker finds it.
local kinds = {}

-- Numbers that are usually small and whole.
kinds.int = {
    leaves = { "<&int>", "<&int>", "<&int>", "<&int>", "<small>", "<small>", "0", "1", "(-<small>)" },
    edges = {
        "255", "65536", "2147483647", "2147483648", "(-2147483648)", "(-2147483649)", "4294967295",
        "4294967296", "9007199254740991", "9007199254740992", "(-9007199254740992)", "(-0)", "46341",
        "(2147483647 - <&int>)", "(<&int> - 2147483648)",
    },
    forms = {
        "(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(<int> + <small>)", "(- <int>)",
        "(<int> % <small>)", "(<int> % -<small>)", "(<int> % 16)", "(<int> // <small>)",
        "(<int> // 4)", "(<int> // -<small>)", "(<int> % (<int> % 9 + 1))", "(<int> * 0)",
        "(<int> * 65537)", "(#<&arr>)", "(#<str>)", "math.floor(<num> % 1000)", "math.abs(<int>)",
        "math.ceil(<int> / <small>)", "math.round(<int> / 2)", "math.sign(<num>)",
        "math.min(<int>, <int>)", "math.max(<int>, <int>, <small>)", "math.clamp(<int>, -5, 50)",
        "bit32.band(<int>, <int>)", "bit32.bor(<int>, <int>)", "bit32.bxor(<int>, <int>, <int>)",
        "bit32.bnot(<int>)", "bit32.band(<int>, 255)", "bit32.lshift(<int>, <shift>)",
        "bit32.rshift(<int>, <shift>)", "bit32.arshift(<int>, <shift>)",
        "bit32.lrotate(<int>, <shift>)", "bit32.rrotate(<int>, <shift>)",
        "bit32.extract(<int>, <small>, <small>)", "bit32.replace(<int>, <int>, <small>, 4)",
        "bit32.countlz(<int>)", "bit32.countrz(<int>)", "bit32.byteswap(<int>)",
        "buffer.read{i8|u8|i16|u16|i32|u32}(<&buf>, <offset>)", "buffer.len(<&buf>)",
        "(string.byte(<str>, <int> % 5) or 0)", "string.len(<str>)", "rawlen(<arr>)",
        "(if <bool> then <int> else <int>)", "(<bool> and <int> or <int>)",
        "integer.tonumber(integer.band(<i64>, 65535i))", "select('#', <list>)",
        "(table.find(<arr>, <num>) or 0)", "debug.info({1|1|2}, 'l')",
        "bit32.extract(<int>, <&int> % 29{|, 3})", "bit32.replace(<int>, <int>, <&int> % 29{|, 3})",
        "buffer.readbits(<&buf>, <offset>, <small>)", "(select(2, math.frexp(<int>)))",
        "<?ordered>math.random({<small>|-<small>, <small>|<&int> % 9 + 1})", "select('#', unpack(<arr>))",
        "<?host><body>.{Id|Mask|Kind}", "<?host><&body>:Count(<list>)",
        "<?helpers>select('#', mostlyOne(<&clock>, <num>))",
        "<?helpers>(table.find(pool, <rec>) or 0)",
        "(<narrow> {+|-|*|*|%|//} <narrow>)", "(<narrow> {+|-|*|*} <narrow>)", "(- <narrow>)",
    },
}

kinds.num = {
    leaves = { "<&num>", "<&num>", "<&num>", "<&int>", "<small>.5", "0.1", "<&rec>.<field>" },
    edges = {
        "(0 / 0)", "math.huge", "(-math.huge)", "(-0)", "1e308", "5e-324", "0.49999999999999994",
        "2147483647.5", "(-0.5)", "4503599627370497",
    },
    forms = {
        "<int>", "<int>", "(<num> + <num>)", "(<num> - <num>)", "(<num> * <num>)", "(<num> / <small>)",
        "(<num> / <num>)", "(<num> % <num>)", "(<num> // <num>)", "(<int> % <int>)", "(1 / <int>)",
        "(<num> % {3|10|1000|1048573})", "((<num> * <int>) % {7|65521})",
        "(<&arr>[<num> {+|-|*} {<int>|<num>|1}] or 0)",
        "(<int> // <int>)", "(<num> % 7.25)", "(<num> ^ {2|3|0.5|-1})", "(2 ^ (<int> % 40))",
        "(- <num>)", "(<num> {+ 0|- 0|* 1|* -1|/ 1})", "(0 - <num>)",
        "math.{abs|floor|ceil|round|sin|cos|atan}(<num>)", "math.sqrt(math.abs(<num>))",
        "math.{min|max|fmod|atan2}(<num>, <num>)", "math.clamp(<num>, -100, 100.5)",
        "math.lerp(<num>, <num>, <num>)", "math.lerp(<num>, <num>, {0|1|0.5})",
        "(math.modf(<num>))", "<rec>.<field>", "<rec>.<field>", "(<rec>.<extra> or <num>)",
        "<rec>[<name>]", "(rawget(<rec>, <name>) or 0)", "<a:&arr>[<int> % #<a> + 1]",
        "(<arr>[<int>] or <num>)", "<arr>[{1|2}]", "(<&map>[<key>] or 0)", "<fn>(<num>, <num>)",
        "<fn>(<int>, <int>)", "<&fn>(<num>, <list>)", "(<&spread>(<list>))", "<obj>:get(<num>)",
        "<&obj>:get(<int>)", "<&obj>(<num>)", "(#<&obj>)", "<vec>.{x|y|z|X}", "vector.dot(<vec>, <vec>)",
        "vector.magnitude(<vec>)", "buffer.readf{32|64}(<&buf>, <offset>)",
        "(if <bool> then <num> else <num>)", "(if <bool> then <int> else <num>)",
        "(tonumber(<any>) or <num>)", "(if type(<v:&any>) == 'number' then <v> else <num>)",
        "(select({1|2|-1}, <list>, <num>))", "<?vararg>((...) or 0)", "<?vararg>select('#', ...)",
        "<?vararg>(select(<int> % 3 + 1, ...) or 0)", "<?vararg>math.max(<num>, ...)",
        "(tonumber((select(2, pcall(<fn>, <num>, <num>)))) or 0)", "<?helpers>pause(<num>)",
        "<?helpers>failAt(<&clock>, <num>)", "assert(<num>)", "<?helpers>shared",
        "math.{deg|rad|tanh|exp}(<num> % 9)", "math.ldexp(<num>, <int> % 9 - 4)", "(math.frexp(<num>))",
        "math.map(<num>, 0, <small>, <num>, 9)", "math.noise(<num> % 100{|, <small>.5})",
        "(select(2, math.modf(<num>)))", "math.{min|max}(<num>, {table.|}unpack(<arr>))",
        "vector.angle(<vec>, <vec>)", "<?ordered>math.random()", "(<&map>[<text>] or 0)",
        "<?host><body>.{Mass|Age|Birth}", "<?host><&body>.Position.{x|z}", "<?host><body>:Weight(<num>)",
        "<?host><pair>.{X|Y}", "<?host>host.sumOfTen(<num>, 2, 3, 4, 5, 6, 7, 8, <int>, <list>)",
        "<?host>host.squares(<num>, <num>)", "<?host><&body>[{'Mass'|if <bool> then 'Age' else 'Id'}]",
        "<?host><&plain>.{value|level}", "<?host><&plain>:add(<num>)", "<?host>(<&plain> {+|*} <num>)",
        "<?host>(<num> + <&plain>)", "<?host>(#<&plain>)", "<?host><&plain>(<num>)",
        "<?helpers>global(<num>)", "(<&arr>.missing or <num>)",
        "<?helpers>callees[<&clock> % #callees + 1](<num>, <num>)",
        "<?helpers>(relay(<fn>, <num>, <num>))", "<?helpers>(crowd[<probe>] or <num>)",
        "<?helpers>math.max(<num>, mostlyOne(<&clock>, <num>))", "(<&map>[<probe>] or 0)",
        "(<o:&obj>[if <bool> then 'get' else 'bump'] == <o>.get and <num> or 0)",
        "(tonumber((select(2, pcall(function() return <builtin>(<odd_list>) end)))) or 0)",
    },
}

kinds.bool = {
    leaves = { "<&bool>", "(<&int> % <small> == 0)", "(<&clock> > <late>)", "(<&num> < <&num>)" },
    forms = {
        "(<num> {<|<=|>|>=|==|~=} <num>)", "(<int> {<|<=|>|>=|==|~=} <int>)", "(<v:&num> ~= <v>)",
        "(<num> {<|<=|>|>=|==} <small>)", "(not <bool>)", "(<bool> {and|or|==} <bool>)",
        "(not <any>)", "(<any> {==|~=} <any>)", "(<any> == {nil|true|1|'x'})", "(<rec> == <rec>)",
        "(<str> {<|<=|==} <str>)", "(<obj> {<|<=|==|>} <obj>)", "(<vec> == <vec>)", "(<i64> == <i64>)",
        "({type|typeof}(<any>) == '{number|string|table|nil|vector|boolean|function}')",
        "rawequal(<any>, <any>)", "bit32.btest(<int>, <int>)", "integer.{lt|le|gt|ult|uge}(<i64>, <i64>)",
        "(getmetatable(<rec>) == <&class>)", "(<rec>.<extra> == nil)", "(next(<&map>) == nil)",
        "(pcall(<fn>, <any>, <num>))", "math.{isnan|isinf|isfinite}(<num>)", "integer.btest(<i64>, <i64>)",
        "(<text> {==|~=|<} <text>)", "rawequal(<text>, <text>)", "(<&{rec|obj}>[<word>] == nil)",
        "<?host><body>.IsAwake", "<?host>(<body> == <body>)", "<?host>(<&plain> {==|<} <&plain>)",
        "<?host>(pcall(<&body>.{Weight|Grow|Rename}, {<&body>|<any>}, <any>))",
    },
}

kinds.str = {
    leaves = { "<&str>", "<&str>", "'{x|y|12|abc|0x10}'", "''" },
    edges = { "'a string that is longer than forty bytes are'", "<text>", "'\\0\\255'" },
    forms = {
        "(<str> .. <str>)", "(<str> .. <num>)", "(<int> .. '-' .. <str>)", "tostring(<num>)",
        "string.sub(<str>, <int> % 9 - 4, <int> % 9 - 4)", "(<str>):{upper|reverse}()", "<name>",
        "(<str>):sub(<small>)", "string.sub(<str>, <i:&int>, <i>)", "string.char(<int> % 26 + 97)", "{type|typeof}(<any>)",
        "(`{<&num>}:{<&str>}`)", "string.format('%d', <&int> % 100)", "tostring(<vec>)",
        "(if <bool> then <str> else <str>)", "table.concat(<arr>, ',', 1, 2)", "(<&obj> .. <str>)",
        "(string.gsub(<str>, '%d', function(digit) return digit + <&int> end, 2))",
        "(<{str|num}> .. <obj>)", "(<obj> .. <{num|obj}>)",
        "((if <&clock> > <late> then <{str|obj|any}> else <{str|obj}>) .. <{str|obj}>)",
        "(debug.info({1|2}, 'n') or '')", "string.char(<int> % 26 + 97, <small> + 47)",
        "buffer.readstring(<&buf>, <offset>, <small>)", "tostring(<{bool|i64|str}>)", "(<text>):sub(-9)",
        "(`{<&int> % 2}{debug.info(<small>, 'l') ~= nil}`)", "<?host>typeof(<{body|pair}>)",
    },
}

kinds.vec = {
    leaves = { "<&vec>", "<&vec>", "vector.create(<&num>, <small>, <&int>)" },
    forms = {
        "vector.create(<num>, <num>, <num>)", "vector.create(<num>, <int>)", "(- <vec>)",
        "(<vec> {+|-|*|/|//} <vec>)", "(<vec> {*|/|//} <num>)", "(<num> {*|/} <vec>)",
        "vector.{cross|min|max}(<vec>, <vec>)", "vector.{normalize|floor|abs}(<vec>)",
        "(if <bool> then <vec> else <vec>)", "(<&rec>.place or <vec>)", "vector.{ceil|sign}(<vec>)",
        "vector.lerp(<vec>, <vec>, <num>)", "vector.clamp(<vec>, -vector.one, vector.one)",
        "<?host><body>.Position", "<?host>host.scale(<vec>, <num>)",
    },
}

kinds.i64 = {
    leaves = { "<&i64>", "<&i64>", "<small>i", "0x{7FFFFFFFFFFF|800000000000|9E3779B97F4A7C15}i" },
    forms = {
        "integer.{add|sub|mul|band|bor|bxor|min}(<i64>, <i64>)", "integer.{bnot|neg|bswap}(<i64>)",
        "integer.{rem|urem|mod}(<i64>, integer.bor(<i64>, 1i))", "integer.{minsigned|maxsigned}",
        "integer.neg(1i)", "buffer.readinteger(<&buf>, <offset>)",
        "integer.{lshift|rshift|arshift|lrotate|rrotate}(<i64>, <i64>)",
        "(integer.create(<int>) or 0i)", "(if <bool> then <i64> else <i64>)",
        "integer.{div|idiv|udiv}(<i64>, integer.bor(integer.band(<i64>, 255i), 1i))",
        "integer.{countlz|countrz}(<i64>)", "integer.max(<i64>, <i64>, <i64>)", "integer.clamp(<i64>, 0i, 99i)",
        "integer.extract(<i64>, <small>i{|, <small>i})", "integer.replace(<i64>, <i64>, <small>i{|, <small>i})",
        "<?host><body>.Ticks", "<?host>host.mix(<bool>, <int>, <int>, <i64>)",
    },
}

-- Long strings, which are equal however they were made. One that was appended to is not interned.
kinds.text = {
    leaves = { "<&text>", "string.rep('ab', {25|130|131})" },
    forms = {
        "(<text> .. {'ab'|'a' .. 'b'|<&int> % 2})", "string.sub(<text>, 1, {50|260|262})",
        "(string.rep('ab', 129) .. {'ab'|string.rep('ab', <&int> % 3)})", "(if <bool> then <text> else <text>)",
    },
}

-- The userdata of Declared.h. `plain` has metamethods that are C functions.
kinds.body = {
    leaves = { "<&body>" },
    forms = { "host.newBody()", "(if <bool> then <body> else <body>)", "(<&rec>.body or <body>)" },
}
kinds.pair = {
    leaves = { "<&pair>" },
    forms = { "host.newPair(<num>, <num>)", "(<pair> + <pair>)", "(if <bool> then <pair> else <pair>)" },
}

-- Tables with numbers in `x` and `y`.
kinds.rec = {
    leaves = { "<&rec>", "<&rec>", "<&obj>" },
    forms = {
        "<obj>", "({ x = <num>, y = <num> })", "({ y = <int>, x = <int> })",
        "({ x = <num>, y = <int>, <extra> = <num> })", "({ <num>, x = <int>, y = <num> })",
        "({ x = <num>, y = <num>, link = <rec>, place = <vec> })", "(<rec>.link or <rec>)",
        "(<rec>.link or <rec>)", "table.clone(<rec>)", "(if <bool> then <rec> else <rec>)",
        "<&map_fn>(<rec>, <num>)", "<?helpers>pool[<int> // 1 % #pool + 1]",
        "setmetatable({ x = <num> }, { __index = <rec> })",
    },
}

-- Records that are also instances of a class.
kinds.obj = {
    leaves = { "<&obj>" },
    forms = {
        "<&class>.new(<num>, <num>)", "<&class>.new(<int>, <int>)", "<obj>:add(<rec>)",
        "setmetatable({ y = <num>, x = <num> }, <&class>)", "(<obj> + <rec>)",
        "(<obj> * <num>)", "(<num> * <obj>)", "(- <obj>)", "<obj>:bump(<num>)",
        "(if <bool> then <obj> else <obj>)",
    },
}

-- Arrays of at least two numbers, without holes.
kinds.arr = {
    leaves = { "<&arr>" },
    forms = {
        "({ <num>, <num> })", "({ <int>, <int>, <int>, <int>, <int> })", "table.clone(<arr>)",
        "({ <num>, <num>, <list> })", "table.create(<small> + 4, <num>)",
        "table.pack(<num>, <num>, <list>)", "(if <bool> then <arr> else <arr>)",
    },
}

-- From two numbers to one.
kinds.fn = {
    leaves = { "<&fn>" },
    forms = {
        "(function(a, b) return a {+|-|*} <&num> + b end)", "math.{min|max|fmod}", "bit32.bxor",
        "(if <bool> then <fn> else <fn>)", "<&maker>(<num>)",
        "(function(a) <v:=num> = a % 1000; return <v> + <&int> end)",
    },
}

kinds.any = {
    leaves = { "<&any>", "<&any>", "nil", "<&int>", "<&num>", "<&str>", "<&rec>" },
    forms = {
        "<num>", "<int>", "<bool>", "<str>", "<vec>", "<i64>", "<rec>", "<&arr>", "<rec>.tag",
        "(<any> {and|or} <any>)", "(if <bool> then <any> else <any>)", "<arr>[<num>]",
        "(if <&clock> > <late> then <any> else <int>)", "<?vararg>(...)", "<&bag>[<key>]",
    },
}

-- Parts of other forms, which have no variables of their own.
kinds.list = {
    leaves = { "<&num>", "<&int>, <&num>" },
    forms = {
        "<num>, <list>", "<&spread>(<list>)", "<?vararg>0, ...", "table.unpack(<arr>, 1, 2)",
        "math.modf(<num>)", "{table.|}unpack(<arr>)", "<?helpers>mostlyOne(<&clock>, <num>)",
        "<?helpers>relay({mostlyOne|<fn>}, <&clock>, <num>)",
    },
}
kinds.key = {
    leaves = { "<name>", "<small>", "(<&int> % 8)" },
    forms = { "(<int> % 8 + 0.5)", "<bool>", "<&rec>", "('k' .. <int> % 5)", "(<int> % 4 * -1)", "<word>", "<text>" },
}
-- Keys that are only read, so that they may be what no table can hold.
kinds.probe = {
    leaves = { "<word>", "(<&clock> % {3|50} * 100)", "<&rec>" },
    forms = {
        "<key>", "<?helpers>pool[<&clock> % #pool + 1]",
        "(if <&clock> > <late> then <odd_key> else <{word|rec|int|bool}>)",
        "(if <&clock> > <late> then <odd_key> else <&clock> % 50 * 100)",
    },
}
kinds.odd_key = {
    leaves = { "{(-0)|(0 / 0)|100.5|nil|false|2 ^ 63|-100}", "<&{text|vec|i64|buf|any}>" },
    forms = { "<text>", "<key>" },
}
kinds.builtin = {
    leaves = {
        "math.{abs|floor|round|sign|min|max|clamp|lerp|log|pow|fmod|sqrt}", "string.{byte|len|sub}",
        "bit32.{band|bnot|lshift|arshift|lrotate|extract|extract|countlz}", "{tonumber|select|assert}",
        "math.{ldexp|frexp|modf|map|isnan|deg}", "bit32.{replace|btest}", "<?host>host.{squares|mix|scale|newPair}",
    },
}
kinds.odd_list = {
    leaves = { "{<&int>|<&str>|<&any>}", "<&{int|num|str}>, <small>{|, <small>|, <small>, <&any>|, nil}" },
    forms = { "<{int|num|str|any}>, <odd_list>, <int>", "<num>, <list>" },
}
-- Whole numbers around zero whose range the compiler can know.
kinds.narrow = {
    leaves = { "(<&clock> % {2|3|5} - {0|1|2})", "(bit32.band(<&int>, {1|3}) - {0|1})", "{-1|0|2}" },
}
kinds.name = { leaves = { "'x'", "'y'", "(if <&int> % 2 == 0 then 'x' else 'y')" } }
-- Names that come from data.
kinds.word = { leaves = { "('w' .. <&clock> % {3|12|40|200})", "('w' .. <small>)", "<name>" } }
kinds.field = { leaves = { "x", "y" } }
kinds.extra = { leaves = { "z", "w" } }
kinds.shift = { leaves = { "<small>", "(<&int> % 70 - 35)", "{0|31|32}", "(<&int> % 32)" } }
kinds.offset = { leaves = { "<small>", "(<&int> % 57)", "(<&int> % 8 * 4)" }, edges = { "(<&clock> - <late>)" } }

return kinds
