#include "syntax/Source.h"

namespace kalua::vm::syntax {

void fail(Position position, std::initializer_list<std::string_view> pieces) {
    std::string message;
    for (const std::string_view piece : pieces)
        message += piece;
    throw SourceError{position, std::move(message)};
}

} // namespace kalua::vm::syntax
