local check = require("./modules/check")
local module = require("./modules/exporter")

check.values("3 exporter 6 nil", module.limit, module.name, module.total, module.unset)
check.values("2 1 nil", module.first, module.second, module.hidden)
check.values("true false", module.isEven(4), module.isOdd(4))
assert(table.isfrozen(module))
check.fails("attempt to modify a readonly table", module.bump)

local types = require("./modules/types_only")
assert(table.isfrozen(types) and next(types) == nil)
check.values("1", loadstring("export type A = number return 1")())
