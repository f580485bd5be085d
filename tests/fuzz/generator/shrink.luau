-- Makes a failing program small, by cuts that follow its indentation and its parentheses. A cut
-- that breaks the syntax just does not fail in the same way, and is undone.
local function indentationOf(line)
    return #line:match("^ *")
end

local function lastLineOfStatement(lines, first)
    local level, last = indentationOf(lines[first]), first
    while last < #lines do
        local line = lines[last + 1]
        local isContinued = line:find("^ *else") or line:find("^ *end") or line:find("^ *until")
        if indentationOf(line) < level or indentationOf(line) == level and not isContinued then
            break
        end
        last += 1
    end
    return last
end

-- What might stand for the parenthesized `group`: a constant, or one of its parts.
local function simplerThan(group)
    local candidates = { "1", "true" }
    local inside = group:match("^[^(]*%((.*)%)$")
    for part in inside:gmatch("[%w_.:]*%b()") do
        table.insert(candidates, part)
    end
    for name in inside:gsub("%b()", ""):gmatch("%a+%d+") do
        table.insert(candidates, name)
    end
    return candidates
end

return function(source, stillFails)
    local lines = source:gsub("\n$", ""):split("\n")
    local hasShrunk = true

    local function tryReplacing(first, last, replacement)
        local candidate = table.move(lines, 1, first - 1, 1, {})
        table.move(replacement, 1, #replacement, first, candidate)
        table.move(lines, last + 1, #lines, #candidate + 1, candidate)
        if not stillFails(table.concat(candidate, "\n") .. "\n") then
            return false
        end
        lines, hasShrunk = candidate, true
        return true
    end

    -- From the end, so that uses go before their declarations.
    local function cutStatements()
        for first = #lines, 1, -1 do
            if first > #lines or lines[first]:find("^ *end") then
                continue
            end
            local last = lastLineOfStatement(lines, first)
            if not tryReplacing(first, last, {}) and last > first + 1 then
                local body = {}
                for index = first + 1, last - 1 do
                    if indentationOf(lines[index]) > indentationOf(lines[first]) then
                        table.insert(body, lines[index]:sub(3))
                    end
                end
                tryReplacing(first, last, body)
            end
        end
    end

    local function cutExpressions(index)
        local from = 1
        while true do
            local line = lines[index]
            local first, last = line:find("[%w_.:]*%b()", from)
            if not first then
                return
            end
            from = line:find("(", first, true) + 1
            for _, simpler in simplerThan(line:sub(first, last)) do
                local cut = line:sub(1, first - 1) .. simpler .. line:sub(last + 1)
                if #cut < #line and tryReplacing(index, index, { cut }) then
                    from = first
                    break
                end
            end
        end
    end

    while hasShrunk do
        hasShrunk = false
        cutStatements()
        for index = 1, #lines do
            cutExpressions(index)
        end
    end
    return table.concat(lines, "\n") .. "\n"
end
