-- A function starts at its attributes, as an expression too.
local made = loadstring("return\n@checked\nfunction() end")()
assert(debug.info(made, "l") == 2)
