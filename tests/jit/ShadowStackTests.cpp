#include "Native.h"
#include "system/ShadowStack.h"

namespace {

bool pretendsShadowStack = false;

} // namespace

// This stands in for the library's, since few machines can turn one on.
bool kalua::backend::system::hasShadowStack() {
    return pretendsShadowStack;
}

TEST_CASE_METHOD(AnyTier, "under a shadow stack all is interpreted, and the report says why") {
    int installed = 0;
    jit.onInstall = [&](const void*, size_t, const std::string&) { ++installed; };
    pretendsShadowStack = true;
    const std::string result = runNative(R"(
        local function count() for i = 1, 5000 do coroutine.yield(i) end end
        local sum = 0
        for i in coroutine.wrap(count) do sum += i end
        return sum)");
    pretendsShadowStack = false;
    CHECK(result == "12502500");
    CHECK(installed == 0);
    if (jit.mode != kalua::JitMode::Off)
        CHECK_THAT(rowOf(report(), "count").skipped, Catch::Contains("shadow stack"));
}
