// Any bytes, as textual IR, are either refused or give a module whose text reads back the same.
#include "kalua/Backend.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using kalua::ir::Module;
    std::string text;
    try {
        text = Module::parse({reinterpret_cast<const char*>(data), size}).print();
    } catch (const kalua::ir::Error&) {
        return 0;
    }
    if (Module::parse(text).print() != text)
        std::abort();
    return 0;
}
