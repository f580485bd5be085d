#include "support/system/AddressSpace.h"

#include "support/Files.h"

#include <sstream>
#include <system_error>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kalua::test {

std::vector<Mapping> allMappings() {
    std::vector<Mapping> mappings;
    std::istringstream maps(readFile("/proc/self/maps"));
    for (std::string line; std::getline(maps, line);) {
        uintptr_t begin = 0;
        uintptr_t end = 0;
        char dash = 0;
        std::string rights;
        std::istringstream(line) >> std::hex >> begin >> dash >> end >> rights;
        mappings.push_back({begin, end, rights.at(0) == 'r', rights.at(1) == 'w',
                            rights.at(2) == 'x', rights.at(3) == 'p'});
    }
    return mappings;
}

size_t pageSize() {
    return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

bool isResident(uintptr_t page) {
    unsigned char state = 0;
    if (mincore(reinterpret_cast<void*>(page), pageSize(), &state) != 0)
        throw std::system_error(errno, std::generic_category(), "mincore");
    return (state & 1) != 0;
}

size_t allocatedBytes() {
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

} // namespace kalua::test
