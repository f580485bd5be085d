-- Random patterns, each made as text and as a list of items at once, and a matcher for the items.
local texts = require("./texts")

local matcher = {}

local function within(low, high)
    return function(byte) return byte >= low and byte <= high end
end

local function either(tests)
    return function(byte)
        for _, test in tests do
            if test(byte) then
                return true
            end
        end
        return false
    end
end

local function negated(test)
    return function(byte) return not test(byte) end
end

local lower, upper, digit = within(97, 122), within(65, 90), within(48, 57)
local CLASSES = {
    { "a", either({ lower, upper }) },
    { "c", either({ within(0, 31), within(127, 127) }) },
    { "d", digit },
    { "g", within(33, 126) },
    { "l", lower },
    { "p", either({ within(33, 47), within(58, 64), within(91, 96), within(123, 126) }) },
    { "s", either({ within(9, 13), within(32, 32) }) },
    { "u", upper },
    { "w", either({ lower, upper, digit }) },
    { "x", either({ digit, within(65, 70), within(97, 102) }) },
    { "z", within(0, 0) },
}
local isPunctuation = CLASSES[6][2]

-- These three give the text and the test of something that matches one byte.
local function makeClass(random)
    local class = random:itemOf(CLASSES)
    if random:oneIn(3) then
        return "%" .. texts.fromBytes({ string.byte(class[1]) - 32 }), negated(class[2])
    end
    return "%" .. class[1], class[2]
end

local function makeLiteral(random, bytes)
    local byte = if #bytes > 0 then random:itemOf(bytes) else 97
    local escape = if isPunctuation(byte) then "%" else ""
    return escape .. texts.fromBytes({ byte }), within(byte, byte)
end

local function makeSet(random, bytes)
    local text, tests = "", {}
    for index = 1, random:between(1, 3) do
        local part
        if random:oneIn(3) then
            local low, high = random:among(0, 48, 65, 97, 98), random:among(57, 97, 122, 255)
            part, tests[index] = texts.fromBytes({ low, 45, high }), within(low, high)
        else
            part, tests[index] = random:among(makeClass, makeLiteral)(random, bytes)
        end
        text ..= part
    end
    if random:oneIn(3) then
        return `[^{text}]`, negated(either(tests))
    end
    return `[{text}]`, either(tests)
end

local function makeAny()
    return ".", within(0, 255)
end

-- A pattern that is likely to match somewhere in `bytes`.
function matcher.make(random, bytes, mayAnchor)
    local pattern = { items = {}, isAnchored = mayAnchor and random:oneIn(5), captures = 0 }
    local text, open, closed = if pattern.isAnchored then "^" else "", {}, {}
    -- Backtracking takes the subject's length to the power of this.
    local repeatsLeft = if #bytes > 45 then 1 else 3
    local function add(part, item)
        text ..= part
        table.insert(pattern.items, item)
    end
    local function close()
        table.insert(closed, table.remove(open))
        add(")", { closes = closed[#closed] })
    end
    for _ = 1, random:between(0, 5) do
        local kind = random:between(1, 16)
        if kind == 1 then
            pattern.captures += 1
            add("()", { opens = pattern.captures })
        elseif kind == 2 and #closed > 0 then
            local capture = random:itemOf(closed)
            add(`%{capture}`, { repeats = capture })
        elseif kind == 3 then
            local pair = random:among("()", "ab", "aa", "\0b")
            add(`%b{pair}`, { balances = texts.toBytes(pair) })
        elseif kind == 4 then
            local set, test = makeSet(random, bytes)
            add(`%f{set}`, { frontier = test })
        else
            if random:oneIn(3) then
                pattern.captures += 1
                table.insert(open, pattern.captures)
                add("(", { opens = pattern.captures })
            end
            local make = random:among(makeLiteral, makeLiteral, makeClass, makeSet, makeAny)
            local part, test = make(random, bytes)
            local suffix = if repeatsLeft > 0 then random:among("", "", "?", "*", "+", "-") else ""
            repeatsLeft -= if suffix == "" or suffix == "?" then 0 else 1
            add(part .. suffix, { test = test, suffix = suffix })
        end
        if #open > 0 and random:oneIn(2) then
            close()
        end
    end
    while #open > 0 do
        close()
    end
    if random:oneIn(6) then
        add("$", { isEnd = true })
    end
    pattern.text = text
    return pattern
end

-- Where a match that starts at `start` ends, exclusively, and its captures; or nil.
function matcher.matchAt(pattern, bytes, start)
    local starts, ends = {}, {}
    local function from(number, at)
        local item = pattern.items[number]
        if item == nil then
            return at
        elseif item.test then
            local run, most = 0, if item.suffix == "" or item.suffix == "?" then 1 else #bytes
            while run < most and bytes[at + run] and item.test(bytes[at + run]) do
                run += 1
            end
            local least = if item.suffix == "" or item.suffix == "+" then 1 else 0
            for tried = 0, run - least do
                local taken = if item.suffix == "-" then tried else run - tried
                local stop = from(number + 1, at + taken)
                if stop then
                    return stop
                end
            end
            return nil
        elseif item.opens then
            starts[item.opens] = at
        elseif item.closes then
            ends[item.closes] = at
        elseif item.repeats then
            for index = starts[item.repeats], ends[item.repeats] - 1 do
                if bytes[at] ~= bytes[index] then
                    return nil
                end
                at += 1
            end
        elseif item.balances then
            if bytes[at] ~= item.balances[1] then
                return nil
            end
            local depth = 1
            repeat
                at += 1
                if bytes[at] == nil then
                    return nil
                end
                local opener, closer = item.balances[1], item.balances[2]
                depth += if bytes[at] == closer then -1 elseif bytes[at] == opener then 1 else 0
            until depth == 0
            at += 1
        elseif item.frontier then
            if item.frontier(bytes[at - 1] or 0) or not item.frontier(bytes[at] or 0) then
                return nil
            end
        elseif at <= #bytes then
            return nil
        end
        return from(number + 1, at)
    end
    local stop, captures = from(1, start), {}
    for index = 1, if stop then pattern.captures else 0 do
        captures[index] = if ends[index]
            then texts.fromBytes(bytes, starts[index], ends[index] - 1)
            else starts[index]
    end
    return stop, captures
end

return matcher
