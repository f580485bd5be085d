-- LibDeflate compresses its own source and manual at three levels, and reads each result back.
local LibDeflate = require("../libs/LibDeflate/LibDeflate")
local files = require("../libs/LibDeflate/_shim/files")
local text = files["./LibDeflate.lua"] .. files["./README.md"]
local bytes = 0
for round = 1, 3 do
	for _, level in { 1, 5, 9 } do
		local packed = LibDeflate:CompressZlib(text .. round, { level = level })
		local printable = LibDeflate:EncodeForPrint(packed)
		assert(LibDeflate:DecompressZlib(LibDeflate:DecodeForPrint(printable)) == text .. round)
		bytes += #printable
	end
end
print("libdeflate", #text, bytes)
