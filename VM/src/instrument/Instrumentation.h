// Exact counts of what a program does, by source position.
//
// A chunk that is loaded into an instrumented state gets a Count instruction before each thing that
// is counted. Every tier runs those like any other store, so inlining, escape analysis and exits
// cannot change a count. What only a library function can know, such as the size of its argument or
// whether it found a match, is counted by a wrapper around it, which asks the stack for the place
// as a traceback would. A state that is not instrumented has neither, and pays nothing.
#pragma once

#include "execution/Levels.h"

#include <deque>
#include <map>
#include <memory>
#include <utility>

namespace kalua::vm {

class Instrumentation {
public:
    /// As the public RunCount::Kind.
    enum class Kind : uint8_t { Method, Call, Alloc, Closure, TotalSize };

    /// What one counter counts, and where.
    struct Subject {
        std::string source;
        int line;
        int column;
        Kind kind;
        std::string what;

        // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 of a defaulted comparison for one
        auto operator<=>(const Subject&) const = default;
    };

    /// Adds a kind to those that are counted from now on.
    void enable(lua_State* L, Kind kind);
    [[nodiscard]] bool counts(Kind kind) const { return (kinds_ >> int(kind) & 1) != 0; }

    /// As `loadModule`, with Count instructions.
    Closure* load(lua_State* L, bytecode::Module module, std::string_view chunkName,
                  Table* environment);

    /// The counter that the `d` of a Count names. It never moves.
    uint64_t& counter(int32_t index) { return counters_[index]; }
    /// For a C function: counts at the innermost Luau frame.
    void countAtCaller(lua_State* L, Kind kind, std::string_view what, uint64_t amount = 1);

    template <typename Visit>
    void forEach(Visit visit) const {
        for (const auto& [subject, index] : indices_)
            visit(subject, counters_[index]);
    }

    /// By index into the table of LibraryCounts.cpp, the functions that were wrapped.
    std::vector<lua_CFunction> originals;

private:
    int32_t indexOf(const Proto* proto, int line, int column, Kind kind, std::string_view what);
    void adopt(Proto* proto, int column);

    unsigned kinds_ = 0;
    std::map<Subject, int32_t> indices_;
    std::deque<uint64_t> counters_;
};

struct GlobalWithCounts : GlobalWithLevels {
    std::unique_ptr<Instrumentation> instrumentation;
};

/// Null unless counts were asked for.
inline std::unique_ptr<Instrumentation>& instrumentationOf(Global& global) {
    return static_cast<GlobalWithCounts&>(global).instrumentation;
}

/// For a C function that is about to make a userdata.
inline void countUserdata(lua_State* L) {
    if (Instrumentation* counts = instrumentationOf(*L->global).get())
        counts->countAtCaller(L, Instrumentation::Kind::Alloc, "userdata");
}

/// Wraps the library functions that make objects or take collections.
void wrapLibraries(lua_State* L, Instrumentation& instrumentation);

} // namespace kalua::vm
