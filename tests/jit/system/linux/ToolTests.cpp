// How long GDB knows of a state's code.
#include "Native.h"
#include "support/GdbList.h"

namespace {

ptrdiff_t objectsNaming(std::string_view name) {
    return std::ranges::count_if(
        kalua::test::objectsForGdb(),
        [&](std::string_view object) { return object.find(name) != std::string_view::npos; });
}

constexpr const char* kSource = "local function shortLived() return 7 end return shortLived()";

} // namespace

TEST_CASE("Code is withdrawn from GDB when it is collected, or its state closed") {
    {
        Native state;
        state.jit.describeToGdb = true;
        CHECK(state.runNative(kSource) == "7");
        CHECK(objectsNaming("shortLived") == 1);
        lua_gc(state.L, LUA_GCCOLLECT, 0);
        CHECK(objectsNaming("shortLived") == 0);
        CHECK(objectsNaming("kalua_stub_enter") == 1);
        CHECK(state.runNative(kSource) == "7");
    }
    CHECK(kalua::test::objectsForGdb().empty());
}

TEST_CASE_METHOD(Native, "GDB is told nothing unless the host asks") {
    CHECK(runNative(kSource) == "7");
    CHECK(kalua::test::objectsForGdb().empty());
}
