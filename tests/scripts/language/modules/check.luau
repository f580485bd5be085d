local check = {}

-- Gives its arguments back, where the compiler cannot fold them.
function check.opaque(...)
    return ...
end

-- The values as text, separated by spaces, so that their number counts too.
function check.show(...)
    local texts = table.pack(...)
    for i = 1, texts.n do
        local value = texts[i]
        -- A fourth lane, if the build has one, is left to fourth_lane.luau.
        texts[i] = if type(value) == "vector" then `{value.x}, {value.y}, {value.z}` else tostring(value)
    end
    return table.concat(texts, " ")
end

function check.values(expected, ...)
    local actual = check.show(...)
    if actual ~= expected then
        error(`expected [{expected}], got [{actual}]`, 2)
    end
end

-- The message is compared without its position.
function check.fails(expected, f, ...)
    local ok, message = pcall(f, ...)
    if ok or string.gsub(message, "^.-:%d+: ", "") ~= expected then
        error(`expected the error [{expected}], got [{if ok then "none" else message}]`, 2)
    end
end

-- Gives `note`, which records a label and passes on the rest, and `notes`, which takes the record.
function check.recorder()
    local labels = {}
    local function note(label, ...)
        table.insert(labels, label)
        return ...
    end
    local function notes()
        local text = table.concat(labels, " ")
        table.clear(labels)
        return text
    end
    return note, notes
end

return check
