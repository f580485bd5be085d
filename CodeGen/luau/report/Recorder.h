// Keeps the report of a state, or of one `compileNow`.
//
// Everything is copied in when it happens, so the record outlives the functions that it describes.
#pragma once

#include "report/Findings.h"

#include <deque>

namespace kalua::jit {

class Recorder final : public Listener {
public:
    /// One compilation, for joining samples with remarks.
    struct Version {
        /// Null if it was not installed. `code` is valid only while it runs.
        const uint8_t* start = nullptr;
        size_t size = 0;
        const NativeCode* code = nullptr;
        /// As `NativeCode::serial`, or 0.
        uint32_t serial = 0;
        size_t row = 0;
        int32_t functionId = 0;
        Work cost = 0;
        Cause cause = Cause::Asked;
        std::deque<Finding> findings;

        struct SlowPath {
            uint64_t calls = 0;
            Finding* finding = nullptr;
        };
        /// By return address.
        std::map<const void*, SlowPath> slowPaths;
        /// By exit: its place in the row's `exits`, and its finding if any.
        std::map<const SafepointInfo*, std::pair<size_t, Finding*>> exits;
    };

    /// With a state, it tells the profilers of that too.
    explicit Recorder(const JitOptions& options, vm::Global* state = nullptr);
    void configure(const JitOptions& options);
    /// That of a state, or null if it has no JIT.
    static Recorder* of(const vm::Global& global);

    void willCompile(const vm::Proto* proto, backend::CompileOptions& wanted) const override;
    void compiled(Compiled& compiled, const std::string& id, unsigned version) override;
    void abandoned() noexcept override { ++abandoned_; }
    void exited(const lua_State* L, const NativeCode& code,
                const SafepointInfo& exit) noexcept override;
    void fallsBack(lua_State* L, Helper helper, const HelperOperands& operands) noexcept override;

    [[nodiscard]] JitReport report() const&;
    [[nodiscard]] JitReport report() &&;
    [[nodiscard]] const std::deque<Version>& versions() const { return all_; }

private:
    Version* versionAt(const void* address);
    void addRow(Compiled& compiled, const std::string& id, unsigned version);

    template <typename Visit>
    void forEachSampler(Visit visit) const;

    vm::Global* state_;
    JitOptions options_;
    JitReport history_;
    /// Its counter in the history.
    uint64_t& abandoned_ = history_.counters["compile.abandoned"];
    std::deque<Version> all_;
    std::map<const uint8_t*, Version*> byStart_;
};

} // namespace kalua::jit
