-- A whole random program: state, classes and functions, then loops that get hot and are upset.
local Writer = require("./writer")

-- It is loaded on its own, so that no time goes on compiling it.
local show = [[
local function plain(value)
  local kind = type(value)
  if kind == 'buffer' then return buffer.readu32(value, 8) end
  return if kind == 'table' or kind == 'function' or kind == 'thread' or kind == 'userdata' then kind else value
end
for _, list in { ..., table.pack(select(2, ...)) } do
  for place = 1, list.n or #list do
    local value = list[place]
    if type(value) == 'table' then
      print(plain(rawget(value, 'x')), plain(rawget(value, 'y')), plain(rawget(value, 1)), plain(rawget(value, 2)))
    else
      print(plain(value))
    end
  end
end]]

local state = [[
local log = {}
local function trace(message)
  return if type(message) == 'string' then debug.traceback(message) else message
end
local <+int> = <small>
local clock = 0
local <+num> = <small>.25
local <+bool> = true
local <+str> = 'abc'
local <+vec> = vector.create(1, 2.5, -3)
local <+i64> = 77i
local <+any> = nil
local <+rec> = { x = 1, y = 2.5 }
local <+arr> = { 3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5 }
local <+arr> = { 0.5, 1.5, 2.25, -4, 8 }
local <+map> = { x = 1 }
local <+bag> = {}
local <+buf> = buffer.fromstring(string.rep('\1\200\255\127\248\255\3\0', 8))
local <+text> = string.rep('ab', 128)
local <+fn> = function(a, b) return a + b end]]

local hostState = [[
local <+body>, <+body> = host.newBody(), host.newBody()
local <+pair> = host.newPair(1, 2)
local <+plain> = host.newPlain(<small> % 3)]]

-- The tables of `narrow` get the room that they turn out to need, which a clone lacks.
local helpers = [[
local pool = { <rec>, <rec>, <rec> }
local isResumed = false
shared = 1
function global(n) return n + 1 end
local function pause(n)
  return if isResumed then coroutine.yield(n) else n
end
local function failAt(i, value)
  if i == <late> then error({value|'failed'|'failed', 2}) end
  return value
end
local function step(limit, i)
  if i < limit then return i + 1, i / 2 end
end
local function upTo(limit)
  local i = 0
  return function()
    i += 1
    return if i <= limit then i else nil
  end
end
local callees = { <&fn>, function(a, b) return a - b end, function(a) return a / 2 end }
local function each(list, callback)
  for i = 1, math.min(#list, 5) do callback(list[i], i) end
end
local function mostlyOne(i, n)
  if i < <late> then return n end
  return {n, i|n, nil, i||math.modf(n)|table.unpack(pool, 1, i % 3)}
end
local function relay(f, a, b) return f(a, b) end
local function narrow(i, n)
  local record = { x = n, y = i }
  return if i == <late> then table.clone(record) else record
end
local crowd = { x = 1, y = 2 }
for i = 1, {3|12|40} do crowd['w' .. i], crowd[i * 100] = i, -i end
for i, record in pool do crowd[record] = i end]]

-- Methods are written before any instance is in scope, so that none calls itself.
local baseClass = [[
local Base = { x = 0, y = 0 }
Base.__index = Base
function Base.new(x, y) return setmetatable({ x = x, y = y }, Base) end
function Base.get(<s:^rec>, <n:^num>)
  return <s>.x {+|-|*} <n> + <num>
end
function Base:add(other) return Base.new(self.x + other.x, self.y + other.y) end
function Base:bump(n)
  self.x = (self.x + n) % 1000
  return self
end
function Base.__add(a, b) return Base.new(a.x + b.y, a.y - b.x) end
function Base.__mul(a, b)
  return if type(a) == 'table' then Base.new(a.x * b, a.y) else Base.new(b.x, a * b.y)
end
function Base.__unm(a) return Base.new(-a.x, -a.y) end
function Base.__eq(a, b) return a.x == b.x end
function Base.__lt(a, b) return a.x < b.x end
function Base.__le(a, b) return a.y <= b.y end
function Base.__len(a) return a.y end
function Base.__concat(a, b) return if type(a) == 'table' then a.x .. b else a .. b.y end
function Base.__call(a, n) return a.y + n end]]

local classes = [[
local <+class> = Base
local <c:+class> = setmetatable({}, Base)
<c>.__add, <c>.__mul, <c>.__unm, <c>.__eq = Base.__add, Base.__mul, Base.__unm, Base.__eq
<c>.__lt, <c>.__le, <c>.__len, <c>.__concat = Base.__lt, Base.__le, Base.__len, Base.__concat
<c>.__call = Base.__call
<c>.__index = <c>
function <c>.new(x, y)
  local self = setmetatable({}, <c>)
  self.{x, self.y|y, self.x} = x, y
  return self
end
local <+obj> = Base.new(1, 2)
local <+obj> = <c>.new(3, 0.5)]]

local functions = {
    "local <+fn> = function(<^num>, <^num>)\n  <block>\n  return <num>\nend",
    "local <+fn> = function(<^num>: number, <^int>: number)\n  return <num>\nend",
    "local <+fn> = function(<^int>, <^int>)\n  <block>\n  return <int>{||, <any>}\nend",
    "local <+spread> = function(<^num>, ...)\n  <block>\n  return <num>{, ...|, <list>|}\nend",
    "local <+spread> = function(...)\n  return <list>\nend",
    "local <+fn> = function(<^num>, <^num>)\n  return <fn>(<num>, <num>)\nend",
    "local <+spread> = function(<n:^num>)\n  <block>\n  return mostlyOne(<&clock>, <n>)\nend",
    "local <+map_fn> = function(<^rec>, <^num>)\n  <block>\n  return <rec>\nend",
    "local <+maker> = function(<^num>)\n  return function(<^num>, <^num>)\n    <block>\n    return <num>\n  end\nend",
    [[
local function recur(n, <a:^num>)
  if not (n > 0) then
    <block>
    return <num>
  end
  return recur(n - 1, <num>) {+ <a>|- recur(n - 2, 1)|}
end
local <+fn> = function(a, b) return recur(a % 4, b) end]],
}

local locals = "local <+int>, <+num>, <+{rec|any}> = <int>, <num>, <rec>"

-- COUNT is the number of iterations, and BODY what each one does.
local loops = {
    "local _, outcome = xpcall(function(...)\n  LOCALS\n  for <i:!clock> = 1, COUNT do\n    BODY\n  end\n  return <num>\nend, trace, <list>)\nlog[#log + 1] = outcome",
    [[
local function once(<i:!clock>, <^num>)
  BODY
  return <any>
end
for <i:!clock> = 1, COUNT do
  table.insert(log, (select(2, xpcall(once, trace, <i>, <&num>))))
end]],
    [[
local function stretch(from, to)
  LOCALS
  for <i:!clock> = from, to do
    BODY
  end
  return <num>
end
for from = 1, COUNT, 10 do
  table.insert(log, (select(2, xpcall(stretch, trace, from, from + 9))))
end]],
    [[
local thread = coroutine.create(function()
  LOCALS
  for <i:!clock> = 1, COUNT do
    BODY
    <=num> = pause(<num>)
  end
end)
for <i:!clock> = 1, 3 * COUNT do
  isResumed = true
  local isAlive, value = coroutine.resume(thread, <i>)
  isResumed = false
  log[#log + 1] = value
  if not isAlive or <i> == <late> then log[#log + 1] = debug.traceback(thread) end
  if not isAlive then break end
  if <i> == <late> then
    <change>
  end
end]],
    [[
local _, outcome = pcall(function()
  LOCALS
  local <n:+fixed> = 0
  while <n> < COUNT do
    <n> += 1
    local <i:+clock> = <n>
    BODY
  end
end)
log[#log + 1] = outcome]],
    -- An error here ends the program.
    "LOCALS\nfor <i:!clock> = 1, COUNT do\n  BODY\nend",
}

local bodies = {
    "<block>",
    "<block>\nif <i> == <late> then\n  <change>\nend",
    "if <i> == <late> then\n  <change>\n  <change>\nend\n<block>\n<block>",
}

-- All but the first line gets the indentation of the word that it replaces.
local function substitute(form, word, text)
    return (form:gsub(`( *){word}`, function(indentation)
        return indentation .. text:gsub("\n", "\n" .. indentation)
    end))
end

local function ending(writer)
    local names = {}
    for _, variable in writer.variables do
        if not variable.kind:find("fn") then
            table.insert(names, variable.name)
        end
    end
    writer:write(`show(log, {table.concat(names, ", ")})`)
end

-- A portable program does not depend on what Luau leaves unspecified.
return function(seed, isPortable)
    math.randomseed(seed)
    -- Most programs are small, since most faults need just two or three forms to meet.
    local isLarge = math.random(16) == 1
    -- Only the long loops get hot without `--stress=hot`.
    local count = if math.random(if isLarge then 2 else 8) == 1 then 900 else 30
    local writer = Writer.new({ ordered = not isPortable, large = isLarge }, count * 0.7 // 1)
    -- Functions outside the loop tell the time by an upvalue, in the programs that keep it.
    local tick = if math.random(2) == 1 then "clock = <i>\n" else ""
    table.insert(writer.variables, { name = "clock", kind = "clock", level = 0 })
    table.insert(writer.lines, `local show = loadstring("{show:gsub("%s+", " ")}")`)
    writer:write(state)
    if not isPortable and math.random(3) == 1 then
        writer:write(hostState)
        writer.features.host = true
    end
    writer:write(baseClass)
    writer:write(classes)
    writer:write(helpers)
    writer.features.helpers = true
    for _ = 1, math.random(0, if isLarge then 4 else 1) do
        writer:statement(functions)
    end
    for _ = 1, if isLarge then 2 else 1 do
        local loop = loops[math.random(#loops)]:gsub("COUNT", count)
        local body = tick .. bodies[math.random(if isLarge then #bodies else 2)]
        writer:write(substitute(substitute(loop, "LOCALS", locals), "BODY", body))
    end
    ending(writer)
    return table.concat(writer.lines, "\n") .. "\n"
end
