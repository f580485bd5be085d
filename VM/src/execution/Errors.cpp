#include "execution/Errors.h"

#include "execution/Frames.h"

#include <utility>

namespace kalua::vm {

namespace {

int captureText(lua_State* L, std::string_view text) {
    try {
        errorsOf(*L->global).current = Value::of(newString(L, text));
        return LUA_ERRRUN;
    } catch (const LuaError& error) {
        return captureError(L, error);
    }
}

} // namespace

LuaError::LuaError(Global& state, Value thrown, int code)
    : value(thrown), status(code), global_(&state),
      next_(std::exchange(errorsOf(state).inFlight, this)) {}

LuaError::LuaError(const LuaError& other)
    : std::exception(other), value(other.value), status(other.status), global_(other.global_),
      next_(global_ != nullptr ? std::exchange(errorsOf(*global_).inFlight, this) : nullptr),
      detachedText_(other.detachedText_) {}

LuaError::~LuaError() {
    if (global_ != nullptr)
        unlink();
}

void LuaError::unlink() {
    LuaError** link = &errorsOf(*global_).inFlight;
    while (*link != this)
        link = &(*link)->next_;
    *link = next_;
    global_ = nullptr;
}

void LuaError::detachAll(Global& state) {
    while (LuaError* error = errorsOf(state).inFlight) {
        try {
            error->detachedText_ = error->what();
        } catch (const std::bad_alloc&) {
            error->detachedText_ = "out of memory"; // short enough to need none
        }
        error->unlink();
    }
}

const char* LuaError::what() const noexcept {
    if (global_ == nullptr)
        return detachedText_.c_str();
    try {
        if (value.isString())
            return stableBytes(global_->mainThread, value.asString());
    } catch (const LuaError&) {
        return "not enough memory";
    }
    return "a Luau error whose value is not a string";
}

void raiseValue(lua_State* L, Value error, int status) {
    throw LuaError(*L->global, error, status);
}

void raiseOutOfMemory(lua_State* L) {
    L->global->heap.noteFailure();
    const String* message = L->global->names.outOfMemory;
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

int captureError(lua_State* L, const std::exception& caught) {
    // The error of another state has a value that this one cannot hold.
    if (const auto* error = dynamic_cast<const LuaError*>(&caught);
        error != nullptr && error->belongsTo(*L->global)) {
        errorsOf(*L->global).current = error->value;
        return error->status;
    }
    if (dynamic_cast<const std::bad_alloc*>(&caught) == nullptr)
        return captureText(L, caught.what());
    errorsOf(*L->global).current = Value::of(L->global->names.outOfMemory);
    return LUA_ERRMEM;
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
