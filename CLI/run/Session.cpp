#include "run/Session.h"

#include "Files.h"
#include "run/Watchdog.h"

#include "luacodegen.h"
#include "lualib.h"

#include <fmt/core.h>

namespace kalua::cli {

namespace {

/// A program may load strings without end, under any name.
constexpr size_t kMostStringsKeptAlive = 1000;

int collectgarbage(lua_State* L) {
    std::string_view option = luaL_optstring(L, 1, "collect");
    if (option == "collect") {
        lua_gc(L, LUA_GCCOLLECT, 0);
        return 0;
    }
    if (option == "count") {
        lua_pushnumber(L, lua_gc(L, LUA_GCCOUNT, 0));
        return 1;
    }
    luaL_error(L, "collectgarbage must be called with 'count' or 'collect'");
}

int callToString(lua_State* L) {
    luaL_tolstring(L, 1, nullptr);
    return 1;
}

/// Any value can be an error, and its `__tostring` can fail in turn.
std::string describeErrorValue(lua_State* thread, lua_State* main) {
    lua_rawcheckstack(thread, 1);
    lua_pushvalue(thread, -1);
    lua_pushcfunction(main, callToString, "tostring");
    lua_xmove(thread, main, 1);
    std::string text = lua_pcall(main, 1, 1, 0) == LUA_OK
                           ? std::string(toText(main, -1))
                           : fmt::format("the error is a {}", luaL_typename(thread, -1));
    lua_pop(main, 1);
    return text;
}

} // namespace

Session::Session(const Options& options)
    : options_(options), sources_(options), coverage_(options),
      modules_(std::bind_front(&Session::load, this)),
      state_(newState(MemoryLimit::allocate, &memory_)) {
    lua_State* L = mainThread();
    JitOptions jit = sources_.jitOptions();
    if (options.timesPauses)
        jit.onPause = std::bind_front(&PauseTimes::add, &pauses_);
    configure(L, jit);
    if (options.keepsInterruptSet)
        lua_callbacks(L)->interrupt = [](lua_State*, int) {};

    lua_pushcfunction(L, collectgarbage, "collectgarbage");
    lua_setglobal(L, "collectgarbage");
    lua_pushlightuserdata(L, this);
    lua_pushcclosure(L, loadstring, "loadstring", 1);
    lua_setglobal(L, "loadstring");
    modules_.pushRequire(L);
    lua_setglobal(L, "require");
    luaL_sandbox(L);
}

lua_State* Session::newThread(lua_State* parent) {
    lua_State* thread = lua_newthread(parent);
    lua_ref(parent, -1);
    lua_pop(parent, 1);
    return thread;
}

lua_State* Session::newEnvironment(lua_State* parent) {
    lua_State* thread = newThread(parent);
    luaL_sandboxthread(thread);
    return thread;
}

bool Session::load(lua_State* L, const Chunk& chunk) {
    if (!loadBytecode(L, chunk.name, bytecodeOf(chunk, coverage_.compilerOptionsFor(chunk))))
        return false;
    coverage_.add(L, chunk);
    sources_.add(L, chunk);
    // Samples are placed after the run, in functions that must still be there.
    if (options_.command == Command::Explain &&
        (chunk.name.starts_with('@') || chunk.name.starts_with(kCommandLineChunk)) &&
        (chunk.isFile || ++namedStrings_ <= kMostStringsKeptAlive))
        lua_ref(L, -1);
    if (options_.jit.mode != JitMode::Off)
        luau_codegen_compile(L, -1);
    return true;
}

int Session::loadstring(lua_State* L) {
    auto& self = *static_cast<Session*>(lua_tolightuserdata(L, lua_upvalueindex(1)));
    const char* source = luaL_checkstring(L, 1);
    if (self.load(L, {luaL_optstring(L, 2, source), std::string(toText(L, 1))}))
        return 1;
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
}

std::optional<std::string> Session::run(lua_State* thread, int argumentCount) {
    Watchdog watchdog(thread, Watchdog::Seconds(options_.timeout));

    // Outside this call nothing would catch a refused allocation.
    memory_.limit = options_.maxMemory;
    int status = lua_resume(thread, nullptr, argumentCount);
    memory_.limit = 0;

    bool timedOut = watchdog.hasStruck();
    if (status == LUA_OK && !timedOut)
        return std::nullopt;
    std::string error = status != LUA_OK
                            ? describeFailure(thread, status)
                            : fmt::format("timed out after {:g} seconds", options_.timeout);
    printError(error);
    return error;
}

std::string Session::describeFailure(lua_State* thread, int status) const {
    std::string message;
    if (status == LUA_YIELD)
        message = "thread yielded unexpectedly";
    else if (lua_isstring(thread, -1))
        message = toText(thread, -1);
    else
        message = describeErrorValue(thread, mainThread());

    if (status == LUA_ERRMEM && options_.maxMemory != 0)
        message += fmt::format(" (--max-memory is {} bytes)", options_.maxMemory);
    message.append("\nstacktrace:\n").append(lua_debugtrace(thread));
    if (message.ends_with('\n'))
        message.pop_back();
    return message;
}

} // namespace kalua::cli
