-- Calls each function of a case until it is compiled. It has no loop, so as to add none to a report.

local functions = require(`./{...}`)

local function call(index, times)
    if times > 0 then
        functions[index](table.create(200, 2), table.create(200, 3), 2)
        call(index, times - 1)
    elseif index < #functions then
        call(index + 1, 8)
    end
end

call(1, 8)
