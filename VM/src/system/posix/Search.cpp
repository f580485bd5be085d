#include "system/Search.h"

#include <cstring>

namespace kalua::vm::system {

size_t search(std::string_view text, std::string_view wanted) {
    const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
    return found != nullptr ? static_cast<const char*>(found) - text.data()
                            : std::string_view::npos;
}

} // namespace kalua::vm::system
