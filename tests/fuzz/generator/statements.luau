-- The forms of statements, in the notation of writer.luau. All that a program shows of itself goes
-- through `log`, a plain array, since a call to the host would stop the optimizer.
local statements = {}

statements.observations = {
    "log[#log + 1] = <num>", "log[#log + 1] = <int>", "log[#log + 1] = <&num>",
    "log[#log + 1] = <&int>", "log[#log + 1] = <bool>", "table.insert(log, (<any>))",
    "log[#log + 1] = <&rec>.{x|y|z|tag}", "log[#log + 1] = <&{str|vec|i64|any|rec|arr}>",
    "table.insert(log, <{num|str|vec}>)",
}

statements.simple = {
    "local <+int> = <int>", "local <+int> = <int>", "local <+num> = <num>", "local <+num> = <num>",
    "local <+bool> = <bool>", "local <+str> = <str>", "local <+vec> = <vec>", "local <+i64> = <i64>",
    "local <+rec> = <rec>", "local <+obj> = <obj>", "local <+arr> = <arr>", "local <+fn> = <fn>",
    "local <+any> = <any>", "local <+rec> = { x = <num>, y = <int> }",
    "local <+obj> = <&class>.new(<num>, <int>)", "local <+map> = {}", "local <+bag> = {}",
    "local <+buf> = buffer.create(64)",
    "local <+any>, <+any> = string.byte(<str>, <int> % 5 - 1, <int> % 7 - 1)", "local <+num>, <+any>, <+any> = <&spread>(<list>)",
    "local <+bool>, <+any> = pcall(<fn>, <num>, <any>)", "local <+num>: number = <num>",
    "local <+bool>, <+any> = xpcall(<fn>, trace, <num>, <num>)",
    "<=int> = <int> % 1009", "<=int> = <int>", "<=int> {+|-}= <small>", "<=int> += <int> % 100",
    "<=num> = <num> % 1000", "<=num> = <num>", "<=num> += <num> % 10", "<=num> *= {0.5|-1|1.01}",
    "<=bool> = <bool>", "<=str> = string.sub(<str>, -50)", "<=vec> = <vec>", "<=vec> += <vec>",
    "<=i64> = <i64>", "<=rec> = <rec>", "<=obj> = <obj>", "<=arr> = <arr>", "<=any> = <any>",
    "<a:=num>, <b:=num> = <b>, <a>", "<a:=rec>, <b:=rec> = <b>, <a>",
    "<a:=int>, <b:=int> = <b>, (<a> + <b>) % 1000", "<s:=str> = if #<s> < 99 then <s> .. <&int> else ''",
    "<&rec>.<field> = <num>", "<&rec>.<field> += <int> % 10", "<&rec>[<name>] = <num>",
    "<&rec>.<extra> = <num>", "<&rec>.<extra> = nil", "<&rec>.link = <rec>", "<&rec>.tag = <any>",
    "<&rec>.place = <vec>", "rawset(<rec>, <name>, <num>)", "<&obj>:bump(<num>)",
    "<a:&arr>[<int> % #<a> + 1] = <num>", "<&arr>[{1|2}] = <num>", "<&arr>[{1|2}] += <int>",
    "if #<a:&arr> < 20 then table.insert(<a>, <num>) end", "if #<a:&arr> > 2 then table.remove(<a>) end",
    "if #<a:&arr> < 20 then <a>[#<a> + 1] = <int> end", "if #<a:&arr> > 2 then <a>[#<a>] = nil end",
    "<&map>[<key>] = <num>", "<&map>[<key>] = nil", "<&bag>[<key>] = <any>", "<&fn>(<num>, <num>)",
    "buffer.write{i8|u8|i16|u16|i32|u32}(<&buf>, <offset>, <int>)",
    -- Which NaN an operation gives is the processor's choice, so none may be read back as bits.
    "if <v:&num> == <v> then buffer.writef{32|64}(<&buf>, <offset>, <v>) end",
    "shared = <num> % 1000", "pool[<small> % #pool + 1] = <rec>",
    "pause(<num>)", "failAt(<&clock>, <any>)",
    "<?loop>if <&int> % 7 == 0 and <bool> then continue end",
    "<?loop>if <&clock> > <late> and <bool> then break end",
    "<?result>if <bool> and <bool> then return <num> end",
    "if <&clock> == <late> then log[#log + 1] = debug.traceback() end",
    "if <&clock> == <late> then collectgarbage() end",
    "if <&clock> % 32 == 0 then print(<num>) end",
    "buffer.writeinteger(<&buf>, <offset>, <i64>)", "<&rec>.<extra> = <bool> and <num> or nil",
    "if #<a:&arr> > 2 then <=num> = table.remove(<a>) end", "<&bag>[<small>] = <any>",
    "<?ordered>log[#log + 1] = #<&bag>", "<?ordered>log[#log + 1] = next(<&{rec|map|bag}>)",
    "<=text> = string.sub(<text>, 1, 300)", "<t:=text> = if #<t> < 300 then <t> .. 'ab' else string.rep('ab', 126)",
    "<&{map|bag}>[<word>] = {<num>|nil}", "<&rec>['w' .. <&clock> % {5|50}] = <num>",
    "local <o:+map> = {}\nfor k = 1, <small> do <o>['w' .. (k * <&clock>) % 13] = k end\n<=map> = <o>",
    "local <o:+arr> = { 1, 2 }\nfor k = 3, if <&clock> < <small> then 300 else 3 do <o>[k] = k end",
    "<?ordered>local <k:+any> = next(<m:&map>)\nif <k> ~= nil then <m>[<k>] = nil end",
    "buffer.{fill(<&buf>, <small>, <int>, 4)|copy(<&buf>, <small>, <&buf>, <small>, 9)}",
    "buffer.{writebits(<&buf>, <offset>, <small>, <int>)|writestring(<&buf>, <small>, 'xyz')}",
    "<?host><&body>.{Mass|Age|Id|Mask} = <num>", "<?host><&body>.{Mass|Age|Id} += <int> % 10",
    "<?host><&body>.Position {=|+=} <vec>", "<?host><&body>.IsAwake = <bool>", "<?host><&body>.Ticks = <i64>",
    "<?host><&body>:Grow(<num> % 10)", "<?host><&body>:Rename(<str> .. {'x'|'x'|'x'|''})",
    "<?host>local <+body> = <body>", "<?host><=body> = <body>", "<?host><=pair> = <pair>",
    "<?host><&rec>.body = <body>", "<?host><&plain>.value = <num>", "<?host>local <+plain> = host.newPlain(<small> % 3)",
    "<?host>local <n:+num> = <&body>.Birth + <b:&body>:Weight(2)\n<&body>{.Age = <&clock>|.Mass += 1|:Grow(1)}\nlog[#log + 1] = <b>.Birth + <b>:Weight(2) - <n>",
    "local <o:+bag> = {}\n<o>.a = <any>\n<o>.b = <int>\n<o>.a = <any>",
    "local <o:+bag> = { <any>, <any>, key = <any> }\n<o>[<small>] = <any>",
    "local <o:+rec> = { x = <num>, y = 1 }\n<o>.link = { x = 2, y = <int>, link = <o> }",
    "log[#log + 1] = <&obj> .. <{str|num}>", "log[#log + 1] = <{str|num}> .. <&obj>",
    "log[#log + 1] = crowd[<probe>] or false", "crowd[<key>] = {<num>|nil}",
    "crowd['w' .. <&clock> % 40], crowd[<&clock> % 40 * 100] = {nil, nil|<int>, <int>}",
    "for _, callee in callees do log[#log + 1] = callee(<num>, <num>) end",
    "for _, callee in callees do log[#log + 1] = select('#', callee(<&num>, <num>)) end",
    "log[#log + 1] = select('#', {mostlyOne(|relay(mostlyOne, }<&clock>, <num>))",
    "log[#log + 1] = select('#', coroutine.wrap(relay)({mostlyOne|<fn>}, <&clock>, <num>))",
    "log[#log + 1] = table.find(<arr>, <any>) or 0",
}

statements.compound = {
    "if <bool> then\n  <block>\nend",
    "if <bool> then\n  <block>\nelse\n  <block>\nend",
    "if <bool> then\n  <block>\nelseif <bool> then\n  <block>\nelse\n  <block>\nend",
    "local <k:+num> = {<&clock>|<int>|<num>} % {8|11|40} - 1\n"
        .. "if <k> == 0 then <=int> = 1 elseif <k> == -1 then <=num> = <num> elseif <k> == 1 then <=int> = 2\n"
        .. "elseif <k> == {2|2|20} then <=bool> = <bool> elseif <k> == 3 then <=int> = 3\n"
        .. "elseif <k> == {4|4|4.5|1} then <=any> = <k> elseif <k> == 5 then <=int> = 4\n"
        .. "elseif <k> == 6 then <=num> = 0.5 elseif <k> == 7 then\n  <block>\nelse <=int> = 5 end",
    "if <&clock> {>|==} <late> then\n  <block>\nend",
    "if <&clock> % 50 == 49 then\n  <block>\nend",
    "for <!int> = 1, <small> do\n  <block>\nend",
    "for <!int> = <int> % 5, 0, -1 do\n  <block>\nend",
    "for <!num> = 0, 1, {0.25|0.4} do\n  <block>\nend",
    "for <!int> = <v:&int> % 1e12, <v> % 1e12 + 3, <int> % 3 + 1 do\n  <block>\nend",
    "for <!int> = {2147483645, 2147483649|-2147483646, -2147483650, -1|2147483645, 2147483647} do\n  <block>\nend",
    "for <!int>, <!num> in {ipairs|pairs}({ <num>, <int>, <num> }) do\n  <block>\nend",
    "for <k:!int>, <!num> in ipairs(<arr>) do\n  if <k> > 6 then break end\n  <block>\nend",
    "for <k:!int>, <v:!num> in { <list> } do\n  <block>\nend",
    "local <n:+int> = 0\nfor _, <v:!any> in <&{map|bag|rec}> do\n  <n> += if <v> == <&num> then 1 else 2\nend",
    "<?ordered>for <k:!any>, <v:!any> in {next, |}<&{rec|map|bag|arr}> do\n  log[#log + 1] = <k>\n  log[#log + 1] = <v>\nend",
    "for <!int> in upTo(<small>) do\n  <block>\nend",
    "for <!int>, <!num> in step, <small>, 0 do\n  <block>\nend",
    "local <n:+fixed> = 0\nwhile <n> < 4 and <bool> do\n  <n> += 1\n  <block>\nend",
    "local <n:+fixed> = 0\nrepeat\n  <n> += 1\n  <block>\nuntil <n> > 2",
    "local <+fn> = function(<^num>, <^num>)\n  <block>\n  return <num>\nend",
    "local <+bool>, <+any> = pcall(function()\n  <block>\n  return <num>\nend)",
    "local <+bool>, <+any> = pcall(function(<^num>)\n  <block>\n  if <bool> then error(<any>) end\n  <block>\nend, <num>)",
    "for <k:^int> = 1, 3 do\n  <k> += <int> % 3\n  <block>\nend",
    "local <o:+obj> = <&class>.new(<num>, 1)\nif <&clock> == <late> then\n  <change>\nend\nlog[#log + 1] = <o>:get(1)\n<=obj> = <o>",
    "local <+any> = coroutine.wrap(function()\n  <block>\n  return <num>\nend)()",
    [[
local <o:+rec> = { x = <num>, y = <num> }
if <bool> then
  <=rec> = <o>
end
<block>
log[#log + 1] = <o>.x]],
    [[
local <w:+fixed> = setmetatable({}, { __mode = '{v|kv}' })
local <o:+fixed> = { x = <num> }
<w>[1] = <o>
<block>
if <&clock> % 64 == 0 then collectgarbage() end
log[#log + 1] = <w>[1].x == <o>.x]],

    -- An index that comes from the heap, and late in the run is no longer whole.
    [[
local <o:+fixed> = { at = if <&clock> > <late> then {-0|1.5|2 ^ 31|0 / 0|-1} else <&clock> % 2 + 1 }
local <n:+num> = <o>.at + 0
for _ = 1, {2|4} do
  log[#log + 1] = <&arr>[<n>{| + 1| * 1}] or 1 / <n>
  <n> = {<n> + 1|<n> + <o>.at - 1|<o>.at|<n> * <o>.at}
end]],
    -- More shapes than a site tells apart, which all have one field in the same slot.
    [[
for _, <o:!fixed> in { { x = 1 }, { x = 2, a = 0 }, { x = 3, b = 0 }, { x = 4, c = 0 },
  { x = <num>, d = 0 }, if <&clock> > <late> then {<rec>|<obj>|<&map>} else { x = 5 } } do
  {log[#log + 1] = <o>.x or false|<o>.x = <num>}
end]],

    -- Callbacks, whose captured variables can stay in registers until something needs them.
    [[
local <n:+num>, <k:+int> = <num>, 0
each(<arr>, function(<v:^num>, <^int>)
  <n>, <k> = <n> {+|-|*} <v>, <k> + 1
  <block>
end)
log[#log + 1] = <n> + <k>]],
    [[
local <n:+any>, <f:+fixed> = <any>, nil
local <c:+fixed> = function(<v:^num>)
  <n> = {<any>|<v>|pause(<v>)|failAt(<&clock>, <v>)|<vec>|<rec>}
end
for <k:!int> = 1, 3 do
  {<c>(<k>)|pcall(<c>, <k>)}
  if <&clock> > <late> and <k> == 2 then <f> = <c> end
end
log[#log + 1] = <n>
if <f> then <f>(<num>) end
log[#log + 1] = <n>]],

    -- A table outgrows its cell between two reads of another that has its layout.
    [[
local <p:+rec>, <q:+rec> = narrow(0, <num>), narrow(<&clock>, <num>)
<p>.<e:extra> = <int>
local <n:+num> = <p>.x + <p>.<e>
<q>.<e> = <small>
<q>.x = <n>
<block>
log[#log + 1] = <q>.x + <q>.y + <p>.x
<=rec> = <q>]],
    "for <!int>, <f:!fn> in callees do\n  <=num> = <f>(<num>, <num>)\n  <block>\nend",

    -- Loads and stores in a row, through references that may be one and the same.
    [[
local <p:+rec>, <q:+rec> = <&rec>, {<&rec>|pool[<&clock> % #pool + 1]}
local <n:+num> = <p>.<f:field>
<q>.<f> = <&num> % 100 + <small>
<=num> = <p>.<f> * 2 - <n>
<p>.<field> = <small>
log[#log + 1] = <q>.<f> + <n> + <p>.<f>]],
    [[
local <a:+arr>, <b:+arr>, <i:+int> = <&arr>, <&arr>, <&clock> % 2 + 1
local <n:+num>, <m:+num> = <a>[<i>], <b>[{1|2}]
<b>[{1|2|3 - <i>}] = <n> % 100 + <small>
<a>[{1|2|<i>}] = <&clock>
log[#log + 1] = <a>[<i>] * 2 + <b>[1] - <n> * <m>]],
    [[
local <n:+int>, <m:+int> = buffer.readi16(<a:&buf>, <&clock> % 4), buffer.readu8(<a>, <small>)
buffer.write{u8|i16|i32}(<&buf>, <&clock> % 5, <&clock> * 259)
buffer.write{u8|i16}(<a>, <small>, <&int>)
log[#log + 1] = buffer.readi32(<a>, <&clock> % 4) + <n> * 3 - <m>]],

    -- Affine loops, whose arrays and buffers may be one and the same.
    "for <k:!int> = 1, math.min(#<a:&arr>, #<b:&arr>) do\n  <a>[<k>] = <a>[<k>] * 0.5 {+|-} <b>[<k>] % <small>\nend",
    "for <k:!int> = 2, math.min(#<a:&arr>, #<b:&arr>) do\n  <a>[<k>] = (<b>[<k> - 1] + <&num>) * 0.5\nend",
    "for <k:!int> = math.min(#<a:&arr>, #<b:&arr>) - 1, 1, -1 do\n  <a>[<k> + 1] = <b>[<k>] + 1\nend",
    "for <k:!int> = 1, #<a:&arr> do\n  <=num> += <a>[<k>] * <&num> % 5\nend",
    "for <k:!int> = 1, #<a:&arr> do\n  <a>[<k>] = <num>\nend",
    "for <k:!int> = 1, #<a:&arr> + (if <&clock> == <late> then 1 else 0) do\n  <a>[<k>] += 1\nend",
    "for <j:!int> = 0, #<a:&arr> // 3 - 1 do\n  for <k:!int> = 1, 3 do\n    <a>[<j> * 3 + <k>] += <&arr>[1] % 3 + <j>\n  end\nend",
    "for <k:!int> = 0, 13 do\n  buffer.writei32(<&buf>, <k> * 4 + {0|4|1}, buffer.readi32(<&buf>, <k> * 4) + <&int> % 9)\nend",
    "for <k:!int> = 0, 56 + (if <&clock> == <late> then 9 else 0) do\n  buffer.writeu8(<&buf>, <k>, bit32.bxor(buffer.readu8(<&buf>, <k> + <small> % 7), <k>))\nend",
}

-- What breaks the assumptions of code that is already hot.
statements.changes = {
    "<=int> = {0.5|-0|2147483647|4294967296|'7'|1e15}", "<=int> += 2147483000",
    "<=num> = {0 / 0|-0|math.huge|'2.5'|3}", "<={num|int|str|rec|vec}> = <any>", "<=any> = <any>",
    "<=rec> = { w = 1, y = <num>, z = 2, x = <num> }", "<=obj> = <&class>.new(<num>, <num>)",
    "<&rec>.<field> = {0.5|'3'|-0|2147483648}", "<&rec>[<str> .. '!'] = 1", "<&obj>.<field> = nil",
    "for k = 1, 200 do <&rec>['key' .. k] = k end", "table.freeze(<&{rec|arr|class|map}>)",
    "setmetatable(<&rec>, <&class>)", "setmetatable(<&{rec|arr|map}>, nil)",
    "setmetatable(<&{arr|map|bag}>, { __index = function(_, key) return <&num> end })",
    "setmetatable(<&{rec|map|bag}>, { __newindex = function(t, key, value) <=int> += 1; rawset(t, key, value) end })",
    "<=rec> = setmetatable({}, { __index = <o:&rec>, __newindex = <o> })",
    "<=rec> = setmetatable({}, { __index = function(_, key) return if #key == 1 then <&num> else nil end })",
    "<&class>.get = function(self, n) return self.y - n + <&int> end",
    "<&obj>.get = function(self, n) return n, <small> end", "<&class>.<extra> = <num>",
    "<&class>.__add = function(a, b) <=int> += 1; return a end", "<&class>.__eq = nil",
    "<&class>.__call = function(self, n) return n * <small> end", "<&class>.__index = <&class>",
    "<c:&class>.__index = function(_, key) return rawget(<c>, key) or rawget(Base, key) end",
    "<c:&class>.new = function(x, y) return setmetatable({ z = 0, y = y, x = x }, <c>) end",
    "<&class>.__newindex = function(t, key, value) rawset(t, key, value); <=int> += 1 end",
    "<=fn> = <fn>", "<=fn> = function(a, b) return <&num> - a, b end", "<=fn> = <&obj>",
    "global = {math.floor|function(n) return -n end}", "shared = <num>",
    "<&arr>[{1|2}] = {0.5|'4'|0 / 0|false}", "<=arr> = table.create(<small> + 30, <num>)",
    "<=buf> = buffer.create({60|64|200})", "table.clear(<&{map|bag}>)", "collectgarbage()",
    "getfenv(1).shared = <num>", "setfenv(global, { n = 1 })", "<&class>.__metatable = 'locked'",
    "<&class>.__iter = function(self) return step, 2, 0 end", "<&class>.get = nil",
    "math = setmetatable({ floor = math.ceil, min = math.max }, { __index = math })",
    "for _ = 1, {5|120} do <c:&class>.__index = setmetatable({}, { __index = <c>.__index }) end",
    "<?host><={body|pair|plain}> = {<&body>|<&pair>|<&plain>|<any>}", "<?host><&body>.{Kind|Grow|Other} = 1",
    "<?host><=plain> = host.newPlain(<small> % 3)", "<?host>host.setMetatable(<&{body|pair|plain}>, {nil|<&class>|host.Plain})",
    "<?host>host.Plain.__{index|add|mul|newindex|len|call} = {nil|function() return <&num> end|host.squares|rawequal|host.Plain.__add}",
    "<?host>host.Plain.__index = { value = <num>, level = 1, add = function(_, n) return n end }",
    "<?host>host.setCategory(<small> % 3)", "<?host><=fn> = host.squares",
    "<&class>.__index = setmetatable({ get = function() return <small> end }, Base)",
    "callees[4] = <fn>", "for k = 4, 6 do callees[k] = <fn> end",
    "callees[{1|2|3}] = {<fn>|<&obj>|mostlyOne|function(a) return pause(a), a end}",
    "<&class>.__concat = {nil|rawequal|function() end|function(a, b) return pause(1), b end}",
    "<o:=rec> = table.clone(<o>)\n<o>.z, <o>.w, <o>.link = 1, 2, <o>",
    "setmetatable(crowd, { __index = {<&map>|<&class>|function() return <&num> end} })",
    "for k = 1, 40, {1|2} do crowd['w' .. k], crowd[k * 100] = nil, nil end", "table.clear(crowd)",
    "for k = 1, 200 do crowd[{k|k + 0.5|'w' .. k}] = k end", "crowd[{<text>|-0|100.5}] = <num>",
}

return statements
