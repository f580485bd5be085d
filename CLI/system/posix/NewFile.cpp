#include "system/NewFile.h"

namespace kalua::cli::system {

std::FILE* createNew(const char* path) {
    return std::fopen(path, "wbx");
}

} // namespace kalua::cli::system
