-- After `=>`, each line has all the counts that --instrument gives for it.
local Point = {} -- => alloc table 1
Point.__index = Point
function Point.new(x) -- => closure new 1; method new 1000
    return setmetatable({ x = x }, Point) -- => call setmetatable 1000; alloc table 1000
end
function Point:plus(...) -- => closure plus 1; method plus 1000
    return self.x + select("#", ...) -- => call select 1000
end
local function two() -- => closure two 1; method two 1501
    return 1, 2
end

local sum = 0
for i = 1, 1000 do
    local p = Point.new(i) -- => call Point.new 1000
    sum += p:plus(two()) -- => call p:plus 1000; call two 1000
    local function unused() return i end -- => closure unused 1000
    if i % 2 == 0 then
        sum += math.max(two()) -- => call math.max 500; call two 500
    end
    local text = if i > 900 then "n" .. i else "n" -- => alloc string 100
    sum += #text:sub(1, 1) -- => call text:sub 1000; alloc string 1000
end

local function countDown(n) -- => closure countDown 1; method countDown 2
    while n > 0 do
        n -= tonumber(1) -- => call tonumber 900
    end
end
countDown(600) -- => call countDown 1
countDown(300) -- => call countDown 1

local list = table.create(50, 1) -- => call table.create 1; alloc table 1
local record = { a = 1, b = 2, 3 } -- => alloc table 1
for _ = 1, 600 do
    table.sort(list) -- => call table.sort 600; totalSize table.sort(table) 30000
    local copy = table.clone(record) -- => call table.clone 600; alloc table 600; totalSize table.clone(table) 1800
    local _ = string.match("abc", if copy.a == sum then "b" else "x") -- => call string.match 600; totalSize string.match(string) 1800
end
for _ in string.gmatch("a b c", "%a") do -- => call string.gmatch 1; totalSize string.gmatch(string) 5; alloc string 3
end

local joins = { __concat = rawequal } -- => alloc table 1
local _ = setmetatable(record, joins) .. "gives no string" -- => call setmetatable 1
local _ = `{sum}` -- => alloc string 1
local _ = buffer.create(8) -- => call buffer.create 1; alloc buffer 1
local _ = newproxy() -- => call newproxy 1; alloc userdata 1
local step = coroutine.wrap(two) -- => call coroutine.wrap 1; alloc coroutine 1
step() -- => call step 1
pcall(string.rep, "x", 2) -- => call pcall 1; alloc string 1
pcall(string.rep) -- => call pcall 1
local function fails() -- => closure fails 1; method fails 1
    print(error()) -- => call error 1
end
pcall(fails) -- => call pcall 1
assert(sum == 504500) -- => call assert 1
