-- The debug library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local source, line = debug.info(1, "sl")
local function named(a, b, ...)
    local here = table.pack(debug.info(1, "nlaf"))
    return here, debug.traceback("message"), debug.traceback(nil, 2)
end
local here, traceback, fromCaller = select(2, pcall(named))
expect(table.unpack(here))("named", line + 2, 2, true, named)
expect(traceback)(`message\n{source}:{line + 3} function named\n{source}:{line + 5}\n`)
expect(fromCaller)(`{source}:{line + 5}\n`)
expect(debug.info(named, "sln"))(source, line + 1, "named")
expect(debug.info(math.sqrt, "slna"))("[C]", -1, "sqrt", 0, true)
expect(debug.info(0, "n"), debug.info(function() end, "na"))("info", "", 0, false)
expect(debug.info(100, "n"))()
expect(debug.info(1, ""))()

local function waiting()
    coroutine.yield()
end
local thread = coroutine.create(waiting)
expect(debug.traceback(thread), debug.info(thread, 0, "n"))("")
coroutine.resume(thread)
expect(debug.info(thread, 0, "n"), debug.info(thread, 1, "n"), debug.info(thread, 2, "n"))(
    "yield", "waiting"
)
expect(debug.traceback(thread))(`{source}:{debug.info(waiting, "l") + 1} function waiting\n`)

refuse(debug.info, {}, "n")("invalid argument #1 to 'info' (function or level expected)")
refuse(debug.info, thread, waiting, "n")(
    "invalid argument #2 to 'info' (function or level expected)"
)
refuse(debug.info, -1, "n")("invalid argument #1 to 'info' (level can't be negative)")
refuse(debug.info, 1)("missing argument #2 to 'info' (string expected)")
refuse(debug.info, 1, "nn")("invalid argument #2 to 'info' (duplicate option)")
refuse(debug.info, 1, "x")("invalid argument #2 to 'info' (invalid option)")
refuse(debug.traceback, "message", -1)(
    "invalid argument #2 to 'traceback' (level can't be negative)"
)
