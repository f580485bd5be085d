#include "run/PerfMap.h"

#include "report/Text.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <unistd.h>

namespace kalua::cli {

decltype(JitOptions::onInstall) openPerfMap() {
    // The folder is everybody's, so a link that lies there must not be followed.
    const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
    unlink(path.c_str());
    std::FILE* opened = std::fopen(path.c_str(), "wx");
    if (opened == nullptr)
        throw std::system_error(errno, std::generic_category(), "cannot create " + path);

    const std::shared_ptr<std::FILE> file(opened, [](std::FILE* map) { std::fclose(map); });
    return [file](const void* start, size_t size, const std::string& name) {
        const std::string line = fmt::format("{:x} {:x} {}\n", reinterpret_cast<uintptr_t>(start),
                                             size, printable(name));
        std::fputs(line.c_str(), file.get());
        std::fflush(file.get()); // the run may well end with a signal
    };
}

} // namespace kalua::cli
