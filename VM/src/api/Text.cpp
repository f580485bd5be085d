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
    return shortSource(frame->closure->proto->source->view()) + ':' + std::to_string(line) + ": ";
}

std::string describe(const Frame& frame) {
    std::string text = frame.isLuau() ? shortSource(frame.closure->proto->source->view()) : "[C]";
    if (const int line = frame.line(); line > 0)
        text.append(1, ':').append(std::to_string(line));
    if (const char* name = nameOf(frame.closure))
        text.append(" function ").append(name);
    text += '\n';
    return text;
}

} // namespace kalua::vm::api
