// Any bytes, as textual IR, are either refused or give a function whose text reads back the same.
#include "kalua/Backend.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using kalua::ir::Function;
    std::string text;
    try {
        text = Function::parse({reinterpret_cast<const char*>(data), size}).print();
    } catch (const kalua::ir::Error&) {
        return 0;
    }
    if (Function::parse(text).print() != text)
        std::abort();
    return 0;
}
