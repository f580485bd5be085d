-- Failing callbacks run under `xpcall`, with a traceback as the handler.

local S = tonumber((...)) or 1

local function dispatch(depth, event)
    if depth > 0 then
        return dispatch(depth - 1, event) + 1
    end
    assert(event % 2 == 0, "odd event")
    return 0
end

local sum = 0
for event = 1, 35000 * S do
    local ok, result = xpcall(dispatch, debug.traceback, 15, event)
    sum += if ok then result elseif result:find("odd event", 1, true) then 1 else 0
end
print(sum)
