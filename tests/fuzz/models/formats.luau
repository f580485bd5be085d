-- `string.format`. Each maker gives a directive, its argument, and the text that it must produce.
local Trial = require("./trial")
local texts = require("./texts")

local function digitsOf(number, base, letterA)
    local text = ""
    repeat
        local digit = number % base
        text = texts.fromBytes({ if digit < 10 then 48 + digit else letterA + digit - 10 }) .. text
        number = (number - digit) / base
    until number == 0
    return text
end

local function padded(text, width, filler)
    return texts.repeated(filler, (width or 0) - #text) .. text
end

-- Gives flags and a width, and a function that lays out a sign and digits by them.
local function makeLayout(random, mayHaveZeros)
    local width = if random:oneIn(2) then nil else random:among(1, 3, 8, 20, 99)
    local flag = width and random:among("", "-", if mayHaveZeros then "0" else "") or ""
    return flag .. (width or ""), function(sign, body)
        if flag == "0" then
            return sign .. padded(body, width - #sign, "0")
        elseif flag == "-" then
            return sign .. body .. padded("", width - #sign - #body, " ")
        end
        return padded(sign .. body, width, " ")
    end
end

local function makeWhole(random)
    local letter = random:among("d", "d", "i", "u", "x", "X", "o")
    local isSigned = letter == "d" or letter == "i"
    local edge = 2 ^ random:between(0, 53) - random:between(0, 1)
    local size = random:among(random:between(0, 300), edge)
    local isNegative = isSigned and size > 0 and random:oneIn(3)
    local plus = if isSigned then random:among("", "", "+", " ") else ""
    local precision = if random:oneIn(4) then random:between(1, 22) else nil
    local flags, layOut = makeLayout(random, not precision)
    local base = if letter == "o" then 8 elseif letter == "x" or letter == "X" then 16 else 10
    local digits = padded(digitsOf(size, base, if letter == "X" then 65 else 97), precision, "0")
    local argument = size + (if size < 1000 then random:among(0, 0, 0.5) else 0)
    return `%{plus}{flags}{if precision then `.{precision}` else ""}{letter}`,
        if isNegative then -argument else argument,
        layOut(if isNegative then "-" else plus, digits)
end

-- Sixty-fourths have six decimals, so the scaled number is exact and a tie is a true one.
local function makeFixed(random)
    local size, isNegative = random:between(0, random:among(70, 1e6)) / 64, random:oneIn(3)
    local precision = random:among(nil, 0, 1, 2, 3, 6)
    local places = precision or 6
    local scaled = size * 10 ^ places
    local rounded = if scaled % 2 == 0.5 then scaled - 0.5 else math.floor(scaled + 0.5)
    local digits = texts.toBytes(padded(digitsOf(rounded, 10), places + 1, "0"))
    local body = texts.fromBytes(digits, 1, #digits - places)
        .. (if places > 0 then "." .. texts.fromBytes(digits, #digits - places + 1) else "")
    local flags, layOut = makeLayout(random, true)
    return `%{flags}{if precision then `.{precision}` else ""}f`,
        if isNegative then -size else size,
        layOut(if isNegative then "-" else "", body)
end

-- Three digits, of which the last is not zero, need no rounding in either notation.
local function makeScientific(random)
    local lead, rest = random:between(1, 9), random:between(0, 9) .. random:between(1, 9)
    local exponent = random:among(random:between(6, 20), -random:between(5, 20), 300, -300)
    local letter = random:among("e", "E", "g", "G")
    local flags, layOut = makeLayout(random, true)
    local body = `{lead}.{rest}{if letter == "e" or letter == "E" then "0000" else ""}`
        .. `{if letter == "e" or letter == "g" then "e" else "E"}`
        .. (if exponent < 0 then "-" else "+")
        .. padded(digitsOf(math.abs(exponent), 10), 2, "0")
    return `%{flags}{letter}`, tonumber(`{lead}.{rest}e{exponent}`), layOut("", body)
end

local function makeString(random)
    local text, bytes = texts.odd(random)
    -- With a width or a precision the C library takes over, and stops at a NUL.
    if table.find(bytes, 0) or random:oneIn(2) then
        return "%s", text, text
    end
    local precision = random:among(nil, 0, 3, 41, 99)
    local flags, layOut = makeLayout(random, false)
    return `%{flags}{if precision then `.{precision}` else ""}s`,
        text,
        layOut("", texts.fromBytes(bytes, 1, math.min(precision or #bytes, #bytes)))
end

local ESCAPES = { [0] = "\\000", [10] = "\\\n", [13] = "\\r", [34] = '\\"', [92] = "\\\\" }

local function makeQuoted(random)
    local text, bytes = texts.odd(random)
    local quoted = ""
    for _, byte in bytes do
        quoted ..= ESCAPES[byte] or texts.fromBytes({ byte })
    end
    return "%q", text, `"{quoted}"`
end

local function makeCharacter(random)
    local byte = random:between(0, 255)
    return "%c", byte, texts.fromBytes({ byte })
end

local function makeAny(random)
    local text = texts.odd(random)
    local object = setmetatable({}, {
        __tostring = function()
            -- Another call is under way while the outer one has half of its text.
            return string.sub(string.format("%5d%s", 1, text), 6)
        end,
    })
    local choice =
        random:itemOf({ { object, text }, { text, text }, { true, "true" }, { -2.5, "-2.5" } })
    return "%*", choice[1], choice[2]
end

local MAKERS = {
    makeWhole, makeWhole, makeFixed, makeScientific, makeString, makeQuoted, makeCharacter, makeAny,
}

return {
    ["string.format"] = function(trial)
        local random, format, arguments, expected = trial.random, "", {}, ""
        for index = 1, random:between(0, 4) do
            local plain = random:among("", " ", "\0", "%", texts.repeated("plain", 9))
            local directive, argument, text = random:itemOf(MAKERS)(random)
            format ..= (if plain == "%" then "%%" else plain) .. directive
            arguments[index] = argument
            expected ..= plain .. text
        end
        if #arguments > 0 and random:oneIn(12) then
            return trial:expect(Trial.raises("missing argument"), format)
        end
        trial:expect(Trial.returns(expected), format, table.unpack(arguments))
    end,
}
