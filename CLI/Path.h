#pragma once

#include <concepts>
#include <filesystem>
#include <string_view>

namespace kalua::cli {

/// A path that takes a name as UTF-8, where MinGW's `std::filesystem::path` would take Latin-1.
struct Path : std::filesystem::path {
    Path() = default;
    Path(path plain) : path(std::move(plain)) {}
    template <std::convertible_to<std::string_view> Name>
    Path(const Name& name) : path(asUtf8(name)) {}

private:
    static std::u8string asUtf8(std::string_view name) { return {name.begin(), name.end()}; }
};

} // namespace kalua::cli
