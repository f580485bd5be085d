-- Eleven loops. The regions are the inner loops of `squareOfOuter` and `boundFromArray`, which are
-- affine as long as the outer loop stands still.
-- counts: loops.total=11 regions.loopsVectorized=2
-- counts: regions.count=2 regions.loops=2 regions.depth1=2
-- counts: regions.profitable.count=2 regions.profitable.loops=2 regions.profitable.depth1=2

local function square(to, from, n)
    for i = 1, n do
        to[i * i] = from[i] -- remark: not an affine region: an index
    end
end

local function gather(to, from, n)
    for i = 1, n do
        to[i] = to[from[i]] -- remark: an index
    end
end

local function wraps(to, from, n)
    for i = 1, n do
        to[i % 3 + 1] = from[i] -- remark: an index
    end
end

local function calls(to, from, n)
    for i = 1, n do
        to[i] = #tostring(from[i]) -- remark: a call
    end
end

local function uncounted(to, from, n)
    local i = 1
    while i <= n * 4 do
        to[1] = from[1] + i
        i *= 2
    end
end

local function product(to, from, n)
    for i = 1, n do -- remark: a loop inside it is not
        for j = 1, n do
            to[j * j] = from[i] -- remark: an index
        end
    end
end

local function squareOfOuter(to, from, n)
    for i = 1, n do
        for j = 1, n do
            to[i * i + j] = from[j] + 1
        end
    end
end

local function boundFromArray(to, from, n)
    for i = 1, n do -- remark: of a loop inside it
        for j = 1, from[i] do
            to[j] = from[j] + 1
        end
    end
end

return { square, gather, wraps, calls, uncounted, product, squareOfOuter, boundFromArray }
