-- A logger asks for the source, line and name of its caller, and for a function's arity.

local S = tonumber((...)) or 1

local function log(callback)
    local source, line, name = debug.info(2, "sln")
    local parameters, isVariadic = debug.info(callback, "a")
    return (if source and line and name then 1 else 0) + parameters + (if isVariadic then 1 else 0)
end

local function handle(request, ...)
    return log(handle) + request % 2 + select("#", ...)
end

local sum = 0
for i = 1, 650000 * S do
    sum += handle(i)
end
print(sum)
