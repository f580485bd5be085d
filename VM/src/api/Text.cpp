#include "api/Text.h"

#include <algorithm>
#include <cstdio>

namespace kalua::vm::api {

std::string formatText(const char* format, va_list arguments) {
    std::array<char, LUA_BUFFERSIZE> room;
    va_list firstTry;
    va_copy(firstTry, arguments);
    const auto size = static_cast<size_t>(
        std::max(std::vsnprintf(room.data(), room.size(), format, firstTry), 0));
    va_end(firstTry);
    if (size < room.size())
        return {room.data(), size};

    std::string text(size, '\0');
    std::vsnprintf(text.data(), size + 1, format, arguments);
    return text;
}

const char* nameOf(const Proto* proto) {
    return proto->name != nullptr && proto->debugLevel >= 1 ? proto->name->bytes : nullptr;
}

const char* nameOf(Closure* closure) {
    return closure->isHost() ? closure->host().name : nameOf(closure->proto);
}

std::string positionAt(lua_State* L, int level) {
    const std::optional<Frame> frame = Frame::atLevel(L, level);
    const int line = frame ? frame->line() : 0;
    if (line <= 0)
        return {};
    std::string text;
    text.reserve(LUA_IDSIZE);
    appendPosition(text, frame->closure->proto, line);
    text += ": ";
    return text;
}

void describe(std::string& text, const Frame& frame) {
    if (const int line = frame.line(); line > 0)
        appendPosition(text, frame.closure->proto, line);
    else
        appendShortSource(text, frame.isLuau() ? frame.closure->proto->source->view() : "=[C]");
    if (const char* name = nameOf(frame.closure))
        text.append(" function ").append(name);
    text += '\n';
}

} // namespace kalua::vm::api
