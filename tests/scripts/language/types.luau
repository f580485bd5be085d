local check = require("./modules/check")
-- Types are parsed, and change nothing that a program does.
local values = check.values

type Point = { x: number, read y: number, write z: number?, ["a b"]: string; [number]: boolean }
type List<T = string, Rest... = ...number> = { T } | (Rest...) -> ()
type Choice = | "a" | 'b' | true | nil
type Both = & Point & { next: Both? }
type Callback = <T, U...>(first: T, (T) -> U..., ...any) -> (T, U...)
type Curried = (number) -> (number) -> (number)?
type Packs = List<(number), (string, boolean)> | List<number, ()> | check.Missing<...string>
type Class = typeof(setmetatable({} :: Point, error("never evaluated")))
type Cycle = { Cycle }
export type Alias = Cycle
type function Wrap(inner)
    return error("never called")
end

local function identity<T, Rest...>(value: T, ...: Rest...): (T, Rest...)
    return value, ...
end
local object = {}
function object:get<T>(value: T, ...: number): ...T
    return value
end
values("1 2", identity<<number, (number)>>(1, 2))
values("3 true", object:get<<number>>(3), identity<<string>> == identity)
values("3 -1", (1 :: any) :: number + 2, -1 :: number)

@native
local function fast(n: number): number
    return n + 1
end
@[deprecated { use = "fast", reason = "slow" }, native]
function slow() return 1 end
values("2 1 4", fast(1), slow(), (@checked function() return 4 end)())

-- Annotations that lie.
local function scale(v: vector, by: number): vector
    local result: vector = v * by
    return result
end
values("2, 2, 2 3, 3, 3", scale(vector.one, 2), scale(3, vector.one))
values("6 8", scale(2, 3), scale("2", "4"))

local function sum(points: { { at: vector } })
    local total = 0
    for _, point in points do total += point.at.x end
    return total
end
values("3", sum({ { at = vector.one }, { at = { x = 2 } } }))
