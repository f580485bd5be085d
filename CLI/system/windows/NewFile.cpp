#include "system/NewFile.h"

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>

namespace kalua::cli::system {

// The `fopen` of msvcrt.dll, which MinGW links, refuses the mode "x".
std::FILE* createNew(const char* path) {
    const int file = _open(path, _O_CREAT | _O_EXCL | _O_WRONLY | _O_BINARY, _S_IREAD | _S_IWRITE);
    return file >= 0 ? _fdopen(file, "wb") : nullptr;
}

} // namespace kalua::cli::system
