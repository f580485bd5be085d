-- One nest of each depth from 1 to 7: 1 + 2 + ... + 7 = 28 loops.
-- counts: loops.total=28 regions.loopsVectorized=7
-- counts: regions.count=7 regions.loops=28 regions.depth1=1 regions.depth2=1 regions.depth3=1
-- counts: regions.depth4=1 regions.depth5=1 regions.depth6plus=2
-- counts: regions.profitable.count=7 regions.profitable.loops=28 regions.profitable.depth1=1
-- counts: regions.profitable.depth2=1 regions.profitable.depth3=1 regions.profitable.depth4=1
-- counts: regions.profitable.depth5=1 regions.profitable.depth6plus=2

local function depth1(to, from, n)
    for a = 1, n do
        to[a] = from[a] * 2
    end
end

local function depth2(to, from, n)
    for a = 1, n do
        for b = 1, n do
            to[a + b] = from[b] * 2
        end
    end
end

local function depth3(to, from, n)
    for a = 1, n do
        for b = 1, n do
            for c = 1, n do
                to[a + b + c] = from[c] * 2
            end
        end
    end
end

local function depth4(to, from, n)
    for a = 1, n do
        for b = 1, n do
            for c = 1, n do
                for d = 1, n do
                    to[a + b + c + d] = from[d] * 2
                end
            end
        end
    end
end

local function depth5(to, from, n)
    for a = 1, n do
        for b = 1, n do
            for c = 1, n do
                for d = 1, n do
                    for e = 1, n do
                        to[a + b + c + d + e] = from[e] * 2
                    end
                end
            end
        end
    end
end

local function depth6(to, from, n)
    for a = 1, n do
        for b = 1, n do
            for c = 1, n do
                for d = 1, n do
                    for e = 1, n do
                        for f = 1, n do
                            to[a + b + c + d + e + f] = from[f] * 2
                        end
                    end
                end
            end
        end
    end
end

local function depth7(to, from, n)
    for a = 1, n do
        for b = 1, n do
            for c = 1, n do
                for d = 1, n do
                    for e = 1, n do
                        for f = 1, n do
                            for g = 1, n do
                                to[a + b + c + d + e + f + g] = from[g] * 2
                            end
                        end
                    end
                end
            end
        end
    end
end

return { depth1, depth2, depth3, depth4, depth5, depth6, depth7 }
