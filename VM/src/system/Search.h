#pragma once

#include <string_view>

namespace kalua::vm::system {

/// As `text.find(wanted)`, but in linear time where that is quadratic. `wanted` is not empty.
size_t search(std::string_view text, std::string_view wanted);
/// What `search` is where the C library has nothing as good.
size_t searchByHash(std::string_view text, std::string_view wanted);

} // namespace kalua::vm::system
