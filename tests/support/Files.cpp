#include "Files.h"

#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>

namespace kalua::test {

namespace fs = std::filesystem;

fs::path pathOf(std::string_view name) {
    return std::u8string(name.begin(), name.end());
}

std::string nameOf(const fs::path& path) {
    const std::u8string name = path.generic_u8string();
    return {name.begin(), name.end()};
}

std::string readFile(const fs::path& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot read " + nameOf(path));
    return (std::ostringstream() << file.rdbuf()).str();
}

void writeFile(const fs::path& path, std::string_view content) {
    if (!(std::ofstream(path, std::ios::binary) << content << std::flush))
        throw std::runtime_error("cannot write " + nameOf(path));
}

TemporaryFolder::TemporaryFolder() {
    std::random_device random;
    do
        path_ = fs::temp_directory_path() / ("kalua-test-" + std::to_string(random()));
    while (!fs::create_directory(path_));
    fs::permissions(path_, fs::perms::owner_all);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

} // namespace kalua::test
