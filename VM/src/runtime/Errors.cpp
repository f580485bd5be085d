#include "runtime/Errors.h"

#include "runtime/Frames.h"

namespace kalua::vm {

namespace {

int captureText(lua_State* L, std::string_view text) {
    try {
        L->global->error = Value::of(newString(L, text));
        return LUA_ERRRUN;
    } catch (const LuaError& error) {
        return error.status;
    }
}

} // namespace

const char* LuaError::what() const noexcept {
    const Value error = thread->global->error;
    try {
        if (error.isString())
            return stableBytes(thread, error.asString());
    } catch (const LuaError&) {
        return "not enough memory";
    }
    return "a Luau error whose value is not a string";
}

void raiseValue(lua_State* L, Value error, int status) {
    L->global->error = error;
    throw LuaError(L, status);
}

void raiseOutOfMemory(lua_State* L) {
    const String* message = L->global->outOfMemory;
    raiseValue(L, message != nullptr ? Value::of(message) : Value::nil(), LUA_ERRMEM);
}

void raiseError(lua_State* L, std::string_view message, int level) {
    std::string text;
    if (const std::optional<Frame> frame = Frame::atLevel(L, level); frame && frame->isLuau())
        text = shortSource(frame->closure->proto->source->view()) + ":" +
               std::to_string(frame->line()) + ": ";
    raiseValue(L, Value::of(newString(L, text.append(message))));
}

void raiseReadOnly(lua_State* L) {
    raiseError(L, "attempt to modify a readonly table");
}

int captureError(lua_State* L) {
    try {
        throw;
    } catch (const LuaError& error) {
        return error.status;
    } catch (const std::bad_alloc&) {
        L->global->error = Value::of(L->global->outOfMemory);
        return LUA_ERRMEM;
    } catch (const std::exception& error) {
        return captureText(L, error.what());
    } catch (...) {
        return captureText(L, "the host threw an exception of unknown type");
    }
}

std::string shortSource(std::string_view chunkName) {
    constexpr size_t limit = LUA_IDSIZE - 1;
    constexpr std::string_view dots = "...";
    if (chunkName.starts_with('='))
        return std::string(chunkName.substr(1, limit));
    if (chunkName.starts_with('@')) {
        const std::string_view path = chunkName.substr(1);
        if (path.size() <= limit)
            return std::string(path);
        return std::string(dots).append(path.substr(path.size() - (limit - dots.size())));
    }
    constexpr size_t room = limit - std::string_view("[string \"...\"]").size();
    const std::string_view shown =
        chunkName.substr(0, std::min(chunkName.find_first_of("\r\n"), room));
    return std::string("[string \"").append(shown).append(shown == chunkName ? "" : dots) + "\"]";
}

} // namespace kalua::vm
