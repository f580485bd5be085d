// Keeps the report of a state, or of one `compileNow`.
//
// Everything is copied in when it happens, so the record outlives the functions that it describes.
#pragma once

#include "Compiler.h"

#include <deque>

namespace kalua::jit {

class Recorder {
public:
    /// One compilation, for joining samples with remarks.
    struct Version {
        /// Null if it was not installed. `code` is valid only while it runs.
        const uint8_t* start = nullptr;
        size_t size = 0;
        const NativeCode* code = nullptr;
        size_t row = 0;
        /// Names the function, and has the line that defines it.
        Remark function;
        std::vector<backend::LineStart> lines;
        std::deque<Finding> findings;

        struct SlowPath {
            uint64_t calls = 0;
            Finding* finding = nullptr;
        };
        /// By return address.
        std::map<const void*, SlowPath> slowPaths;
        /// By site: its place in the row's `exits`, and its finding if any.
        std::map<const Site*, std::pair<size_t, Finding*>> exits;
    };

    explicit Recorder(const JitOptions& wanted);

    /// Call this after installing the code, if it is to be installed.
    void add(Compiled& compiled, const vm::Proto* proto, const std::string& id, unsigned version);
    /// The thread has just been deoptimized.
    void noteExit(const lua_State* L, const NativeCode& code, const Site& site) noexcept;
    [[nodiscard]] bool countsFallbacks() const { return options.recordRemarks; }
    /// The helper is about to run.
    void noteFallback(lua_State* L, Helper helper, const Operands& operands) noexcept;

    [[nodiscard]] JitReport report() const&;
    [[nodiscard]] JitReport report() &&;
    [[nodiscard]] const std::deque<Version>& versions() const { return all; }
    /// How many there are, for a signal handler.
    [[nodiscard]] size_t versionCount() const { return published; }

private:
    Version* versionAt(const void* address);
    void addRow(Compiled& compiled, const vm::Proto* proto, const std::string& id,
                unsigned version);

    /// The engine's, so that a later `configure` takes effect.
    const JitOptions& options;
    JitReport history;
    std::deque<Version> all;
    size_t published = 0;
    std::map<const uint8_t*, Version*> byStart;
};

} // namespace kalua::jit
