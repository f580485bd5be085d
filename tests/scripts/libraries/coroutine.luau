-- The coroutine library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local create, resume, status, wrap, yield =
    coroutine.create, coroutine.resume, coroutine.status, coroutine.wrap, coroutine.yield

local echo = create(function(...)
    return "done", yield(yield(...))
end)
expect(status(echo))("suspended")
expect(resume(echo, 1, nil))(true, 1, nil)
expect(resume(echo))(true)
expect(resume(echo, "a", "b"))(true, "done", "a", "b")
expect(status(echo), resume(echo))("dead", false, "cannot resume dead coroutine")
refuse(create, 1)("invalid argument #1 to 'create' (function expected, got number)")
refuse(resume, {})("invalid argument #1 to 'resume' (thread expected, got table)")
refuse(status)("missing argument #1 to 'status' (thread expected)")

local outer
outer = create(function()
    local inner = wrap(function()
        return status(outer), select(2, resume(outer)), select(2, pcall(coroutine.close, outer))
    end)
    yield(inner())
    yield(status(outer), coroutine.running() == outer, resume(outer))
    yield(pcall(coroutine.close, outer))
end)
expect(resume(outer))(
    true, "normal", "cannot resume normal coroutine", "cannot close normal coroutine"
)
expect(resume(outer))(true, "running", true, false, "cannot resume running coroutine")
expect(resume(outer))(true, false, "cannot close running coroutine")
expect(coroutine.close(outer), status(outer))(true, "dead")

local failed = create(error)
expect(resume(failed, { "cause" }))(false, { "cause" })
expect(status(failed), resume(failed))("dead", false, "cannot resume dead coroutine")
expect(coroutine.close(failed))(false, { "cause" })
expect(coroutine.close(failed))(true)

local thrower = wrap(error)
expect(pcall(thrower, { "cause" }))(false, { "cause" })
refuse(thrower)("cannot resume dead coroutine")
local _, message = pcall(function() wrap(error)("plain") end)
assert(message:match("^.*coroutine%.luau:%d+: plain$"))

-- A yield crosses `pcall`, but not a library function that calls back.
local guarded = wrap(function()
    yield(pcall(function() error(yield(coroutine.isyieldable()), 0) end))
    yield(("x"):gsub(".", function() return tostring(coroutine.isyieldable()) end))
    return pcall(table.sort, { 1, 2 }, yield)
end)
expect(guarded())(true)
expect(guarded("late"))(false, "late")
expect(guarded())("false", 1)
expect(guarded())(false, "attempt to yield across metamethod/C-call boundary")

local many = wrap(function(...)
    yield(select("#", ...))
    yield(table.unpack({}, 1, 5000))
end)
expect(many(table.unpack({}, 1, 5000)), select("#", many()))(5000, 5000)

local function nest()
    return wrap(nest)()
end
assert(select(2, pcall(nest)):find("C stack overflow"))
