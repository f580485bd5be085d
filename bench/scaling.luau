-- Whether time and memory grow in proportion: each job at a usual size, and at ten times that.
-- Run it as `kalua --jit=eager bench/scaling.luau`, so that compiling to native code is included.
local function lines(count, form)
    local parts = table.create(count)
    for index = 1, count do
        parts[index] = form:gsub("#", index)
    end
    return table.concat(parts, "\n")
end

local function chunk(source)
    return function()
        return assert(loadstring(source))()
    end
end

local function keys(keyOf)
    return function(count)
        return function()
            local map = {}
            for index = 1, count do
                map[keyOf(index)] = index
            end
            return map
        end
    end
end

-- A name, the larger size, and what makes the job for a size.
local jobs = {
    { "lines in one function", 100_000, function(count)
        return chunk(`local x, t = ... or 0, \{}\n{lines(count, "x += #")}\nreturn x`)
    end },
    { "branches in one function", 20_000, function(count)
        return chunk(`local x, t = ... or 0, \{}\n{lines(count, "if x < # then t.y = x + # end")}`)
    end },
    { "functions", 10_000, function(count)
        return chunk(`local t = \{}\n{lines(count, "function t.f#(x) return x + # end t.f#(1)")} return t`)
    end },
    { "entries in a constructor", 100_000, function(count)
        return chunk(`return \{{lines(count // 2, "key# = #, 'item#',")}}`)
    end },
    { "string keys", 1_000_000, keys(function(index) return "key" .. index end) },
    { "keys 2^32 apart", 1_000_000, keys(function(index) return index * 2 ^ 32 end) },
}

-- The least time of three, and the kilobytes that the result keeps alive.
local function measure(job)
    local best, kept = math.huge, 0
    for _ = 1, 3 do
        collectgarbage()
        local size, start = gcinfo(), os.clock()
        local result = { job() }
        best = math.min(best, os.clock() - start)
        collectgarbage()
        kept = gcinfo() - size
        table.clear(result)
    end
    return best, kept
end

print(string.format("%-36s %9s %7s %9s %7s", "job", "seconds", "growth", "KB kept", "growth"))
for _, job in jobs do
    local name, size, make = table.unpack(job)
    local smallTime, smallKept = measure(make(size // 10))
    local time, kept = measure(make(size))
    local memoryGrowth = if smallKept > 8 then string.format("%.1fx", kept / smallKept) else "-"
    print(string.format("%-36s %9.3f %6.1fx %9d %7s", `{size} {name}`, time, time / smallTime, kept, memoryGrowth))
end
