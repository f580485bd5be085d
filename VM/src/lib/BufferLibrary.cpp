#include "execution/Entry.h"
#include "lib/BufferRanges.h"
#include "lib/Library.h"
#include "lib/Text.h"

namespace kalua::vm::lib {
namespace {

/// For a function whose other errors have been ruled out.
int doneOrOutOfBounds(lua_State* L, Done done) {
    if (done == Done::Refused)
        raiseOutOfBounds(L);
    return 0;
}

int create(lua_State* L) {
    const int size = intArgument(L, 1);
    luaL_argcheck(L, size >= 0, 1, "size");
    return results(L, Value::of(newBuffer(L, size)));
}

int fromString(lua_State* L) {
    return results(L, bufferOf(L, stringArgument(L, 1)->view()));
}

int toString(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    return results(L, makeString(L, {buffer->data(), buffer->size}));
}

int readString(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int offset = intArgument(L, 2);
    const int size = intArgument(L, 3);
    luaL_argcheck(L, size >= 0, 3, "size");
    return results(L, makeString(L, {bytesAt(L, buffer, offset, size), static_cast<size_t>(size)}));
}

int writeString(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int offset = intArgument(L, 2);
    String* text = stringArgument(L, 3);
    const int count = intArgument(L, 4, static_cast<int>(text->size));
    luaL_argcheck(L, count >= 0, 4, "count");
    if (static_cast<uint32_t>(count) > text->size)
        luaL_error(L, "string length overflow");
    return doneOrOutOfBounds(L, tryWriteText(buffer, offset, text, count));
}

int copy(lua_State* L) {
    Buffer* target = bufferArgument(L, 1);
    const int to = intArgument(L, 2);
    Buffer* source = bufferArgument(L, 3);
    const int from = intArgument(L, 4, 0);
    return doneOrOutOfBounds(L, hasArgument(L, 5)
                                    ? tryCopy(target, to, source, from, intArgument(L, 5))
                                    : tryCopy(target, to, source, from));
}

int fill(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int offset = intArgument(L, 2);
    const uint32_t byte = Parameter<uint32_t>::check(L, 3);
    return doneOrOutOfBounds(L, hasArgument(L, 4) ? tryFill(buffer, offset, byte, intArgument(L, 4))
                                                  : tryFill(buffer, offset, byte));
}

BitWindow openBits(lua_State* L, Buffer* buffer, double position, int count) {
    if (toInt64(position) >= 0 && (count < 0 || count > BitWindow::kMostBits))
        luaL_error(L, "bit count is out of range of [0; 32]");
    const std::optional<BitWindow> window = BitWindow::open(buffer, position, count);
    if (!window)
        raiseOutOfBounds(L);
    return *window;
}

int readBits(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const double position = numberArgument(L, 2);
    return results(L, numberOf(openBits(L, buffer, position, intArgument(L, 3)).read()));
}

int writeBits(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const double position = numberArgument(L, 2);
    const int count = intArgument(L, 3);
    const uint32_t value = Parameter<uint32_t>::check(L, 4);
    openBits(L, buffer, position, count).write(value);
    return 0;
}

constexpr Export kExports[] = {
    {"create", makingRoom<create>},
    {"fromstring", makingRoom<fromString>},
    {"tostring", makingRoom<toString>},
    {"copy", copy},
    {"fill", fill},
    {"readstring", makingRoom<readString>},
    {"readbits", readBits},
    {"writestring", writeString},
    {"writebits", writeBits},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_buffer(lua_State* L) {
    KALUA_ENTER(luaopen_buffer, L);
    kalua::vm::lib::openLibrary(L, LUA_BUFFERLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
