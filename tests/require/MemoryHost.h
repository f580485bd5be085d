#pragma once

#include "Luau/Require.h"

#include <catch2/catch.hpp>

#include <map>
#include <string>

namespace kalua::test {

/// A state whose `require` works on a tree in memory. A node's path, such as "/a/b", is also its
/// cache key, and the root's is empty.
class MemoryHost {
public:
    /// A test may change `callbacks` and call `open` again.
    MemoryHost();
    ~MemoryHost();
    MemoryHost(const MemoryHost&) = delete;
    MemoryHost& operator=(const MemoryHost&) = delete;

    /// Sets the globals `require` and `proxyrequire`.
    void open();

    /// The results of `source` run as the module `from`, or its error, separated by spaces.
    std::string run(const std::string& source, const std::string& from = "/app/main");
    std::string require(const std::string& path) { return run("return require([[" + path + "]])"); }

    /// The moves and the questions about configurations since the last call.
    std::string takeTrace();

    static MemoryHost& of(void* context) { return *static_cast<MemoryHost*>(context); }
    luarequire_NavigateResult moveTo(const std::string& node);
    luarequire_WriteResult write(std::string text, char* buffer, size_t capacity,
                                 size_t* size) const;

    lua_State* L;
    luarequire_Configuration callbacks{};
    /// Modules, and the configurations "NODE/.luaurc" and "NODE/.config.luau".
    std::map<std::string, std::string> files;
    std::string cursor;
    bool endsTextWithZero = false;

private:
    void declareNavigation();
    void declareContents();

    std::string trace_;
};

using Catch::Contains;
using Catch::EndsWith;

} // namespace kalua::test
