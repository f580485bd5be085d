-- A nest with two sibling inner loops is one region of depth 2 with three loops; two loops in a row
-- are two regions; and a nest is as deep as its deepest branch.
-- counts: loops.total=9 regions.loopsVectorized=6
-- counts: regions.count=4 regions.loops=9 regions.depth1=2 regions.depth2=1 regions.depth3=1
-- counts: regions.profitable.count=4 regions.profitable.loops=9 regions.profitable.depth1=2
-- counts: regions.profitable.depth2=1 regions.profitable.depth3=1

local function siblings(to, from, n)
    for i = 1, n do -- remark: only innermost
        for j = 1, n do
            to[j] = from[j] + i
        end
        for j = 1, i do
            from[j] = to[j] / 2
        end
    end
end

local function inARow(to, from, n)
    for i = 1, n do
        to[i] = from[i] + 1
    end
    for i = n, 1, -1 do
        from[i] = to[i] - 1
    end
end

local function uneven(to, from, n)
    for i = 1, n do
        for j = 1, n do
            for k = 1, n do
                to[(i - 1) * n + k] = from[j + k] * 3
            end
        end
        for j = 1, n do
            from[j] = math.sqrt(to[j])
        end
    end
end

return { siblings, inARow, uneven }
