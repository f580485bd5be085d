#include "execution/Errors.h"

#include "execution/Frames.h"

#include <charconv>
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

[[gnu::noinline]] Value messageOf(lua_State* L, std::initializer_list<std::string_view> parts,
                                  int level) {
    std::string text;
    text.reserve(LUA_IDSIZE);
    if (const std::optional<Frame> frame = Frame::atLevel(L, level); frame && frame->isLuau()) {
        appendPosition(text, frame->closure->proto, frame->line());
        text += ": ";
    }
    for (const std::string_view part : parts)
        text += part;
    return Value::of(newString(L, text));
}

} // namespace

LuaError::LuaError(Global& state, Value thrown, int code) noexcept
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

void raiseOutOfMemory(lua_State* L) {
    L->global->heap.noteFailure();
    const String* message = L->global->names.outOfMemory;
    raiseValue(L, message != nullptr ? Value::of(message) : Value::nil(), LUA_ERRMEM);
}

void raiseError(lua_State* L, std::string_view message, int level) {
    raiseValue(L, messageOf(L, {message}, level));
}

void raiseError(lua_State* L, std::initializer_list<std::string_view> parts) {
    raiseValue(L, messageOf(L, parts, 0));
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

void appendShortSource(std::string& text, std::string_view chunkName) {
    constexpr size_t limit = LUA_IDSIZE - 1;
    constexpr std::string_view dots = "...";
    if (chunkName.starts_with('=')) {
        text += chunkName.substr(1, limit);
    } else if (chunkName.starts_with('@')) {
        const std::string_view path = chunkName.substr(1);
        if (path.size() <= limit)
            text += path;
        else
            text.append(dots).append(path.substr(path.size() - (limit - dots.size())));
    } else {
        constexpr size_t room = limit - std::string_view("[string \"...\"]").size();
        const std::string_view start = chunkName.substr(0, room);
        const std::string_view shown = start.substr(0, start.find_first_of("\r\n"));
        text.append("[string \"").append(shown).append(shown == chunkName ? "\"]" : "...\"]");
    }
}

std::string shortSource(std::string_view chunkName) {
    std::string text;
    appendShortSource(text, chunkName);
    return text;
}

void appendPosition(std::string& text, const Proto* proto, int line) {
    appendShortSource(text, proto->source->view());
    std::array<char, 12> digits{':'};
    text.append(digits.data(), std::to_chars(&digits[1], digits.data() + digits.size(), line).ptr);
}

} // namespace kalua::vm
