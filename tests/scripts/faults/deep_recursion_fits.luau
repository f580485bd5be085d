-- flags: --max-memory=24M
-- At its first call a function uses few of its registers, but its native frame has slots for all.
local function recursion(parameters, wrap)
    local lines = {}
    for index = 1, 70 do
        lines[index] = `local v{index} = 1 + f(n - 1) if n > 1 then return v{index} end`
    end
    local sum = "0"
    for index = 1, 70 do
        sum ..= ` + v{index}`
    end
    local body = `if n == 0 then return 0 end {string.format(wrap, table.concat(lines, "\n") .. ` return {sum}`)}`
    return assert(loadstring(`local function f({parameters}) {body} end return f`))()
end

for _, shape in { { "n", "%s" }, { "n, ...", "%s" }, { "n", "for _ = 1, 2 do %s end" } } do
    local f = recursion(shape[1], shape[2])
    for _ = 1, 3 do
        -- A thread keeps the stack that it has grown, so each round takes a new one.
        coroutine.wrap(function()
            for depth = 1, 30 do
                assert(f(depth) == depth + 69)
            end
            assert(f(19000) == 19069)
            local ok, message = pcall(f, math.huge)
            assert(not ok and string.find(message, "stack overflow"), message)
        end)()
        collectgarbage()
    end
end
print("OK")
