#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wasm {

std::vector<uint8_t> readFile(const std::string& path);

} // namespace wasm
