#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <system_error>

namespace kalua::backend::system {

inline std::error_code errorIf(bool failed) {
    return failed ? std::error_code(errno, std::generic_category()) : std::error_code();
}

/// Private ones that belong to no file; null, with the reason, if refused.
uint8_t* mapPages(size_t size, int protection, int flags, std::error_code& error);

} // namespace kalua::backend::system
