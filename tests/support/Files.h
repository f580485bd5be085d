// Files whose names are UTF-8, whatever the system's own encoding is.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kalua::test {

std::filesystem::path pathOf(std::string_view name);
/// With `/` between its parts.
std::string nameOf(const std::filesystem::path& path);

/// These throw if they fail.
std::string readFile(const std::filesystem::path& path);
void writeFile(const std::filesystem::path& path, std::string_view content);

class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    std::filesystem::path operator/(std::string_view name) const { return path_ / pathOf(name); }

private:
    std::filesystem::path path_;
};

} // namespace kalua::test
