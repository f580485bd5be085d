// A state whose chunks may become native code.
#pragma once

#include "kalua/CodeGen.h"
#include "luacodegen.h"
#include "vm/Fixture.h"

#include <algorithm>

/// `form` for each number from 1 to `count`, which stands wherever it has a `#`.
inline std::string numbered(std::string_view form, int count) {
    std::string text;
    for (int number = 1; number <= count; ++number)
        for (const char letter : form)
            text += letter == '#' ? std::to_string(number) : std::string(1, letter);
    return text;
}

inline std::vector<kalua::FunctionStats> versionsOf(const kalua::JitReport& report,
                                                    std::string_view name) {
    std::vector<kalua::FunctionStats> rows;
    for (const kalua::FunctionStats& row : report.stats.functions)
        if (row.name == name)
            rows.push_back(row);
    return rows;
}

/// The place of a function's latest version in `stats.functions` and in `code`.
inline size_t placeOf(const kalua::JitReport& report, std::string_view name) {
    for (size_t place = report.stats.functions.size(); place-- > 0;)
        if (report.stats.functions[place].name == name)
            return place;
    FAIL(name << " was not compiled");
    return 0;
}

inline kalua::FunctionStats rowOf(const kalua::JitReport& report, std::string_view name) {
    return report.stats.functions[placeOf(report, name)];
}

struct Native : Fixture {
    /// Mode `Auto` goes by counts here, so that a short run shows fully optimized code.
    kalua::JitOptions jit{.mode = kalua::JitMode::Eager,
                          .functionStatsFlags = kalua::FunctionStats_Enable,
                          .verify = true,
                          .optimizeAfter = 400};

    Native() = default;
    Native(const Native&) = delete;
    Native& operator=(const Native&) = delete;
    ~Native() { CHECK(report().counters.at("compile.faults") == 0); }

    /// Pushes a chunk that is free to become native code, as `jit` says.
    void admit(lua_State* thread, std::string_view source) const {
        kalua::configure(L, jit);
        load(thread, source);
        luau_codegen_compile(thread, -1);
    }

    /// The results of such a chunk, or its error.
    std::string runNative(std::string_view source) const { // NOLINT(modernize-use-nodiscard)
        admit(L, source);
        lua_pcall(L, 0, LUA_MULTRET, 0);
        return drain(L);
    }

    [[nodiscard]] kalua::JitReport compileOnly(std::string_view source) const {
        load(L, source);
        kalua::JitReport result = kalua::compileNow(L, -1, jit);
        lua_pop(L, 1);
        return result;
    }

    [[nodiscard]] kalua::JitReport report() const { return kalua::report(L); }
};

/// Runs a test once in each tier.
struct AnyTier : Native {
    AnyTier() {
        using kalua::JitMode;
        const int tier = GENERATE(0, 1, 2, 3, 4);
        jit.mode = tier == 0 ? JitMode::Off : tier == 1 ? JitMode::Eager : JitMode::Auto;
        jit.stressTierUp = tier == 3;
        jit.stressSteps = tier == 4;
        jit.optimizeAfter = tier == 2 ? jit.optimizeAfter : 0;
    }
};

#define JIT_TEST(name) TEST_CASE_METHOD(Native, name)
