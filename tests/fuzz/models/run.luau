-- Holds each function of the table, string and buffer libraries to a model. See docs/testing.md.
--
--     kalua run.luau -a [SEED [COUNT [NAME]]]
--
-- A seed picks one model and tries it on a series of inputs. With NAME, only the seeds of models
-- whose names start with it run, and each is printed first. That places a crash, at a terminal or
-- under `stdbuf -oL`. An empty NAME stands for all.
local Trial = require("./trial")

local ROUNDS = 24
local SHOWN = 2

local firstText, countText, only = ...
local first = assert(tonumber(firstText or 1), "the seed is not a number")
local count = assert(tonumber(countText or 500), "the count is not a number")

local models = {}
for _, group in {
    require("./tablemodels"),
    require("./histories"),
    require("./stringmodels"),
    require("./patterns"),
    require("./formats"),
    require("./packing"),
    require("./buffermodels"),
} do
    for name, model in group do
        models[name] = model
    end
end
for libraryName, library in { table = table, string = string, buffer = buffer } do
    for name in library do
        assert(models[`{libraryName}.{name}`], `{libraryName}.{name} has no model`)
    end
end

-- The functions that move items meet the most layouts, and those of buffers are many and simple.
local WEIGHTS = { ["table.insert"] = 12, ["table.move"] = 12, ["table.remove"] = 6 }
local lots = {}
for name in models do
    for _ = 1, WEIGHTS[name] or (if string.find(name, "^buffer") then 1 else 3) do
        table.insert(lots, name)
    end
end
table.sort(lots)

if count < #lots and not only then
    print(`it takes {#lots} seeds to reach every model`)
end

local failures, tried = {}, 0
for seed = first, first + count - 1 do
    local name = lots[seed % #lots + 1]
    if only and string.sub(name, 1, #only) ~= only then
        continue
    elseif only then
        print(`seed {seed}, {name}`)
    end
    tried += 1
    local trial = Trial.new(name, seed)
    for _ = 1, ROUNDS do
        trial.notes = {}
        local passed, problem = pcall(models[name], trial)
        if not passed then
            failures[name] = (failures[name] or 0) + 1
            if failures[name] <= SHOWN then
                print(`seed {seed}, {name}: {problem}\n    {table.concat(trial.notes, "\n    ")}`)
            end
            break
        end
    end
end

for name, times in failures do
    print(`{name} failed for {times} seeds`)
end
print(`{tried} seeds from {first}, {ROUNDS} inputs each`)
assert(tried > 0, "no seed was tried")
assert(next(failures) == nil, "a function differs from its model")
