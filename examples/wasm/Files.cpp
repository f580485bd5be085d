#include "Files.h"

#include <cerrno>
#include <fstream>
#include <iterator>
#include <system_error>

namespace wasm {

std::vector<uint8_t> readFile(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::system_error(errno, std::generic_category(), "cannot read the file");
    return {std::istreambuf_iterator(file), {}};
}

} // namespace wasm
